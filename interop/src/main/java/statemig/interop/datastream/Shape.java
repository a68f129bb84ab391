package statemig.interop.datastream;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.BooleanSerializer;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.java.tuple.Tuple;
import org.apache.flink.api.java.typeutils.runtime.TupleSerializer;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

/**
 * A tree of serializers, written as in a schema file. {@code row} is set for a ROW only, and
 * {@code reservesNulls} for a row that the job builds as SQL does; see {@link Rows#binary}.
 */
public record Shape(Form form, List<Shape> parts, RowType row, boolean reservesNulls) implements Serializable {
    /** The word that starts a shape. */
    public enum Form { ROW, LIST, MAP, TUPLE, LONG, INTEGER, STRING, BOOLEAN }

    /** Flink's own parser reads the rows, so statemig's is checked against it. */
    public static Shape parse(String text) {
        int open = text.indexOf('<');
        String word = (open < 0 ? text : text.substring(0, open)).trim();
        Form form = Form.valueOf(word.toUpperCase(Locale.ROOT));
        if (form == Form.ROW) {
            RowType row = (RowType) LogicalTypeParser.parse(text, Shape.class.getClassLoader());
            return new Shape(form, List.of(), row, false);
        }
        List<Shape> parts = new ArrayList<>();
        for (int at = open + 1, start = at, depth = 0; open >= 0 && depth >= 0; at++) {
            char c = text.charAt(at);
            depth += c == '<' ? 1 : c == '>' ? -1 : 0;
            if (depth < 0 || depth == 0 && c == ',') {
                parts.add(parse(text.substring(start, at)));
                start = at + 1;
            }
        }
        return new Shape(form, List.copyOf(parts), null, false);
    }

    /** This map, with keys whose NULLs keep their room. */
    Shape withReservingKeys() {
        return new Shape(form, List.of(new Shape(Form.ROW, List.of(), part(0).row, true), part(1)), null, false);
    }

    public Shape part(int index) {
        return parts.get(index);
    }

    @SuppressWarnings("unchecked")
    public <T> TypeSerializer<T> serializer() {
        TypeSerializer<?> serializer = switch (form) {
            case ROW -> new RowDataSerializer(row);
            case LIST -> new ListSerializer<>(part(0).serializer());
            case MAP -> new MapSerializer<>(part(0).serializer(), part(1).serializer());
            case TUPLE -> new TupleSerializer<>(
                    Tuple.getTupleClass(parts.size()),
                    parts.stream().map(Shape::serializer).toArray(TypeSerializer<?>[]::new));
            case LONG -> LongSerializer.INSTANCE;
            case INTEGER -> IntSerializer.INSTANCE;
            case STRING -> StringSerializer.INSTANCE;
            case BOOLEAN -> BooleanSerializer.INSTANCE;
        };
        return (TypeSerializer<T>) serializer;
    }
}
