package statemig.interop.datastream;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;

/** Reads Flink's internal rows and arrays, generic or binary, through Flink's own accessors. */
final class Rows {
    private Rows() {}

    /** A NOT NULL field is asked for its null bit too, so a stray bit shows. */
    static Object field(RowData row, RowType type, int index) {
        return row.isNullAt(index) ? null : RowData.createFieldGetter(type.getTypeAt(index), index).getFieldOrNull(row);
    }

    static List<Object> elements(ArrayData array, LogicalType elementType) {
        ArrayData.ElementGetter getter = ArrayData.createElementGetter(elementType);
        List<Object> elements = new ArrayList<>();
        for (int i = 0; i < array.size(); i++) {
            elements.add(array.isNullAt(i) ? null : getter.getElementOrNull(array, i));
        }
        return elements;
    }

    /** A MULTISET is a map to counts. */
    static LogicalType mapValueType(LogicalType mapOrMultiset) {
        return mapOrMultiset instanceof MapType map ? map.getValueType() : new IntType(false);
    }

    /** The form that a job gives a row before it uses it as a key. */
    static RowData binary(RowData row, RowType type) {
        return new RowDataSerializer(type).toBinaryRow(row).copy();
    }
}
