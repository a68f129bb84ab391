package statemig.interop.serializers;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.java.typeutils.TypeExtractor;
import org.apache.flink.api.java.typeutils.runtime.kryo.KryoSerializer;
import statemig.interop.serializers.Composites.Composite;
import statemig.interop.serializers.Pair.Hazard;

/** Generates the old and the new serializer of a state: a random tree, changed here and there. */
final class Pairs {
    private static final List<Class<?>> KRYO_TYPES = List.of(UUID.class, Locale.class, StringBuilder.class, Random.class);

    private final Random random;
    private final UserClasses classes;
    private final List<Sample> leaves;
    private final List<Composite> composites = Composites.all();

    Pairs(Random random, UserClasses classes) throws ReflectiveOperationException {
        this.random = random;
        this.classes = classes;
        this.leaves = Leaves.all().stream().filter(leaf -> leaf.value() != null).toList();
    }

    Pair next() throws Exception {
        return oneIn(12) ? composite(pick(Composites.outermost()), 1) : tree(0);
    }

    private boolean oneIn(int n) {
        return random.nextInt(n) == 0;
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private Pair tree(int depth) throws Exception {
        if (depth < 3 && random.nextInt(5) < 2) {
            return composite(pick(composites), depth);
        }
        // Two unrelated serializers can meet any hazard by chance.
        return oneIn(25) ? new Pair(terminal(depth).before(), terminal(depth).after(), EnumSet.allOf(Hazard.class)) : terminal(depth);
    }

    private Pair terminal(int depth) throws Exception {
        return switch (random.nextInt(depth == 0 ? 9 : 14)) {
            case 0, 1, 2 -> pojo();
            case 3 -> enumeration();
            case 4, 5 -> kryo();
            case 6, 7, 8 -> AvroPairs.next(random);
            default -> {
                Sample leaf = pick(leaves);
                yield new Pair(leaf, oneIn(10) ? pick(leaves) : leaf);
            }
        };
    }

    private Pair composite(Composite kind, int depth) throws Exception {
        List<Sample> before = new ArrayList<>();
        List<Sample> after = new ArrayList<>();
        Set<Hazard> hazards = EnumSet.noneOf(Hazard.class);
        for (int i = kind.arity() > 0 ? kind.arity() : random.nextInt(1, 4); i > 0; i--) {
            Pair child = tree(depth + 1);
            before.add(child.before());
            after.add(child.after());
            hazards.addAll(child.hazards());
        }
        Composite newKind = kind;
        if (oneIn(10) && composites.contains(kind)) {
            newKind = pick(composites.stream().filter(other -> other.arity() == 0 || other.arity() == after.size()).toList());
            if (newKind != kind && !(kind.name() + newKind.name()).matches("ListArrayList|ArrayListList")) {
                hazards.add(Hazard.OTHER_COMPOSITE);
            }
        } else if (kind.arity() == 0 && oneIn(10)) {
            after.add(pick(leaves));
        }
        // A Nullable's other variant has a null value, which most serializers above it cannot write.
        boolean varies = depth == 0 || !kind.name().equals("Nullable") && !newKind.name().equals("Nullable");
        boolean variant = varies && oneIn(4);
        return new Pair(kind.builder().build(before, variant), newKind.builder().build(after, varies && oneIn(5) != variant), hazards);
    }

    private Pair enumeration() throws Exception {
        int number = random.nextInt(UserClasses.ENUMS);
        return new Pair(enumeration(classes.before, number), enumeration(classes.after, oneIn(12) ? 0 : number));
    }

    private static Sample enumeration(ClassLoader version, int number) throws Exception {
        Class<?> type = UserClasses.load(version, "E" + number);
        return Sample.of(Reflect.make("api.common.typeutils.base.EnumSerializer", type), type.getEnumConstants()[1]);
    }

    /** Some of the numbers below n, in any order. */
    private List<Integer> someOf(int n) {
        List<Integer> numbers = new ArrayList<>(IntStream.range(0, n).boxed().toList());
        Collections.shuffle(numbers, random);
        return numbers.subList(0, random.nextInt(n + 1));
    }

    private Pair pojo() throws Exception {
        int number = random.nextInt(UserClasses.POJOS);
        List<Integer> registered = oneIn(2) ? someOf(UserClasses.SUBCLASSES) : List.of();
        List<Integer> registeredNow = oneIn(2) ? someOf(UserClasses.SUBCLASSES) : registered;
        int subclass = oneIn(3) ? random.nextInt(UserClasses.SUBCLASSES) : -1;
        boolean cachedThenRegistered = !registered.contains(subclass) && registeredNow.contains(subclass);
        return new Pair(pojo(classes.before, number, registered, subclass),
                pojo(classes.after, oneIn(20) ? 0 : number, registeredNow, -1),
                cachedThenRegistered ? Set.of(Hazard.CACHED_SUBCLASS) : Set.of());
    }

    private static Sample pojo(ClassLoader version, int number, List<Integer> registered, int subclass) throws Exception {
        SerializerConfigImpl config = new SerializerConfigImpl();
        for (int i : registered) {
            config.registerPojoType(UserClasses.load(version, "P" + number + "S" + i));
        }
        Class<?> type = UserClasses.load(version, "P" + number);
        Class<?> actual = subclass < 0 ? type : UserClasses.load(version, "P" + number + "S" + subclass);
        return Sample.of(TypeExtractor.createTypeInfo(type).createSerializer(config),
                TypeExtractor.createTypeInfo(actual).createSerializer(config).createInstance());
    }

    private Pair kryo() {
        List<Integer> registered = someOf(KRYO_TYPES.size());
        List<Integer> defaults = oneIn(3) ? someOf(KRYO_TYPES.size()) : List.of();
        boolean customBefore = oneIn(4);
        boolean customNow = customBefore != oneIn(8);
        Sample before = kryo(new BitSet(), registered, defaults, customBefore);
        Sample after = kryo(oneIn(15) ? new ArrayList<>() : new BitSet(), oneIn(2) ? someOf(KRYO_TYPES.size()) : registered,
                oneIn(3) ? someOf(KRYO_TYPES.size()) : defaults, customNow);
        return new Pair(before, after, customBefore != customNow ? Set.of(Hazard.KRYO_SERIALIZER) : Set.of());
    }

    private static Sample kryo(Object value, List<Integer> registered, List<Integer> defaults, boolean custom) {
        SerializerConfigImpl config = new SerializerConfigImpl();
        registered.forEach(i -> config.registerKryoType(KRYO_TYPES.get(i)));
        for (int i : defaults) {
            if (i % 2 == 0) {
                config.addDefaultKryoSerializer(KRYO_TYPES.get(i), Stamp.ForKryo.class);
            } else {
                config.addDefaultKryoSerializer(KRYO_TYPES.get(i), new Stamp.ForKryo());
            }
        }
        if (custom) {
            config.registerTypeWithKryoSerializer(UUID.class, Stamp.ForKryo.class);
        }
        return Sample.of(new KryoSerializer<>(value.getClass(), config), value);
    }
}
