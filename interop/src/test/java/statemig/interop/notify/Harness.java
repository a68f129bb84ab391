package statemig.interop.notify;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;
import statemig.interop.Cluster;
import statemig.interop.Statemig;

/** What the jobs of this package share: input that never ends, output by way of memory, and statemig. */
final class Harness {
    /** Lines that the running job's functions have reported. The cluster is in this JVM. */
    static final Queue<String> REPORTED = new ConcurrentLinkedQueue<>();

    private Harness() {}

    /** The items, after which the stream stays open, so that a snapshot can be taken. */
    static <T> DataStream<T> endless(StreamExecutionEnvironment env, List<T> items, TypeInformation<T> type) {
        return env.fromSequence(0, Long.MAX_VALUE - 1).uid("ticks before " + items.get(0)).setParallelism(1)
                .flatMap(new Feed<>(new ArrayList<>(items)), type).setParallelism(1);
    }

    /** Starts a job and waits until it has reported that many lines. */
    static JobClient start(StreamExecutionEnvironment env, int reports) throws Exception {
        REPORTED.clear();
        JobClient job = env.executeAsync();
        Cluster.await(job, () -> REPORTED.size() >= reports);
        return job;
    }

    /** An environment that restores a savepoint. The endless sources' state has no owner in it. */
    static StreamExecutionEnvironment restoring(Path savepoint, Map<String, String> settings) {
        Map<String, String> all = new HashMap<>(settings);
        all.put("execution.state-recovery.path", savepoint.toUri().toString());
        all.put("execution.state-recovery.ignore-unclaimed-state", "true");
        return Cluster.environment(all);
    }

    /** Runs a job to its end, which fires every event-time timer, and returns its reports in order. */
    static List<String> finish(StreamExecutionEnvironment env) throws Exception {
        REPORTED.clear();
        env.execute();
        return REPORTED.stream().sorted().toList();
    }

    static Statemig.Result notify(Path savepoint, Path scratch, String function, String rows, Object... flags)
            throws Exception {
        return Statemig.run("notify", savepoint, List.of(flags),
                "--function", Files.writeString(scratch.resolve("function.yaml"), function),
                "--rows", Files.writeString(scratch.resolve("rows.jsonl"), rows));
    }

    private static final class Feed<T> implements FlatMapFunction<Long, T> {
        private static final long serialVersionUID = 1;
        private final ArrayList<T> items;

        Feed(ArrayList<T> items) {
            this.items = items;
        }

        @Override
        public void flatMap(Long tick, Collector<T> out) throws InterruptedException {
            items.forEach(out::collect);
            items.clear();
            Thread.sleep(5);
        }
    }
}
