package statemig.interop.serializers;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshotSerializationUtil;
import org.apache.flink.core.memory.DataOutputSerializer;

/** A serializer and one of its values. */
record Sample(TypeSerializer<Object> serializer, Object value) {
    static Sample of(Object serializer, Object value) {
        return new Sample(untyped(serializer), value);
    }

    @SuppressWarnings("unchecked")
    static TypeSerializer<Object> untyped(Object serializer) {
        return (TypeSerializer<Object>) serializer;
    }

    byte[] valueBytes() throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(64);
        serializer.serialize(value, out);
        return out.getCopyOfBuffer();
    }

    /** The snapshot in its envelope, taken after the value has been written, as a savepoint's is. */
    byte[] snapshotBytes() throws IOException {
        valueBytes();
        DataOutputSerializer out = new DataOutputSerializer(64);
        TypeSerializerSnapshotSerializationUtil.writeSerializerSnapshot(out, serializer.snapshotConfiguration());
        return out.getCopyOfBuffer();
    }
}
