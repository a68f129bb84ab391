package statemig.interop.datastream;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.v2.ValueState;
import org.apache.flink.api.common.state.v2.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import statemig.interop.Cluster;

/** What ForSt makes of statemig's output, which is canonical. The docs rest on these answers. */
class ForStTest {
    private static final Setup FORST = new Setup("forst", 2, Map.of());
    private static final Setup HEAP_TIMERS = FORST.with("state.backend.forst.timer-service.factory", "HEAP");
    private static final long KEYS = 9;

    private static Path migrated;

    @BeforeAll
    static void migrate(@TempDir Path folder) throws Exception {
        migrated = Route.OUT.migrate(Fixture.ORDERS_CANONICAL, folder);
    }

    @Test
    void refusesItByDefault() {
        Refusal.require("Not support restoring yet", () -> Scenarios.ORDERS.verify(migrated, FORST));
    }

    @Test
    void restoresItWithTimersOnTheHeap() throws Exception {
        Scenarios.ORDERS.verify(migrated, HEAP_TIMERS);
    }

    @Test
    void refusesItForAsyncStateWhereRocksDbDoesNot() throws Exception {
        Refusal.require("Not support restoring yet", () -> readAsync(FORST));
        Refusal.require("ClassCastException", () -> readAsync(HEAP_TIMERS));

        State count = State.of(State.Kind.VALUE, "order-count", "Long");
        Set<Object> written = LongStream.range(0, KEYS)
                .mapToObj(key -> Contents.entries(count, key).get(0).value())
                .collect(Collectors.toSet());
        assertEquals(written, Set.copyOf(readAsync(Setup.rocksdb(2))));
    }

    @Test
    void itsOwnSnapshotMigrates(@TempDir Path folder) throws Exception {
        Scenario orders = Scenarios.ORDERS;
        Path snapshot = Jobs.write(orders, FORST, Jobs.Format.CHECKPOINT, folder.resolve("before"));
        orders.verify(Route.OUT.migrate(snapshot, orders.writeSchema(folder), orders.flags(), folder), HEAP_TIMERS);
    }

    private static List<Long> readAsync(Setup setup) throws Exception {
        Setup restoring = setup.restoring(migrated).with("execution.state-recovery.ignore-unclaimed-state", "true");
        return Cluster.environment(restoring.settings())
                .fromSequence(0, KEYS - 1)
                .keyBy(key -> key, Types.LONG)
                .enableAsyncState()
                .process(new AsyncCount())
                .uid("orders")
                .executeAndCollect(100);
    }

    private static final class AsyncCount extends KeyedProcessFunction<Long, Long, Long> {
        private static final long serialVersionUID = 1L;

        private transient ValueState<Long> count;

        @Override
        public void open(OpenContext context) {
            count = getRuntimeContext().getState(new ValueStateDescriptor<>("order-count", Types.LONG));
        }

        @Override
        public void processElement(Long key, Context context, Collector<Long> out) {
            count.asyncValue().thenAccept(out::collect);
        }
    }
}
