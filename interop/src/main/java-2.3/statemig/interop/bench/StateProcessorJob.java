package statemig.interop.bench;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.hashmap.HashMapStateBackend;
import org.apache.flink.state.api.OperatorIdentifier;
import org.apache.flink.state.api.OperatorTransformation;
import org.apache.flink.state.api.SavepointReader;
import org.apache.flink.state.api.SavepointWriter;
import org.apache.flink.state.api.functions.KeyedStateBootstrapFunction;
import org.apache.flink.state.api.functions.KeyedStateReaderFunction;
import org.apache.flink.state.rocksdb.EmbeddedRocksDBStateBackend;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.util.Collector;
import statemig.interop.Cluster;
import statemig.interop.Main;
import statemig.interop.datastream.Shape;

/**
 * The benchmark's peer: the bulk migration as a Flink user would write it today, tuned. It runs one
 * subtask for each core in batch mode, reuses objects, uses no Kryo, shuffles one record for each key,
 * and converts rows after the shuffle, so that they cross it as the smaller bytes that were stored.
 */
public final class StateProcessorJob {
    private static final TypeInformation<RowData> OLD_ROW = InternalTypeInfo.of(Shape.parse(Workload.OLD_ROW).row());
    private static final TypeInformation<RowData> NEW_ROW = InternalTypeInfo.of(Shape.parse(Workload.NEW_ROW).row());

    private StateProcessorJob() {}

    public static void main(String[] args) {
        Main.usage(args.length == 3 && args[0].matches("hashmap|rocksdb"),
                "bench.StateProcessorJob hashmap|rocksdb SAVEPOINT OUT");
        Main.run(() -> migrate(args[0], "file:" + args[1], "file:" + args[2]));
    }

    private static void migrate(String backendName, String savepoint, String out) throws Exception {
        StreamExecutionEnvironment env = Cluster.environment(Map.of(
                "parallelism.default", Integer.toString(Runtime.getRuntime().availableProcessors()),
                "execution.runtime-mode", "batch",
                // The adaptive scheduler splits a shuffle by size, not by key group, and the writer then hangs.
                "jobmanager.scheduler", "Default",
                "execution.batch.adaptive.auto-parallelism.enabled", "false",
                "pipeline.object-reuse", "true"));
        StateBackend backend = backendName.equals("hashmap") ? new HashMapStateBackend() : new EmbeddedRocksDBStateBackend();
        OperatorIdentifier operator = OperatorIdentifier.forUid(Workload.UID);

        // A tuple holds no null, so the one optional value travels as a list.
        DataStream<Tuple4<Long, List<RowData>, List<RowData>, Map<Long, RowData>>> keys =
                SavepointReader.read(env, savepoint, backend).readKeyedState(operator, new Reader(), Types.LONG,
                        Types.TUPLE(Types.LONG, Types.LIST(OLD_ROW), Types.LIST(OLD_ROW), Types.MAP(Types.LONG, OLD_ROW)));
        SavepointWriter.fromExistingSavepoint(env, savepoint, backend)
                .removeOperator(operator)
                .withOperator(operator,
                        OperatorTransformation.bootstrapWith(keys).keyBy(key -> key.f0, Types.LONG).transform(new Writer()))
                .write(out);
        env.execute("migrate bulk");
    }

    private static RowData convert(RowData old) {
        GenericRowData row = new GenericRowData(old.getRowKind(), 9);
        row.setField(0, old.getLong(0));
        row.setField(2, old.isNullAt(2) ? null : old.getDecimal(2, 10, 2));
        row.setField(3, old.getString(1));
        row.setField(4, old.isNullAt(3) ? null : old.getInt(3));
        row.setField(5, old.isNullAt(4) ? null : old.getTimestamp(4, 3));
        row.setField(6, old.getString(5));
        if (!old.isNullAt(6)) {
            RowData origin = old.getRow(6, 2);
            row.setField(7, GenericRowData.ofKind(origin.getRowKind(),
                    origin.isNullAt(0) ? null : origin.getString(0), null, origin.isNullAt(1) ? null : origin.getInt(1)));
        }
        return row;
    }

    private record States(ValueState<RowData> latest, ListState<RowData> history, MapState<Long, RowData> byId) {
        static States register(RuntimeContext context, TypeInformation<RowData> row) {
            return new States(
                    context.getState(new ValueStateDescriptor<>("latest", row)),
                    context.getListState(new ListStateDescriptor<>("history", row)),
                    context.getMapState(new MapStateDescriptor<>("by-id", Types.LONG, row)));
        }
    }

    private static final class Reader
            extends KeyedStateReaderFunction<Long, Tuple4<Long, List<RowData>, List<RowData>, Map<Long, RowData>>> {
        private static final long serialVersionUID = 1L;

        private transient States states;

        @Override
        public void open(OpenContext context) {
            states = States.register(getRuntimeContext(), OLD_ROW);
        }

        @Override
        public void readKey(Long key, Context context,
                Collector<Tuple4<Long, List<RowData>, List<RowData>, Map<Long, RowData>>> out) throws Exception {
            RowData latest = states.latest().value();
            List<RowData> history = new ArrayList<>();
            states.history().get().forEach(history::add);
            Map<Long, RowData> byId = new HashMap<>();
            states.byId().entries().forEach(entry -> byId.put(entry.getKey(), entry.getValue()));
            out.collect(Tuple4.of(key, latest == null ? List.of() : List.of(latest), history, byId));
        }
    }

    private static final class Writer
            extends KeyedStateBootstrapFunction<Long, Tuple4<Long, List<RowData>, List<RowData>, Map<Long, RowData>>> {
        private static final long serialVersionUID = 1L;

        private transient States states;

        @Override
        public void open(OpenContext context) {
            states = States.register(getRuntimeContext(), NEW_ROW);
        }

        @Override
        public void processElement(Tuple4<Long, List<RowData>, List<RowData>, Map<Long, RowData>> key, Context context)
                throws Exception {
            if (!key.f1.isEmpty()) {
                states.latest().update(convert(key.f1.get(0)));
            }
            if (!key.f2.isEmpty()) {
                key.f2.replaceAll(StateProcessorJob::convert);
                states.history().update(key.f2);
            }
            for (Map.Entry<Long, RowData> entry : key.f3.entrySet()) {
                states.byId().put(entry.getKey(), convert(entry.getValue()));
            }
        }
    }
}
