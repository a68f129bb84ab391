package statemig.interop.datastream;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import statemig.interop.Cluster;
import statemig.interop.Statemig;

/** Checkpoints whose data statemig cannot read are still listed, and are refused by name. */
class RefusedCheckpointsTest {
    @TempDir
    private Path folder;

    @Test
    void inFlightRecords() throws Exception {
        Path checkpoint = checkpoint(Map.of("execution.checkpointing.unaligned.enabled", "true"), "channel-state");
        require("\"last\"", Statemig.ok("inspect", checkpoint, "--format", "json"));
        requireRefusals(checkpoint, "in-flight", 1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void changelog(boolean materialized) throws Exception {
        Path checkpoint = checkpoint(Map.of(
                "state.changelog.enabled", "true",
                "state.changelog.storage", "filesystem",
                "state.changelog.dstl.dfs.base-path", folder.resolve("log").toUri().toString(),
                "state.changelog.periodic-materialize.enabled", Boolean.toString(materialized),
                "state.changelog.periodic-materialize.interval", "200 ms"), materialized ? "\"last\"" : "Flink had materialized");
        requireRefusals(checkpoint, "changelog", 3);
    }

    private void requireRefusals(Path checkpoint, String cause, int migrateExitCode) throws Exception {
        Path schema = Files.writeString(folder.resolve("schema.yaml"), "states: [{operator: slow, name: last, ttl: add}]");
        Path out = folder.resolve("out");
        require(cause, Statemig.run("check", checkpoint, "--schema", schema).expect(1));
        require(cause, Statemig.run("migrate", checkpoint, "--schema", schema, "--out", out).expect(migrateExitCode));
        for (List<?> command : List.of(
                List.of("convert", checkpoint, out, "--to", "canonical"),
                List.of("convert", checkpoint, out, "--to", "pebble"),
                List.of("inspect", checkpoint, "--scan"),
                List.of("dump", checkpoint))) {
            require(cause, Statemig.run(command).expect(3));
            assertFalse(Files.exists(out), command.toString());
        }
    }

    private static void require(String words, Statemig.Result result) {
        assertTrue((result.stdout() + result.stderr()).contains(words), result.toString());
    }

    /** Takes checkpoints of a job under back pressure, until inspect shows those words for one. */
    private Path checkpoint(Map<String, String> more, String words) throws Exception {
        Map<String, String> settings = new HashMap<>(more);
        settings.put("parallelism.default", "2");
        settings.put("execution.checkpointing.dir", folder.resolve("checkpoints").toUri().toString());
        settings.put("execution.checkpointing.interval", "1 d");
        settings.put("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
        StreamExecutionEnvironment env = Cluster.environment(settings);
        env.fromSequence(0, Long.MAX_VALUE - 1).keyBy(n -> n % 50, Types.LONG).process(new Slow()).uid("slow")
                .sinkTo(new DiscardingSink<>());
        JobClient job = env.executeAsync();
        try {
            Cluster.awaitRunning(job);
            Statemig.Result listed = null;
            for (int attempt = 0; attempt < 50; attempt++) {
                Path checkpoint = Cluster.localPath(Cluster.get().triggerCheckpoint(job.getJobID()).get());
                listed = Statemig.ok("inspect", checkpoint, "--format", "json");
                if (listed.stdout().contains(words)) {
                    return checkpoint;
                }
                Thread.sleep(100);
            }
            throw new AssertionError("no checkpoint shows " + words + ": " + listed);
        } finally {
            Cluster.cancel(job);
        }
    }

    private static final class Slow extends KeyedProcessFunction<Long, Long, Long> {
        private static final long serialVersionUID = 1L;

        @Override
        public void processElement(Long value, Context context, Collector<Long> out) throws Exception {
            getRuntimeContext().getState(new ValueStateDescriptor<>("last", Types.LONG)).update(value);
            if (value % 100 == 0) {
                Thread.sleep(1);
            }
        }
    }
}
