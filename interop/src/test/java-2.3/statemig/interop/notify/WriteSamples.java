package statemig.interop.notify;

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.core.execution.SavepointFormatType;
import statemig.interop.Folders;
import statemig.interop.Main;

/** Writes the savepoints of testdata/functions/savepoints into a new folder, given as the argument. */
public final class WriteSamples {
    private WriteSamples() {}

    public static void main(String[] arguments) {
        Main.run(() -> {
            Path samples = Path.of(arguments[0]);
            Path scratch = Files.createTempDirectory("statemig-samples");
            Folders.copy(ScoresJob.savepoint(scratch, "rocksdb", SavepointFormatType.CANONICAL, false), samples.resolve("scores"));
            ScoresJob.checkpointWithHeapTimers(scratch, samples.resolve("scores-heap-timers"));
            Folders.copy(VisitsJob.savepoint(scratch), samples.resolve("visits"));
        });
    }
}
