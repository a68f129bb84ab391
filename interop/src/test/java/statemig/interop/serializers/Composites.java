package statemig.interop.serializers;

import static statemig.interop.serializers.Reflect.make;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Optional;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.api.java.tuple.Tuple;
import org.apache.flink.api.java.typeutils.runtime.EitherSerializer;
import org.apache.flink.api.java.typeutils.runtime.NullableSerializer;
import org.apache.flink.cep.nfa.sharedbuffer.Lockable;
import org.apache.flink.runtime.state.ArrayListSerializer;
import org.apache.flink.streaming.runtime.streamrecord.StreamElementSerializer;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.runtime.typeutils.LinkedListSerializer;
import org.apache.flink.types.Either;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import statemig.interop.Cluster;

/** The serializers that nest others, each built around any samples. */
final class Composites {
    /** Builds a composite. Where a serializer has two layouts or a padding, {@code variant} chooses the rarer. */
    interface Builder {
        Sample build(List<Sample> children, boolean variant) throws ReflectiveOperationException;
    }

    /** An arity of 0 stands for any. */
    record Composite(String name, int arity, Builder builder) {}

    private Composites() {}

    static List<Composite> all() {
        String taggedUnion = Cluster.isFlink1() ? "streaming.api.datastream.CoGroupedStreams$TaggedUnion" : "util.TaggedUnion";
        List<Composite> all = new ArrayList<>(List.of(
                unary("List", (e, variant) -> Sample.of(new ListSerializer<>(e.serializer()), twice(e))),
                unary("ArrayList", (e, variant) -> Sample.of(new ArrayListSerializer<>(e.serializer()), twice(e))),
                unary("ObjectArray", Composites::array),
                unary("Nullable", (e, variant) -> Sample.of(NullableSerializer.wrap(e.serializer(), variant), variant ? null : e.value())),
                unary("LinkedList", Composites::linkedList),
                unary("Lockable", (e, variant) ->
                        Sample.of(new Lockable.LockableTypeSerializer<>(e.serializer()), new Lockable<>(e.value(), 2))),
                unary("BufferEntry", (e, variant) -> Sample.of(
                        make("streaming.api.operators.co.IntervalJoinOperator$BufferEntrySerializer", e.serializer()),
                        make("streaming.api.operators.co.IntervalJoinOperator$BufferEntry", e.value(), true))),
                new Composite("Tuple", 0, (fields, variant) -> tuple(fields)),
                new Composite("JavaRow", 0, Composites::row),
                binary("Map", (k, v, variant) -> Sample.of(new MapSerializer<>(k.serializer(), v.serializer()),
                        Collections.singletonMap(k.value(), variant ? null : v.value()))),
                binary("NullAwareMap", (k, v, variant) -> Sample.of(
                        make("table.dataview.NullAwareMapSerializer", k.serializer(), v.serializer()),
                        Collections.singletonMap(variant ? null : k.value(), v.value()))),
                binary("Either", (l, r, variant) -> Sample.of(new EitherSerializer<>(l.serializer(), r.serializer()),
                        variant ? Either.Right(r.value()) : Either.Left(l.value()))),
                binary("TaggedUnion", (one, two, variant) -> Sample.of(
                        make("streaming.api.datastream.CoGroupedStreams$UnionSerializer", one.serializer(), two.serializer()),
                        make(taggedUnion, variant ? null : one.value(), two.value()))),
                binary("TwoPhaseCommit", Composites::twoPhaseCommit)));
        if (Reflect.exists("api.common.typeutils.base.SetSerializer")) {
            all.add(unary("Set", (e, variant) -> Sample.of(make("api.common.typeutils.base.SetSerializer", e.serializer()),
                    new LinkedHashSet<>(Arrays.asList(e.value(), null)))));
        }
        return all;
    }

    /** Those that stand only at the top of a state. */
    static List<Composite> outermost() {
        return List.of(
                unary("StreamElement", (e, variant) -> Sample.of(new StreamElementSerializer<>(e.serializer()),
                        variant ? new StreamRecord<>(e.value()) : new StreamRecord<>(e.value(), 9))),
                unary("Ttl", (e, variant) -> Sample.of(
                        make("runtime.state.ttl.TtlStateFactory$TtlSerializer", LongSerializer.INSTANCE, e.serializer()),
                        make("runtime.state.ttl.TtlValue", e.value(), 9L))));
    }

    private interface Unary {
        Sample build(Sample element, boolean variant) throws ReflectiveOperationException;
    }

    private interface Binary {
        Sample build(Sample first, Sample second, boolean variant) throws ReflectiveOperationException;
    }

    private static Composite unary(String name, Unary unary) {
        return new Composite(name, 1, (children, variant) -> unary.build(children.get(0), variant));
    }

    private static Composite binary(String name, Binary binary) {
        return new Composite(name, 2, (children, variant) -> binary.build(children.get(0), children.get(1), variant));
    }

    private static ArrayList<Object> twice(Sample element) {
        return new ArrayList<>(Collections.nCopies(2, element.value()));
    }

    private static TypeSerializer<?>[] serializers(List<Sample> fields) {
        return fields.stream().map(Sample::serializer).toArray(TypeSerializer<?>[]::new);
    }

    private static Sample array(Sample element, boolean variant) throws ReflectiveOperationException {
        Class<?> component = variant ? java.io.Serializable.class : Object.class;
        Object[] value = (Object[]) Array.newInstance(Object.class, 2);
        value[0] = element.value();
        return Sample.of(make("api.common.typeutils.base.GenericArraySerializer", component, element.serializer()), value);
    }

    private static Sample linkedList(Sample element, boolean legacy) {
        LinkedList<Object> value = new LinkedList<>(twice(element));
        if (!legacy) {
            value.add(1, null);
        }
        return Sample.of(new LinkedListSerializer<>(element.serializer(), !legacy), value);
    }

    static Sample tuple(List<Sample> fields) throws ReflectiveOperationException {
        Tuple value = Tuple.newInstance(fields.size());
        for (int i = 0; i < fields.size(); i++) {
            value.setField(fields.get(i).value(), i);
        }
        return Sample.of(make("api.java.typeutils.runtime.TupleSerializer", value.getClass(), serializers(fields)), value);
    }

    private static Sample row(List<Sample> fields, boolean legacy) throws ReflectiveOperationException {
        Row value = Row.ofKind(RowKind.UPDATE_BEFORE, fields.stream().map(Sample::value).toArray());
        value.setField(0, null);
        return Sample.of(make("api.java.typeutils.runtime.RowSerializer", serializers(fields), null, !legacy), value);
    }

    private static Sample twoPhaseCommit(Sample transaction, Sample context, boolean legacy) throws ReflectiveOperationException {
        String sink = "streaming.api.functions.sink." + (Cluster.isFlink1() ? "" : "legacy.") + "TwoPhaseCommitSinkFunction$";
        Object holder = make(sink + "TransactionHolder", transaction.value(), 9L);
        return Sample.of(make(sink + "StateSerializer", transaction.serializer(), context.serializer(), !legacy),
                make(sink + "State", holder, List.of(holder), Optional.of(context.value())));
    }
}
