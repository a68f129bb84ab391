package statemig.interop.datastream;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.function.Executable;

/** Checks that Flink fails a job, and why. */
final class Refusal {
    private Refusal() {}

    static void require(String cause, Executable job) {
        String trace = ExceptionUtils.stringifyException(assertThrows(Exception.class, job));
        assertTrue(trace.contains(cause), trace);
    }
}
