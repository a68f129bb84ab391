package statemig.interop.datastream;

import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.java.tuple.Tuple;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RawValueData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * Writes state as text, one line for each entry: the state's name, a tab, its owner, and everything
 * that a job could see of it.
 */
final class Lines {
    static final String EVENT_TIMERS = "event timers";
    static final String PROCESSING_TIMERS = "processing timers";
    /** Marks a map key that iteration finds and a lookup does not. */
    static final String UNREACHABLE = "NOT FOUND BY LOOKUP ";

    private Lines() {}

    /** The owner of operator state. Only a split list has none: each element is in one subtask, any one. */
    static String subtask(State state, int index) {
        return state.kind() == State.Kind.OPERATOR_LIST ? "any subtask" : "subtask " + index;
    }

    static void entries(State state, Object owner, List<Entry> entries, Predicate<Object> hasKey, Consumer<String> out) {
        for (int i = 0; i < entries.size(); i++) {
            Entry entry = entries.get(i);
            String place = state.kind().isMap() ? mapKey(entry.mapKey(), state.mapKey(), hasKey)
                    : state.kind() == State.Kind.LIST ? "element " + i : "";
            out.accept(state.name() + "\t" + owner + "\t" + place + "\t" + value(entry.value(), state.value())
                    + (entry.timestamp() == null ? "" : "\tstamped " + entry.timestamp()));
        }
    }

    static String timer(String queue, Object key, long time) {
        return queue + "\t" + key + "\t" + time;
    }

    static String stateOf(String line) {
        return line.substring(0, line.indexOf('\t'));
    }

    private static String mapKey(Object key, Shape shape, Predicate<Object> hasKey) {
        return (hasKey.test(Evolution.rebuild(key, shape)) ? "" : UNREACHABLE) + value(key, shape);
    }

    private static String value(Object value, Shape shape) {
        if (value == null) {
            return "null";
        }
        return switch (shape.form()) {
            case ROW -> field(value, shape.row());
            case LIST -> ((List<?>) value).stream().map(element -> value(element, shape.part(0))).toList().toString();
            case MAP -> {
                Map<?, ?> map = (Map<?, ?>) value;
                yield map.entrySet().stream()
                        .map(e -> mapKey(e.getKey(), shape.part(0), map::containsKey) + ": " + value(e.getValue(), shape.part(1)))
                        .sorted()
                        .collect(Collectors.joining(", ", "{", "}"));
            }
            case TUPLE -> IntStream.range(0, shape.parts().size())
                    .mapToObj(i -> value(((Tuple) value).getField(i), shape.part(i)))
                    .collect(Collectors.joining(", ", "(", ")"));
            case STRING -> "'" + value + "'";
            default -> value.toString();
        };
    }

    @SuppressWarnings("unchecked")
    private static String field(Object value, LogicalType type) {
        if (value == null) {
            return "NULL";
        }
        return switch (type.getTypeRoot()) {
            case ROW -> row((RowData) value, (RowType) type);
            case ARRAY -> array((ArrayData) value, type.getChildren().get(0));
            case MAP, MULTISET -> array(((MapData) value).keyArray(), type.getChildren().get(0)) + " to "
                    + array(((MapData) value).valueArray(), Rows.mapValueType(type));
            case CHAR, VARCHAR -> "'" + value + "'";
            case BINARY, VARBINARY -> "x'" + HexFormat.of().formatHex((byte[]) value) + "'";
            case RAW -> "raw'" + ((RawValueData<String>) value).toObject(StringSerializer.INSTANCE) + "'";
            default -> value.toString();
        };
    }

    private static String row(RowData row, RowType type) {
        StringJoiner text = new StringJoiner(", ", row.getRowKind().shortString() + "(", ")");
        for (int i = 0; i < type.getFieldCount(); i++) {
            text.add(type.getFields().get(i).getName() + "=" + field(Rows.field(row, type, i), type.getTypeAt(i)));
        }
        return text.toString();
    }

    private static String array(ArrayData array, LogicalType elementType) {
        return Rows.elements(array, elementType).stream().map(element -> field(element, elementType)).toList().toString();
    }
}
