package statemig.interop.datastream;

import java.io.Serializable;
import java.util.List;

/** A job's one stateful operator, with Long or String keys. */
public record Job(String uid, boolean stringKeys, boolean timers, List<State> states) implements Serializable {
    Object key(long number) {
        return stringKeys ? "key-" + number : (Object) number;
    }

    List<State> keyedStates() {
        return states.stream().filter(state -> state.kind().isKeyed()).toList();
    }

    List<State> operatorStates() {
        return states.stream().filter(state -> !state.kind().isKeyed()).toList();
    }
}
