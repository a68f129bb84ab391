package statemig.interop.datastream;

import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.bitmap.Bitmap;
import org.apache.flink.types.variant.Variant;

/** The SQL types that not every Flink line has. */
final class NewerTypes {
    static final String[] FIELDS = {"a_variant VARIANT", "a_bitmap BITMAP"};

    private NewerTypes() {}

    static Object value(LogicalType type, int seed) {
        return switch (type.getTypeRoot()) {
            case VARIANT -> Variant.newBuilder().object().add("n", Variant.newBuilder().of(seed)).build();
            case BITMAP -> Bitmap.fromArray(new int[] {seed % 7, seed, seed * 3});
            default -> throw new IllegalArgumentException("no values of " + type);
        };
    }
}
