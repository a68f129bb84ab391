package statemig.interop.rocksdb;

import java.io.DataInputStream;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;
import org.apache.flink.util.FileUtils;
import statemig.interop.Cluster;

/** The databases of a Flink job that went from two subtasks to three, which leaves range deletes, and back by import. */
final class RescaledJob {
    private static final int RECORDS = 1500;
    private static final AtomicInteger PROCESSED = new AtomicInteger();

    private RescaledJob() {}

    static void write(Engine engine, Path parent) throws Exception {
        Path work = Files.createTempDirectory("rescaled");
        Map<String, String> settings = new HashMap<>(Map.of("state.backend.type", engine.backend(), "parallelism.default", "2",
                "execution.state-recovery.ignore-unclaimed-state", "true"));
        settings.put("execution.state-recovery.path", run(1, settings, work).toString());
        settings.put("parallelism.default", "3");
        Path rescaled = run(2, settings, work);
        unpack(engine, rescaled, parent.resolve(engine.name() + "-rescaled"));
        settings.put("execution.state-recovery.path", rescaled.toString());
        settings.put("parallelism.default", "2");
        settings.put("state.backend." + engine.backend() + ".use-ingest-db-restore-mode", "true");
        unpack(engine, run(3, settings, work), parent.resolve(engine.name() + "-imported"));
        FileUtils.deleteDirectory(work.toFile());
    }

    private static Path run(int run, Map<String, String> settings, Path work) throws Exception {
        PROCESSED.set(0);
        StreamExecutionEnvironment env = Cluster.environment(settings);
        // The source never ends, so that the job is there to take a savepoint of.
        env.fromSequence(0, Long.MAX_VALUE).setParallelism(1).uid("source-" + run)
                .filter(RescaledJob::inFirstRecords).setParallelism(1)
                .keyBy(n -> n % 211, Types.LONG)
                .process(new Remember(run)).uid("remember")
                .sinkTo(new DiscardingSink<>());
        JobClient job = env.executeAsync();
        Cluster.await(job, () -> PROCESSED.get() == RECORDS);
        return Cluster.savepointAndCancel(job, work, SavepointFormatType.NATIVE);
    }

    private static boolean inFirstRecords(long n) throws InterruptedException {
        if (n >= RECORDS) {
            Thread.sleep(5);
        }
        return n < RECORDS;
    }

    /** Gives each subtask's files their RocksDB names, in a folder of its own. */
    private static void unpack(Engine engine, Path savepoint, Path prefix) throws Exception {
        try (DataInputStream in = new DataInputStream(Files.newInputStream(savepoint.resolve("_metadata")))) {
            for (OperatorState operator : Checkpoints.loadCheckpointMetadata(
                    in, RescaledJob.class.getClassLoader(), savepoint.toString()).getOperatorStates()) {
                for (Map.Entry<Integer, OperatorSubtaskState> subtask : operator.getSubtaskStates().entrySet()) {
                    for (KeyedStateHandle handle : subtask.getValue().getManagedKeyedState()) {
                        Path folder = Files.createDirectories(Path.of(prefix + "-" + subtask.getKey()));
                        copyFiles((IncrementalRemoteKeyedStateHandle) handle, folder);
                        engine.writeExpected(folder);
                    }
                }
            }
        }
    }

    private static void copyFiles(IncrementalRemoteKeyedStateHandle handle, Path folder) throws Exception {
        List<HandleAndLocalPath> files = new ArrayList<>(handle.getPrivateState());
        files.addAll(handle.getSharedState());
        for (HandleAndLocalPath file : files) {
            try (InputStream in = file.getHandle().openInputStream()) {
                Files.copy(in, folder.resolve(file.getLocalPath()));
            }
        }
    }

    private static final class Remember extends KeyedProcessFunction<Long, Long, Long> {
        private static final long serialVersionUID = 1L;
        private final int run;
        private transient ListState<Long> list;
        private transient MapState<Long, Integer> map;

        Remember(int run) {
            this.run = run;
        }

        @Override
        public void open(OpenContext context) {
            list = getRuntimeContext().getListState(new ListStateDescriptor<>("list", Types.LONG));
            map = getRuntimeContext().getMapState(new MapStateDescriptor<>("map", Types.LONG, Types.INT));
        }

        @Override
        public void processElement(Long n, Context context, Collector<Long> out) throws Exception {
            if ((n + run) % 29 == 0) {
                list.clear();
                map.clear();
            } else if ((n + run) % 3 != 0) {
                list.add(n);
                map.put(n % 5, run);
                context.timerService().registerEventTimeTimer(n % 7 + run);
            }
            PROCESSED.incrementAndGet();
        }
    }
}
