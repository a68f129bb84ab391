package statemig.interop.notify;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.co.KeyedBroadcastProcessFunction;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;
import statemig.interop.Cluster;
import statemig.interop.Folders;

/**
 * A keyed broadcast job, "scores", beside a window, "windows". For each player k from 1 to 20:
 *
 * <pre>
 * score      value            10k, unless k is a multiple of 5
 * history    list             k, k + 1
 * badges     map              gold = k, for even k
 * last-seen  value with TTL   "day k"
 * profile    POJO             name "player k", level k
 * flags      Kryo             bit k; on RocksDB only, since nothing can be read past it in the heap format
 * vip        value            true for player 1, so only one subtask ever registers it
 * a timer at 1000k, and player 99 on the broadcast blocklist
 * </pre>
 */
public final class ScoresJob {
    static final int PLAYERS = 20;
    static final long BLOCKED_AT_START = 99;
    private static final int PARALLELISM = 2;
    private static final MapStateDescriptor<Long, Boolean> BLOCKLIST =
            new MapStateDescriptor<>("blocklist", Types.LONG, Types.BOOLEAN);

    /** A player's profile. */
    public static final class Profile {
        public String name;
        public int level;
    }

    private ScoresJob() {}

    static Path savepoint(Path parent, String backend, SavepointFormatType format, boolean compressed) throws Exception {
        return Cluster.savepointAndCancel(start(Map.of(
                "state.backend.type", backend,
                "execution.checkpointing.snapshot-compression", String.valueOf(compressed))), parent, format);
    }

    /** A RocksDB checkpoint whose timers are on the heap, and so in raw keyed state. */
    static Path checkpointWithHeapTimers(Path scratch, Path destination) throws Exception {
        JobClient job = start(Map.of(
                "state.backend.type", "rocksdb",
                "state.backend.rocksdb.timer-service.factory", "HEAP",
                "execution.checkpointing.interval", "1 h",
                "execution.checkpointing.dir", scratch.toUri().toString()));
        Cluster.awaitRunning(job);
        Folders.copy(Cluster.localPath(Cluster.get().triggerCheckpoint(job.getJobID()).get()), destination);
        Cluster.cancel(job);
        return destination;
    }

    private static JobClient start(Map<String, String> settings) throws Exception {
        Map<String, String> all = new HashMap<>(settings);
        all.put("parallelism.default", String.valueOf(PARALLELISM));
        all.put("execution.checkpointing.data-inline-threshold", "1mb");
        StreamExecutionEnvironment env = Cluster.environment(all);
        DataStream<Long> players = Harness.endless(env, players(), Types.LONG);
        build(players, Harness.endless(env, List.of(BLOCKED_AT_START), Types.LONG), players,
                new Scores(true, settings.get("state.backend.type").equals("rocksdb")));
        return Harness.start(env, PLAYERS + PARALLELISM);
    }

    /** Restores a savepoint and reports all that it holds. */
    static List<String> read(Path savepoint, String backend, int parallelism) throws Exception {
        StreamExecutionEnvironment env = Harness.restoring(savepoint,
                Map.of("state.backend.type", backend, "parallelism.default", String.valueOf(parallelism)));
        DataStream<Long> players = env.fromData(players());
        build(players, env.fromData(0L), players.filter(player -> false), new Scores(false, true));
        return Harness.finish(env);
    }

    private static List<Long> players() {
        return LongStream.rangeClosed(1, PLAYERS).boxed().toList();
    }

    private static void build(DataStream<Long> players, DataStream<Long> rules, DataStream<Long> windowed, Scores scores) {
        players.keyBy(player -> player, Types.LONG).connect(rules.broadcast(BLOCKLIST))
                .process(scores).uid("scores");
        windowed.assignTimestampsAndWatermarks(
                        WatermarkStrategy.<Long>noWatermarks().withTimestampAssigner((player, none) -> 1000 * player))
                .keyBy(player -> player % 4, Types.LONG)
                .window(TumblingEventTimeWindows.of(Duration.ofSeconds(10)))
                .reduce(Long::sum, new ReportWindow()).uid("windows");
    }

    private static final class ReportWindow extends ProcessWindowFunction<Long, Long, Long, TimeWindow> {
        private static final long serialVersionUID = 1;

        @Override
        public void process(Long key, Context context, Iterable<Long> sum, Collector<Long> out) {
            Harness.REPORTED.add("window " + key + " from " + context.window().getStart() + ": " + sum.iterator().next());
        }
    }

    private static final class Scores extends KeyedBroadcastProcessFunction<Long, Long, Long, Long> {
        private static final long serialVersionUID = 1;
        private final boolean writes;
        private final boolean usesKryo;

        Scores(boolean writes, boolean usesKryo) {
            this.writes = writes;
            this.usesKryo = usesKryo;
        }

        private <T> ValueState<T> value(String name, TypeInformation<T> type) {
            ValueStateDescriptor<T> descriptor = new ValueStateDescriptor<>(name, type);
            if (name.equals("last-seen")) {
                descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(365)).build());
            }
            return getRuntimeContext().getState(descriptor);
        }

        @Override
        public void processElement(Long player, ReadOnlyContext context, Collector<Long> out) throws Exception {
            ValueState<Long> score = value("score", Types.LONG);
            ListState<Long> history = getRuntimeContext().getListState(new ListStateDescriptor<>("history", Types.LONG));
            MapState<String, Integer> badges =
                    getRuntimeContext().getMapState(new MapStateDescriptor<>("badges", Types.STRING, Types.INT));
            ValueState<String> lastSeen = value("last-seen", Types.STRING);
            ValueState<Profile> profile = value("profile", Types.POJO(Profile.class));
            ValueState<BitSet> flags = value("flags", Types.GENERIC(BitSet.class));
            if (!writes) {
                List<Long> scores = new ArrayList<>();
                history.get().forEach(scores::add);
                Harness.REPORTED.add(describe(player, score.value(), scores, sorted(badges.entries()), lastSeen.value(),
                        profile.value() == null ? null : profile.value().name + "/" + profile.value().level,
                        flags.value(), value("vip", Types.BOOLEAN).value()));
                return;
            }
            score.update(player % 5 == 0 ? null : 10 * player);
            history.update(List.of(player, player + 1));
            if (player % 2 == 0) {
                badges.put("gold", player.intValue());
            }
            lastSeen.update("day " + player);
            Profile own = new Profile();
            own.name = "player " + player;
            own.level = player.intValue();
            profile.update(own);
            flags.update(usesKryo ? BitSet.valueOf(new long[] {1L << player}) : null);
            if (player == 1) {
                value("vip", Types.BOOLEAN).update(true);
            }
            context.timerService().registerEventTimeTimer(1000 * player);
            Harness.REPORTED.add("wrote " + player);
        }

        @Override
        public void processBroadcastElement(Long player, Context context, Collector<Long> out) throws Exception {
            if (writes) {
                context.getBroadcastState(BLOCKLIST).put(player, true);
            }
            Harness.REPORTED.add("blocklist of subtask " + getRuntimeContext().getTaskInfo().getIndexOfThisSubtask()
                    + ": " + sorted(context.getBroadcastState(BLOCKLIST).entries()));
        }

        @Override
        public void onTimer(long time, OnTimerContext context, Collector<Long> out) {
            Harness.REPORTED.add("timer of " + context.getCurrentKey() + " at " + time);
        }
    }

    static String describe(long player, Object... states) {
        return "player " + player + ": " + Arrays.toString(states);
    }

    static <K, V> Map<K, V> sorted(Iterable<Map.Entry<K, V>> entries) {
        Map<K, V> map = new TreeMap<>();
        entries.forEach(entry -> map.put(entry.getKey(), entry.getValue()));
        return map;
    }
}
