package statemig.interop.datastream;

import java.io.IOException;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.internal.InternalAppendingState;
import org.apache.flink.runtime.state.ttl.TtlValue;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;

/** Reads and writes the entries of one keyed state, of any kind, under the backend's current key. */
@SuppressWarnings("unchecked")
final class KeyedAccess {
    private static final Duration TTL = Duration.ofDays(36_500);

    private final State state;
    private final Object handle;

    /** Registers the state, which is when Flink compares its serializer with the restored one. */
    KeyedAccess(State state, KeyedStateBackend<?> backend) throws Exception {
        this.state = state;
        Object registered = state.namespace() == null
                ? backend.getPartitionedState(VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, descriptor(state))
                : backend.getPartitionedState(state.namespace(), StringSerializer.INSTANCE, descriptor(state));
        handle = state.ttl() ? belowTtl(registered) : registered;
    }

    void add(Entry entry) throws Exception {
        Object stored = state.ttl() ? new TtlValue<>(entry.value(), entry.timestamp()) : entry.value();
        switch (state.kind()) {
            case VALUE -> ((ValueState<Object>) handle).update(stored);
            case LIST -> ((ListState<Object>) handle).add(stored);
            case MAP -> ((MapState<Object, Object>) handle).put(entry.mapKey(), stored);
            default -> accumulator().updateInternal(stored);
        }
    }

    void clear() {
        ((org.apache.flink.api.common.state.State) handle).clear();
    }

    List<Entry> entries() throws Exception {
        List<Entry> entries = new ArrayList<>();
        switch (state.kind()) {
            case VALUE -> entries.add(entry(null, ((ValueState<Object>) handle).value()));
            case LIST -> {
                Iterable<Object> elements = ((ListState<Object>) handle).get();
                for (Object element : elements == null ? List.of() : elements) {
                    entries.add(entry(null, element));
                }
            }
            case MAP -> {
                for (Map.Entry<Object, Object> entry : ((MapState<Object, Object>) handle).entries()) {
                    entries.add(entry(entry.getKey(), entry.getValue()));
                }
            }
            default -> entries.add(entry(null, accumulator().getInternal()));
        }
        return entries;
    }

    boolean hasMapKey(Object key) {
        try {
            return ((MapState<Object, Object>) handle).contains(key);
        } catch (Exception e) {
            throw new IllegalStateException("looking up a key of " + state.name(), e);
        }
    }

    private InternalAppendingState<?, ?, ?, Object, ?> accumulator() {
        return (InternalAppendingState<?, ?, ?, Object, ?>) handle;
    }

    private static Entry entry(Object mapKey, Object stored) {
        return stored instanceof TtlValue<?> stamped
                ? new Entry(mapKey, stamped.getUserValue(), stamped.getLastAccessTimestamp())
                : new Entry(mapKey, stored, null);
    }

    /** Flink's API neither sets nor shows TTL timestamps; the state below its TTL layer does both. */
    private static Object belowTtl(Object ttlState) throws ReflectiveOperationException {
        Field original = Class.forName("org.apache.flink.runtime.state.ttl.AbstractTtlDecorator").getDeclaredField("original");
        original.setAccessible(true);
        return original.get(ttlState);
    }

    private static StateDescriptor<?, ?> descriptor(State state) {
        TypeSerializer<Object> values = state.nullValues()
                ? (TypeSerializer<Object>) (TypeSerializer<?>) new NullSkippingSerializer(state.value().row())
                : state.value().serializer();
        StateDescriptor<?, ?> descriptor = switch (state.kind()) {
            case VALUE -> new ValueStateDescriptor<>(state.name(), values);
            case REDUCING -> new ReducingStateDescriptor<>(state.name(), (first, second) -> second, values);
            case AGGREGATING -> new AggregatingStateDescriptor<>(state.name(), new Latest(), values);
            case LIST -> new ListStateDescriptor<>(state.name(), values);
            case MAP -> new MapStateDescriptor<>(state.name(), state.mapKey().serializer(), values);
            default -> throw new IllegalArgumentException(state.name() + " is not keyed");
        };
        if (state.ttl()) {
            descriptor.enableTimeToLive(StateTtlConfig.newBuilder(TTL).disableCleanupInBackground().build());
        }
        return descriptor;
    }

    /**
     * Flink 1.x hands a null map value to the serializer after it has written the null flag, and the
     * row serializer throws. This one stores the bare flag, as 2.x does, under the stock snapshot.
     */
    private static final class NullSkippingSerializer extends RowDataSerializer {
        private static final long serialVersionUID = 1L;

        private final RowType type;

        NullSkippingSerializer(RowType type) {
            super(type);
            this.type = type;
        }

        @Override
        public TypeSerializer<RowData> duplicate() {
            return new NullSkippingSerializer(type);
        }

        @Override
        public void serialize(RowData row, DataOutputView target) throws IOException {
            if (row != null) {
                super.serialize(row, target);
            }
        }
    }

    private static final class Latest implements AggregateFunction<Object, Object, Object> {
        private static final long serialVersionUID = 1L;

        @Override
        public Object createAccumulator() {
            return null;
        }

        @Override
        public Object add(Object value, Object accumulator) {
            return value;
        }

        @Override
        public Object getResult(Object accumulator) {
            return accumulator;
        }

        @Override
        public Object merge(Object first, Object second) {
            return second;
        }
    }
}
