package statemig.interop.datastream;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.runtime.state.VoidNamespace;

/** Reports all that a job has restored as {@link Lines}. It is told no keys, so stray ones show too. */
final class ReadOperator extends StateOperator {
    private static final long serialVersionUID = 1L;

    /** Where each running job's lines go. The cluster is in this JVM. */
    static final Map<UUID, Consumer<String>> OUTPUTS = new ConcurrentHashMap<>();

    private final UUID outputId;

    ReadOperator(Job job, UUID outputId) {
        super(job);
        this.outputId = outputId;
    }

    @Override
    public void open() throws Exception {
        super.open();
        Consumer<String> out = OUTPUTS.get(outputId);
        for (State state : job.keyedStates()) {
            readKeyed(state, out);
        }
        for (State state : job.operatorStates()) {
            readOperatorState(state, out);
        }
        timers().forEachEventTimeTimer(
                (namespace, time) -> out.accept(Lines.timer(Lines.EVENT_TIMERS, getCurrentKey(), time)));
        timers().forEachProcessingTimeTimer(
                (namespace, time) -> out.accept(Lines.timer(Lines.PROCESSING_TIMERS, getCurrentKey(), time)));
    }

    private void readKeyed(State state, Consumer<String> out) throws Exception {
        KeyedAccess access = new KeyedAccess(state, getKeyedStateBackend());
        Object namespace = state.namespace() == null ? VoidNamespace.INSTANCE : state.namespace();
        List<Object> keys;
        try (Stream<Object> stored = getKeyedStateBackend().getKeys(state.name(), namespace)) {
            keys = stored.toList();
        }
        for (Object key : keys) {
            setCurrentKey(key);
            Lines.entries(state, key, access.entries(), access::hasMapKey, out);
        }
    }

    private void readOperatorState(State state, Consumer<String> out) throws Exception {
        List<Entry> entries = new ArrayList<>();
        Map<Object, Object> map = new HashMap<>();
        if (state.kind() == State.Kind.BROADCAST) {
            broadcast(state).entries().forEach(entry -> map.put(entry.getKey(), entry.getValue()));
            map.forEach((key, value) -> entries.add(new Entry(key, value, null)));
        } else {
            operatorList(state).get().forEach(element -> entries.add(new Entry(null, element, null)));
        }
        Lines.entries(state, Lines.subtask(state, subtask()), entries, map::containsKey, out);
    }
}
