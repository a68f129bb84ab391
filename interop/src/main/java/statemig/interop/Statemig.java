package statemig.interop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/** Runs the binary that STATEMIG_BIN names, by default bin/statemig. */
public final class Statemig {
    /** How a run ended. */
    public record Result(List<String> command, int exitCode, String stdout, String stderr) {
        /** Fails, showing the run's output, unless it ended with this exit code. */
        public Result expect(int wanted) {
            if (exitCode != wanted) {
                throw new AssertionError("exit code " + exitCode + ", wanted " + wanted + ": "
                        + String.join(" ", command) + "\n" + stdout + stderr);
            }
            return this;
        }

        /** The report of a run with --format json. */
        public JsonNode json() throws IOException {
            return new ObjectMapper().readTree(stdout);
        }
    }

    private Statemig() {}

    /** Runs statemig and requires exit code 0. */
    public static Result ok(Object... arguments) throws IOException, InterruptedException {
        return run(arguments).expect(0);
    }

    /** Runs statemig. A collection stands for its elements, and anything else for its toString. */
    public static Result run(Object... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(System.getenv().getOrDefault("STATEMIG_BIN", Folders.repository("bin/statemig").toString()));
        for (Object argument : arguments) {
            if (argument instanceof Collection<?> several) {
                several.forEach(one -> command.add(one.toString()));
            } else {
                command.add(argument.toString());
            }
        }
        Path stdout = Files.createTempFile("statemig", ".out");
        Path stderr = Files.createTempFile("statemig", ".err");
        Process process = null;
        try {
            ProcessBuilder builder = new ProcessBuilder(command)
                    .redirectOutput(stdout.toFile())
                    .redirectError(stderr.toFile());
            // statemig takes settings from these, and a test must not depend on the caller's.
            builder.environment().keySet().removeIf(name -> name.startsWith("STATEMIG_"));
            process = builder.start();
            process.getOutputStream().close();
            return new Result(command, process.waitFor(), Files.readString(stdout), Files.readString(stderr));
        } finally {
            if (process != null) {
                process.destroyForcibly();
            }
            Files.delete(stdout);
            Files.delete(stderr);
        }
    }
}
