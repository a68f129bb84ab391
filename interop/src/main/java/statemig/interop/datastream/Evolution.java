package statemig.interop.datastream;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.java.tuple.Tuple;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/**
 * What a migration should make of a value, worked out on Java objects. A path is field names joined
 * by dots; lists, maps and tuples add nothing to it.
 *
 * @param renames the old path of each renamed field, by its new path
 * @param drops the old paths that may go
 * @param defaults what fills an added field, by its path
 */
public record Evolution(Map<String, String> renames, Set<String> drops, Map<String, Default> defaults, boolean widen) {
    /** Fields match by name, and added ones are NULL. */
    public static final Evolution BY_NAME = new Evolution(Map.of(), Set.of(), Map.of(), false);

    /** A SQL literal and the value that it stands for. */
    public record Default(String literal, Object value) {}

    /** Builds a map key afresh from its fields, as a job does for a lookup. */
    static Object rebuild(Object key, Shape shape) {
        return BY_NAME.mapKey(key, shape, shape);
    }

    Object mapKey(Object key, Shape from, Shape to) {
        Object evolved = apply(key, from, to);
        return evolved instanceof RowData row ? Rows.binary(row, to) : evolved;
    }

    Object apply(Object value, Shape from, Shape to) {
        if (value == null) {
            return null;
        }
        return switch (to.form()) {
            case ROW -> row((RowData) value, from.row(), to.row(), "");
            case LIST -> ((List<?>) value).stream().map(element -> apply(element, from.part(0), to.part(0))).toList();
            case MAP -> {
                Map<Object, Object> map = new LinkedHashMap<>();
                ((Map<?, ?>) value).forEach((key, item) ->
                        map.put(mapKey(key, from.part(0), to.part(0)), apply(item, from.part(1), to.part(1))));
                yield map;
            }
            case TUPLE -> {
                Tuple tuple = Tuple.newInstance(to.parts().size());
                for (int i = 0; i < tuple.getArity(); i++) {
                    tuple.setField(apply(((Tuple) value).getField(i), from.part(i), to.part(i)), i);
                }
                yield tuple;
            }
            default -> value;
        };
    }

    private RowData row(RowData old, RowType from, RowType to, String prefix) {
        GenericRowData row = new GenericRowData(old.getRowKind(), to.getFieldCount());
        for (int i = 0; i < row.getArity(); i++) {
            String path = prefix + to.getFields().get(i).getName();
            String oldPath = renames.getOrDefault(path, path);
            int source = from.getFieldIndex(oldPath.substring(oldPath.lastIndexOf('.') + 1));
            if (source >= 0) {
                row.setField(i, field(Rows.field(old, from, source), from.getTypeAt(source), to.getTypeAt(i), path));
            } else if (defaults.containsKey(path)) {
                row.setField(i, defaults.get(path).value());
            }
        }
        return row;
    }

    private Object field(Object value, LogicalType from, LogicalType to, String path) {
        if (value == null) {
            return null;
        }
        return switch (to.getTypeRoot()) {
            case ROW -> row((RowData) value, (RowType) from, (RowType) to, path + ".");
            case ARRAY -> new GenericArrayData(
                    elements((ArrayData) value, from.getChildren().get(0), to.getChildren().get(0), path));
            case MAP, MULTISET -> {
                MapData old = (MapData) value;
                Object[] keys = elements(old.keyArray(), from.getChildren().get(0), to.getChildren().get(0), path);
                Object[] values = elements(old.valueArray(), Rows.mapValueType(from), Rows.mapValueType(to), path);
                Map<Object, Object> map = new LinkedHashMap<>();
                for (int i = 0; i < keys.length; i++) {
                    map.put(keys[i], values[i]);
                }
                yield new GenericMapData(map);
            }
            case SMALLINT -> Short.valueOf(((Number) value).shortValue());
            case INTEGER -> Integer.valueOf(((Number) value).intValue());
            case BIGINT -> Long.valueOf(((Number) value).longValue());
            case DOUBLE -> Double.valueOf(((Number) value).doubleValue());
            case DECIMAL -> DecimalData.fromBigDecimal(
                    ((DecimalData) value).toBigDecimal(), LogicalTypeChecks.getPrecision(to), LogicalTypeChecks.getScale(to));
            default -> value;
        };
    }

    private Object[] elements(ArrayData array, LogicalType from, LogicalType to, String path) {
        return Rows.elements(array, from).stream().map(element -> field(element, from, to, path)).toArray();
    }
}
