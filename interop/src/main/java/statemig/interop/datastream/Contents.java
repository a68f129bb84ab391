package statemig.interop.datastream;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;

/** What a job holds: a function of the state's name and the key's number, and of nothing else. */
final class Contents {
    private static final long FIRST_TIMESTAMP = 1_700_000_000_000L;
    /** In the year 2096, so that no processing-time timer fires. */
    private static final long FIRST_TIMER = 4_000_000_000_000L;

    private Contents() {}

    /** Some keys have no entry in a state. Operator state has the key number 0. */
    static List<Entry> entries(State state, long key) {
        long count = switch (state.kind()) {
            case VALUE, REDUCING, AGGREGATING -> key % 10 == 9 ? 0 : 1;
            case LIST -> key % 5;
            case MAP -> (key + 1) % 4;
            case OPERATOR_LIST, UNION_LIST -> 7;
            case BROADCAST -> 5;
        };
        List<Entry> entries = new ArrayList<>();
        for (int number = 0; number < count; number++) {
            Generator generator = new Generator(((long) state.name().hashCode() << 32) + key * 8 + number);
            boolean isNull = state.nullValues() && (key + number) % 3 == 0;
            entries.add(new Entry(
                    state.kind().isMap() ? generator.mapKey(state.mapKey(), number) : null,
                    isNull ? null : generator.value(state.value()),
                    state.ttl() ? FIRST_TIMESTAMP + 1000 * key + number : null));
        }
        return entries;
    }

    static long[] eventTimers(long key) {
        return LongStream.range(0, key % 3).map(number -> 1000 * key + number - 5000).toArray();
    }

    static long[] processingTimers(long key) {
        return LongStream.range(0, key % 2).map(number -> FIRST_TIMER + key).toArray();
    }
}
