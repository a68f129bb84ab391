package statemig.interop.datastream;

import java.util.List;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.streaming.api.operators.InternalTimerService;

/** Fills a job's states with their {@link Contents}. */
final class WriteOperator extends StateOperator {
    private static final long serialVersionUID = 1L;

    private final long keys;

    WriteOperator(Job job, long keys) {
        super(job);
        this.keys = keys;
    }

    @Override
    public void open() throws Exception {
        super.open();
        for (State state : job.keyedStates()) {
            writeKeyed(state);
        }
        for (State state : job.operatorStates()) {
            writeOperatorState(state);
        }
        if (job.timers()) {
            writeTimers();
        }
    }

    private void writeKeyed(State state) throws Exception {
        KeyedAccess access = new KeyedAccess(state, getKeyedStateBackend());
        for (long key = 0; key < keys; key++) {
            if (!enterIfOwned(key)) {
                continue;
            }
            if (key % 7 == 2) {
                // Entries that were deleted must not come back, whatever RocksDB's files still hold.
                for (Entry decoy : Contents.entries(state, key + 1)) {
                    access.add(decoy);
                }
                access.clear();
            }
            for (Entry entry : Contents.entries(state, key)) {
                access.add(entry);
            }
        }
    }

    private void writeOperatorState(State state) throws Exception {
        List<Entry> entries = Contents.entries(state, 0);
        for (int i = 0; i < entries.size(); i++) {
            if (state.kind() == State.Kind.BROADCAST) {
                broadcast(state).put(entries.get(i).mapKey(), entries.get(i).value());
            } else if (i % parallelism() == subtask()) {
                operatorList(state).add(entries.get(i).value());
            }
        }
    }

    private void writeTimers() {
        InternalTimerService<VoidNamespace> timers = timers();
        for (long key = 0; key < keys; key++) {
            if (!enterIfOwned(key)) {
                continue;
            }
            for (long time : Contents.eventTimers(key)) {
                timers.registerEventTimeTimer(VoidNamespace.INSTANCE, time);
            }
            for (long time : Contents.processingTimers(key)) {
                timers.registerProcessingTimeTimer(VoidNamespace.INSTANCE, time);
            }
        }
    }

    private boolean enterIfOwned(long number) {
        Object key = job.key(number);
        int keyGroups = getRuntimeContext().getTaskInfo().getMaxNumberOfParallelSubtasks();
        boolean owned = KeyGroupRangeAssignment.assignKeyToParallelOperator(key, keyGroups, parallelism()) == subtask();
        if (owned) {
            setCurrentKey(key);
        }
        return owned;
    }

    private int parallelism() {
        return getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks();
    }
}
