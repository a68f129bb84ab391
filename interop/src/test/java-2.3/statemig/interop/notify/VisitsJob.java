package statemig.interop.notify;

import static org.apache.flink.table.annotation.ArgumentTrait.SET_SEMANTIC_TABLE;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.StateHint;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.dataview.ListView;
import org.apache.flink.table.api.dataview.MapView;
import org.apache.flink.table.functions.ProcessTableFunction;
import org.apache.flink.types.Row;
import statemig.interop.Cluster;

/**
 * A process table function with the uid "visits", partitioned by name. For a name of n letters:
 *
 * <pre>
 * tally   value          total n, last "home"
 * pages   list           "home", the name
 * counts  map with TTL   home = n
 * a timer at 1000n, and one named "expire" at 2000n
 * </pre>
 */
public final class VisitsJob {
    static final List<String> NAMES = List.of("Al", "Bob", "Cleo", "Daisy", "Evangeline");
    private static final TypeInformation<Row> EVENT =
            Types.ROW_NAMED(new String[] {"name", "action"}, Types.STRING, Types.STRING);
    private static final Map<String, String> SETTINGS = Map.of(
            "state.backend.type", "rocksdb", "parallelism.default", "2",
            "execution.checkpointing.data-inline-threshold", "1mb");

    private VisitsJob() {}

    static Path savepoint(Path parent) throws Exception {
        StreamExecutionEnvironment env = Cluster.environment(SETTINGS);
        build(env, Harness.endless(env, NAMES.stream().map(name -> Row.of(name, "write")).toList(), EVENT));
        return Cluster.savepointAndCancel(Harness.start(env, NAMES.size()), parent, SavepointFormatType.CANONICAL);
    }

    /** Reports all state and timers, after the function has cancelled one name's "expire". */
    static List<String> read(Path savepoint, String cancelling) throws Exception {
        StreamExecutionEnvironment env = Harness.restoring(savepoint, SETTINGS);
        List<Row> events = NAMES.stream().map(name -> Row.of(name, name.equals(cancelling) ? "cancel" : "read")).toList();
        build(env, env.fromData(events, EVENT));
        return Harness.finish(env);
    }

    private static void build(StreamExecutionEnvironment env, DataStream<Row> events) {
        StreamTableEnvironment tables = StreamTableEnvironment.create(env);
        tables.createTemporaryView("events", events);
        tables.createTemporarySystemFunction("Visits", Visits.class);
        tables.toDataStream(tables.sqlQuery(
                "SELECT * FROM Visits(input => TABLE events PARTITION BY name, uid => 'visits')")).map(Row::toString);
    }

    /** The value state. */
    public static final class Tally {
        public Long total;
        public String last;
    }

    /** The function. It reports by way of the harness and emits nothing. */
    public static final class Visits extends ProcessTableFunction<String> {
        private static final long serialVersionUID = 1;

        public void eval(
                Context context,
                @StateHint(name = "tally") Tally tally,
                @StateHint(name = "pages") ListView<String> pages,
                @StateHint(name = "counts", ttl = "365 d") MapView<String, Integer> counts,
                @ArgumentHint(name = "input", value = SET_SEMANTIC_TABLE) Row input) throws Exception {
            String name = input.getFieldAs("name");
            TimeContext<Long> time = context.timeContext(Long.class);
            if ("write".equals(input.getField("action"))) {
                tally.total = (long) name.length();
                tally.last = "home";
                pages.add("home");
                pages.add(name);
                counts.put("home", name.length());
                time.registerOnTime(1000L * name.length());
                time.registerOnTime("expire", 2000L * name.length());
            } else if ("cancel".equals(input.getField("action"))) {
                time.clearTimer("expire");
            }
            Harness.REPORTED.add(name + ": " + tally.total + " " + tally.last + " " + pages.getList() + " "
                    + ScoresJob.sorted(counts.entries()));
        }

        public void onTimer(OnTimerContext context, Tally tally, ListView<String> pages, MapView<String, Integer> counts) {
            Harness.REPORTED.add("timer " + context.currentTimer() + " at " + context.timeContext(Long.class).time());
        }
    }
}
