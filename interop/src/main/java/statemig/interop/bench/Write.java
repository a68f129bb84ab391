package statemig.interop.bench;

import java.nio.file.Path;
import statemig.interop.Main;
import statemig.interop.datastream.Jobs;
import statemig.interop.datastream.Scenario;

/** Writes FOLDER/schema.yaml and then FOLDER/before, which appears only when it is whole. */
public final class Write {
    private Write() {}

    public static void main(String[] args) {
        Main.usage(args.length == 3, "bench.Write bulk|snappy|native|one-stream|row-keys KEYS FOLDER");
        Main.run(() -> {
            Workload workload = Workload.named(args[0]);
            Scenario scenario = workload.scenario(Long.parseLong(args[1]));
            scenario.writeSchema(Path.of(args[2]));
            Jobs.write(scenario, workload.setup.with("execution.checkpointing.timeout", "1 d"), workload.format,
                    Path.of(args[2], "before"));
        });
    }
}
