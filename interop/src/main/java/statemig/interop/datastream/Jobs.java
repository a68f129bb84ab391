package statemig.interop.datastream;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.FileUtils;
import statemig.interop.Cluster;

/** Runs a {@link Job} on the cluster, to write a snapshot or to read one. */
public final class Jobs {
    /** The kinds of snapshot that Flink takes. */
    public enum Format { CANONICAL, NATIVE, CHECKPOINT }

    private Jobs() {}

    /**
     * Runs a scenario's old job and returns the folder that holds the snapshot's _metadata. That is
     * {@code folder} for a savepoint. A checkpoint cannot move, and lies somewhere below it.
     */
    public static Path write(Scenario scenario, Setup setup, Format format, Path folder) throws Exception {
        WriteOperator writer = new WriteOperator(scenario.oldJob(), scenario.keys());
        if (format == Format.CHECKPOINT) {
            return checkpoint(writer, setup, folder);
        }
        Path parent = Files.createDirectories(folder.toAbsolutePath().getParent());
        SavepointFormatType type = format == Format.NATIVE ? SavepointFormatType.NATIVE : SavepointFormatType.CANONICAL;
        // Without a checkpoint folder Flink keeps every stream in memory, and puts it inside _metadata.
        Path checkpoints = Files.createTempDirectory("checkpoints");
        try {
            JobClient client = start(writer, setup.with("execution.checkpointing.dir", checkpoints.toUri().toString()));
            return Files.move(Cluster.savepointAndCancel(client, parent, type), folder);
        } finally {
            FileUtils.deleteDirectory(checkpoints.toFile());
        }
    }

    /** Restores a snapshot, none of whose state may be left over, and gives {@code out} all its lines. */
    public static <T extends Consumer<String>> T read(Job job, Path snapshot, Setup setup, T out) throws Exception {
        UUID id = UUID.randomUUID();
        ReadOperator.OUTPUTS.put(id, out);
        try {
            JobClient client = start(new ReadOperator(job, id), setup.restoring(snapshot));
            Cluster.awaitRunning(client);
            Cluster.cancel(client);
            return out;
        } finally {
            ReadOperator.OUTPUTS.remove(id);
        }
    }

    /** The second of two incremental checkpoints, which shares files that the first has written. */
    private static Path checkpoint(WriteOperator writer, Setup setup, Path folder) throws Exception {
        JobClient client = start(writer, setup
                .with("execution.checkpointing.dir", folder.toUri().toString())
                .with("execution.checkpointing.interval", "1 d")
                .with("execution.checkpointing.incremental", "true")
                .with("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION"));
        Cluster.awaitRunning(client);
        Cluster.get().triggerCheckpoint(client.getJobID()).get();
        String location = Cluster.get().triggerCheckpoint(client.getJobID()).get();
        Cluster.cancel(client);
        return Cluster.localPath(location);
    }

    @SuppressWarnings("unchecked")
    private static JobClient start(StateOperator operator, Setup setup) throws Exception {
        Job job = operator.job;
        TypeInformation<?> keyType = job.stringKeys() ? Types.STRING : Types.LONG;
        StreamExecutionEnvironment env = Cluster.environment(setup.settings());
        ticks(env).keyBy(job::key, (TypeInformation<Object>) keyType)
                .transform(job.uid(), Types.LONG, operator)
                .uid(job.uid());
        return env.executeAsync(job.uid());
    }

    /** A source that keeps a job alive. Its reader and its coordinator have state, as real ones do. */
    static DataStream<Long> ticks(StreamExecutionEnvironment env) {
        DataGeneratorSource<Long> source =
                new DataGeneratorSource<>(number -> number, Long.MAX_VALUE, RateLimiterStrategy.perSecond(5), Types.LONG);
        return env.fromSource(source, WatermarkStrategy.noWatermarks(), "source").uid("source").setParallelism(1);
    }
}
