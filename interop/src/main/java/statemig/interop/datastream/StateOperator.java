package statemig.interop.datastream;

import org.apache.flink.api.common.state.BroadcastState;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.Triggerable;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** An operator that does all its work while it opens, so a job that runs has finished that work. */
abstract class StateOperator extends AbstractStreamOperator<Long>
        implements OneInputStreamOperator<Long, Long>, Triggerable<Object, VoidNamespace> {
    private static final long serialVersionUID = 1L;

    final Job job;

    StateOperator(Job job) {
        this.job = job;
    }

    int subtask() {
        return getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
    }

    /** The service behind a KeyedProcessFunction's timers. */
    InternalTimerService<VoidNamespace> timers() {
        return getInternalTimerService("user-timers", VoidNamespaceSerializer.INSTANCE, this);
    }

    ListState<Object> operatorList(State state) throws Exception {
        ListStateDescriptor<Object> descriptor = new ListStateDescriptor<>(state.name(), state.value().serializer());
        return state.kind() == State.Kind.UNION_LIST
                ? getOperatorStateBackend().getUnionListState(descriptor)
                : getOperatorStateBackend().getListState(descriptor);
    }

    BroadcastState<Object, Object> broadcast(State state) throws Exception {
        return getOperatorStateBackend().getBroadcastState(
                new MapStateDescriptor<>(state.name(), state.mapKey().serializer(), state.value().serializer()));
    }

    @Override
    public void processElement(StreamRecord<Long> ignored) {}

    @Override
    public void onEventTime(InternalTimer<Object, VoidNamespace> timer) {
        throw new IllegalStateException("fired without a watermark: " + timer);
    }

    @Override
    public void onProcessingTime(InternalTimer<Object, VoidNamespace> timer) {
        throw new IllegalStateException("fired decades early: " + timer);
    }
}
