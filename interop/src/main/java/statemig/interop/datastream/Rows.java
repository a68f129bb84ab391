package statemig.interop.datastream;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.apache.flink.table.data.writer.BinaryWriter;
import org.apache.flink.table.runtime.typeutils.InternalSerializers;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimestampType;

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

    /**
     * The form that a job gives a row before it uses it as a key. The serializer gives a NULL wide
     * decimal or timestamp no room; SQL's generated code reserves some. Keys are compared as bytes.
     */
    @SuppressWarnings("deprecation") // BinaryWriter.write is what the row serializer itself calls.
    static RowData binary(RowData row, Shape shape) {
        RowType type = shape.row();
        if (!shape.reservesNulls()) {
            return new RowDataSerializer(type).toBinaryRow(row).copy();
        }
        BinaryRowData binary = new BinaryRowData(row.getArity());
        BinaryRowWriter writer = new BinaryRowWriter(binary);
        writer.writeRowKind(row.getRowKind());
        for (int i = 0; i < row.getArity(); i++) {
            LogicalType fieldType = type.getTypeAt(i);
            if (!row.isNullAt(i)) {
                BinaryWriter.write(writer, i, field(row, type, i), fieldType, InternalSerializers.create(fieldType));
            } else if (fieldType instanceof DecimalType decimal && !DecimalData.isCompact(decimal.getPrecision())) {
                writer.writeDecimal(i, null, decimal.getPrecision());
            } else if (fieldType instanceof TimestampType time && !TimestampData.isCompact(time.getPrecision())) {
                writer.writeTimestamp(i, null, time.getPrecision());
            } else {
                writer.setNullAt(i);
            }
        }
        writer.complete();
        return binary;
    }
}
