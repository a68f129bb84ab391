package statemig.interop.datastream;

import org.apache.flink.table.types.logical.LogicalType;

/** The SQL types that not every Flink line has. This line has none of them. */
final class NewerTypes {
    static final String[] FIELDS = {};

    private NewerTypes() {}

    static Object value(LogicalType type, int seed) {
        throw new IllegalArgumentException("no values of " + type);
    }
}
