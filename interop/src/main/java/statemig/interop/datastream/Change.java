package statemig.interop.datastream;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * What becomes of one state. {@code before} is null for a new state, and {@code after} for a removed one.
 * Without {@code namesNullLayout}, statemig must tell that layout from the stored map keys.
 */
public record Change(State before, State after, Evolution evolution, boolean namesNullLayout) {
    /** The timestamp of values that gain a TTL: 2025-01-01T00:00:00Z. */
    static final long NOW = 1_735_689_600_000L;

    public static Change none(State state) {
        return to(state, state);
    }

    public static Change to(State before, State after) {
        return new Change(before, after, Evolution.BY_NAME, false);
    }

    /** A state whose type is {@code pattern} with the old row, then the new one, in place of each %s. */
    public static Change row(State.Kind kind, String name, String pattern, String oldRow, String newRow) {
        State before = State.of(kind, name, pattern.replace("%s", oldRow));
        return to(before, before.withType(pattern.replace("%s", newRow)));
    }

    public Change withTtl(boolean ttlBefore, boolean ttlAfter) {
        return new Change(before.withTtl(ttlBefore), after.withTtl(ttlAfter), evolution, namesNullLayout);
    }

    public Change withNullValues() {
        return new Change(before.withNullValues(), after, evolution, namesNullLayout);
    }

    public Change withNamespace(String text) {
        return new Change(before.withNamespace(text), after.withNamespace(text), evolution, namesNullLayout);
    }

    public Change withReservingKeys() {
        return new Change(before.withReservingKeys(), after.withReservingKeys(), evolution, namesNullLayout);
    }

    public Change withNamedNullLayout() {
        return new Change(before, after, evolution, true);
    }

    public Change with(Evolution rules) {
        return new Change(before, after, rules, namesNullLayout);
    }

    /** What the new job should find under a key. */
    List<Entry> expected(long key) {
        if (before == null) {
            return List.of();
        }
        return Contents.entries(before, key).stream()
                .map(old -> new Entry(
                        after.kind().isMap() ? evolution.mapKey(old.mapKey(), before.mapKey(), after.mapKey()) : null,
                        evolution.apply(old.value(), before.value(), after.value()),
                        !after.ttl() ? null : before.ttl() ? old.timestamp() : Long.valueOf(NOW)))
                .toList();
    }

    /** The state's entry in the schema file, or nothing when it needs none. */
    String schemaEntry(String operator) {
        if (before == null || before.equals(after)) {
            return "";
        }
        StringBuilder yaml = new StringBuilder("  - operator: " + operator + "\n");
        member(yaml, true, "name", (after == null ? before : after).name());
        if (after == null) {
            member(yaml, true, "remove", "true");
            return yaml.toString();
        }
        member(yaml, !before.name().equals(after.name()), "previous-name", before.name());
        member(yaml, true, "previous", quoted(before.type()));
        member(yaml, true, "type", quoted(after.type()));
        member(yaml, before.ttl() != after.ttl(), "ttl", after.ttl() ? "add" : "strip");
        member(yaml, namesNullLayout, "null-layout", namesNullLayout && after.mapKey().reservesNulls() ? "reserved" : "plain");
        member(yaml, evolution.widen(), "widen", "true");
        member(yaml, !evolution.drops().isEmpty(), "drop", new TreeSet<>(evolution.drops()).toString());
        member(yaml, !evolution.renames().isEmpty(), "rename", mapping(evolution.renames()));
        member(yaml, !evolution.defaults().isEmpty(), "defaults", mapping(evolution.defaults().entrySet().stream()
                .collect(Collectors.toMap(Map.Entry::getKey, fill -> fill.getValue().literal()))));
        return yaml.toString();
    }

    private static void member(StringBuilder yaml, boolean present, String key, String value) {
        if (present) {
            yaml.append("    ").append(key).append(": ").append(value).append('\n');
        }
    }

    private static String mapping(Map<String, String> map) {
        return new TreeMap<>(map).entrySet().stream()
                .map(entry -> entry.getKey() + ": " + quoted(entry.getValue()))
                .collect(Collectors.joining(", ", "{", "}"));
    }

    private static String quoted(String text) {
        return '"' + text + '"';
    }
}
