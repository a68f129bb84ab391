package statemig.interop.serializers;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import org.apache.flink.api.common.typeutils.base.VoidSerializer;
import org.apache.flink.api.java.tuple.Tuple0;
import org.apache.flink.api.java.typeutils.runtime.Tuple0Serializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.windowing.windows.GlobalWindow;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.runtime.operators.window.CountWindow;
import org.apache.flink.table.runtime.typeutils.DecimalDataSerializer;
import org.apache.flink.table.runtime.typeutils.StringDataSerializer;
import org.apache.flink.table.runtime.typeutils.TimestampDataSerializer;
import org.apache.flink.types.BooleanValue;
import org.apache.flink.types.ByteValue;
import org.apache.flink.types.CharValue;
import org.apache.flink.types.DoubleValue;
import org.apache.flink.types.FloatValue;
import org.apache.flink.types.IntValue;
import org.apache.flink.types.LongValue;
import org.apache.flink.types.NullValue;
import org.apache.flink.types.ShortValue;
import org.apache.flink.types.StringValue;

/** Samples of the serializers that nest no other. */
final class Leaves {
    private final List<Sample> samples = new ArrayList<>();

    private Leaves() {}

    static List<Sample> all() throws ReflectiveOperationException {
        Leaves leaves = new Leaves();
        leaves.scalars();
        leaves.times();
        leaves.arraysAndMutableValues();
        leaves.runtime();
        return leaves.samples;
    }

    private void base(String name, Object... values) throws ReflectiveOperationException {
        Object serializer = Reflect.constant("org.apache.flink.api.common.typeutils.base." + name + "Serializer", "INSTANCE");
        for (Object value : values) {
            add(serializer, value);
        }
    }

    private void add(Object serializer, Object value) {
        samples.add(Sample.of(serializer, value));
    }

    private void scalars() throws ReflectiveOperationException {
        base("Boolean", true);
        base("Byte", (byte) -3);
        base("Short", (short) -300);
        base("Int", -70000);
        base("Long", -5000000000L);
        base("Float", 1.5f);
        base("Double", -2.25);
        base("Char", '\u00e9');
        base("String", "gr\u00fc\u00df \ud83d\ude00", null);
        base("BigInt", BigInteger.TEN, new BigInteger("-123456789012345678901234567890"), null);
        base("BigDec", BigDecimal.ONE, new BigDecimal("-12345678901.50"), null);
        add(VoidSerializer.INSTANCE, null);
    }

    private void times() throws ReflectiveOperationException {
        Instant instant = Instant.parse("1969-07-20T20:17:40.123456789Z");
        base("Date", new Date(instant.toEpochMilli()), null);
        base("SqlDate", new java.sql.Date(86400000L));
        base("SqlTime", new Time(3723004L));
        base("SqlTimestamp", Timestamp.from(instant), null);
        base("Instant", instant, null);
        base("LocalDate", LocalDate.of(2051, 2, 28), null);
        base("LocalTime", LocalTime.of(23, 59, 58, 7), null);
        base("LocalDateTime", LocalDateTime.of(2024, 2, 29, 1, 2, 3, 400000000), null);
    }

    private void arraysAndMutableValues() throws ReflectiveOperationException {
        base("array.BooleanPrimitiveArray", new boolean[] {true, false});
        base("array.BytePrimitiveArray", new byte[] {1, -1});
        base("array.CharPrimitiveArray", new char[] {'a', 'b'});
        base("array.ShortPrimitiveArray", new short[] {1, -2});
        base("array.IntPrimitiveArray", new int[] {1, -2});
        base("array.LongPrimitiveArray", new long[] {1, -2});
        base("array.FloatPrimitiveArray", new float[] {0.5f});
        base("array.DoublePrimitiveArray", new double[] {0.25});
        base("array.StringArray", (Object) new String[] {"a", null});
        base("BooleanValue", new BooleanValue(true));
        base("ByteValue", new ByteValue((byte) 1));
        base("CharValue", new CharValue('c'));
        base("ShortValue", new ShortValue((short) 2));
        base("IntValue", new IntValue(3));
        base("LongValue", new LongValue(4));
        base("FloatValue", new FloatValue(5.5f));
        base("DoubleValue", new DoubleValue(6.5));
        base("StringValue", new StringValue("s\u20ac"));
        base("NullValue", NullValue.getInstance());
    }

    private void runtime() throws ReflectiveOperationException {
        add(Tuple0Serializer.INSTANCE, Tuple0.INSTANCE);
        add(VoidNamespaceSerializer.INSTANCE, VoidNamespace.INSTANCE);
        add(Reflect.make("runtime.state.JavaSerializer"), "text");
        add(new TimeWindow.Serializer(), new TimeWindow(10, 20));
        add(new GlobalWindow.Serializer(), GlobalWindow.get());
        add(new CountWindow.Serializer(), new CountWindow(3));
        add(Reflect.make("table.runtime.operators.window.TimeWindow$Serializer"),
                Reflect.make("table.runtime.operators.window.TimeWindow", 10L, 20L));
        add(StringDataSerializer.INSTANCE, StringData.fromString("text"));
        add(new DecimalDataSerializer(10, 2), DecimalData.fromUnscaledLong(-150, 10, 2));
        add(new DecimalDataSerializer(30, 2), DecimalData.fromBigDecimal(new BigDecimal("7.25"), 30, 2));
        add(new TimestampDataSerializer(3), TimestampData.fromEpochMillis(5));
        add(new TimestampDataSerializer(9), TimestampData.fromEpochMillis(5, 6));
        if (Reflect.exists("table.runtime.operators.sink.SortedLongSerializer")) {
            add(Reflect.make("table.runtime.operators.sink.SortedLongSerializer"), -7L);
        }
    }
}
