package statemig.interop.datastream;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** All lines of a job's state, in no particular order. */
public final class Dump implements Consumer<String> {
    private static final int DIFFERENCES_SHOWN = 6;

    private final List<String> lines = new ArrayList<>();

    @Override
    public synchronized void accept(String line) {
        lines.add(line);
    }

    /** The number of entries in each state that has any. */
    public synchronized Map<String, Integer> counts() {
        Map<String, Integer> counts = new TreeMap<>();
        lines.forEach(line -> counts.merge(Lines.stateOf(line), 1, Integer::sum));
        return counts;
    }

    /** Fails unless both hold the same lines, at least one, and every map key was found by a lookup. */
    public synchronized void requireEqualTo(Dump expected) {
        if (expected.lines.isEmpty()) {
            throw new AssertionError("nothing is expected, so nothing would be checked");
        }
        Map<String, Integer> surplus = new TreeMap<>();
        lines.forEach(line -> surplus.merge(line, 1, Integer::sum));
        expected.lines.forEach(line -> surplus.merge(line, -1, Integer::sum));
        surplus.entrySet().removeIf(line -> line.getValue() == 0 && !line.getKey().contains(Lines.UNREACHABLE));
        if (surplus.isEmpty()) {
            return;
        }
        StringBuilder message = new StringBuilder(surplus.size() + " lines differ, in "
                + surplus.keySet().stream().map(Lines::stateOf).distinct().toList());
        surplus.entrySet().stream().limit(DIFFERENCES_SHOWN).forEach(line ->
                message.append(line.getValue() < 0 ? "\nexpected: " : "\n   found: ").append(line.getKey()));
        throw new AssertionError(message);
    }
}
