package statemig.interop.serializers;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.util.RandomData;
import org.apache.flink.formats.avro.typeutils.AvroSerializer;

/** Generates one Avro schema and a changed one. JSON is written here with single quotes. */
final class AvroPairs {
    private static final List<String> PRIMITIVES = List.of("'int'", "'long'", "'float'", "'double'", "'string'", "'bytes'", "'boolean'");

    private record Types(String before, String after) {
        Types wrap(String format) {
            return new Types(format.formatted(before), format.formatted(after));
        }
    }

    private final Random random;
    private final Set<Pair.Hazard> hazards = EnumSet.noneOf(Pair.Hazard.class);
    private int names;

    private AvroPairs(Random random) {
        this.random = random;
    }

    static Pair next(Random random) {
        AvroPairs generator = new AvroPairs(random);
        Types types = generator.record(0);
        return new Pair(generator.sample(types.before), generator.sample(types.after), generator.hazards);
    }

    private Sample sample(String json) {
        Schema schema = new Schema.Parser().parse(json.replace('\'', '"'));
        return Sample.of(new AvroSerializer<>(GenericRecord.class, schema), new RandomData(schema, 1, 1).iterator().next());
    }

    private boolean oneIn(int n) {
        return random.nextInt(n) == 0;
    }

    private String primitive() {
        return PRIMITIVES.get(random.nextInt(PRIMITIVES.size()));
    }

    /** The opening of a named type, which may get another name, namespace or documentation. */
    private Types named(String type) {
        String name = "N" + names++;
        String opening = "{'type':'" + type + "','namespace':'%s','name':'%s'%s,";
        return new Types(opening.formatted("shop", name, ""), switch (random.nextInt(30)) {
            case 0 -> opening.formatted("shop", name + "x", "");
            case 1 -> opening.formatted("shop", name + "x", ",'aliases':['" + name + "']");
            case 2 -> opening.formatted("store", name, "");
            case 3 -> opening.formatted("shop", name, ",'doc':'new','aliases':['Unused" + name + "']");
            case 4 -> opening.formatted("shop", name, ",'owner':'sales'");
            default -> opening.formatted("shop", name, "");
        });
    }

    private Types record(int depth) {
        Types opening = named("record");
        List<String> before = new ArrayList<>();
        List<String> after = new ArrayList<>();
        for (int i = random.nextInt(1, 4); i > 0; i--) {
            Types type = type(depth + 1);
            String field = "{'name':'f" + i + "%s','type':%s%s}";
            before.add(field.formatted("", type.before, ""));
            int change = random.nextInt(24);
            if (change == 0) {
                hazards.add(Pair.Hazard.AVRO_POSITION);
            }
            switch (change) {
                case 0 -> after.add(field.formatted("new", "'int'", ",'default':1"));
                case 1 -> after.add(field.formatted("new", type.after, ""));
                case 2 -> after.add(field.formatted("new", type.after, ",'aliases':['f" + i + "']"));
                case 3 -> after.add(field.formatted("", type.after, ",'doc':'new'"));
                case 4 -> after.add(field.formatted("", type.after, ",'order':'ignore'"));
                default -> after.add(field.formatted("", type.after, ""));
            }
        }
        if (oneIn(6)) {
            hazards.add(Pair.Hazard.AVRO_POSITION);
            after.add("{'name':'note','type':['null','string'],'default':null}");
        }
        if (oneIn(6)) {
            before.add("{'name':'count','type':'long','default':1}");
            after.add("{'name':'count','type':'long','default':" + random.nextInt(1, 3) + "}");
        }
        if (oneIn(10)) {
            hazards.add(Pair.Hazard.AVRO_POSITION);
            Collections.shuffle(after, random);
        }
        return new Types(opening.before + "'fields':" + before + "}", opening.after + "'fields':" + after + "}");
    }

    private Types type(int depth) {
        return switch (random.nextInt(depth > 2 ? 6 : 12)) {
            case 0 -> enumeration();
            case 1 -> fixed();
            case 2 -> logical();
            case 6 -> record(depth);
            case 7 -> type(depth + 1).wrap("{'type':'array','items':%s}");
            case 8 -> type(depth + 1).wrap("{'type':'map','values':%s}");
            case 9, 10 -> union(oneIn(2) ? record(depth) : type(3));
            default -> {
                String type = primitive();
                yield new Types(type, oneIn(6) ? primitive() : type);
            }
        };
    }

    private Types union(Types branch) {
        Types optional = branch.wrap("['null',%s]");
        return switch (random.nextInt(8)) {
            case 0 -> new Types(branch.before, optional.after);
            case 1 -> new Types(optional.before, branch.after);
            case 2 -> new Types(optional.before, "[" + branch.after + ",'null']");
            default -> optional;
        };
    }

    private Types enumeration() {
        Types opening = named("enum");
        List<String> symbols = List.of("['A','B']", "['A','B']", "['A','B']", "['B','A']", "['A','B','C']", "['A']",
                "['A'],'default':'A'", "['A','B'],'default':'A'");
        return new Types(opening.before + "'symbols':['A','B']}",
                opening.after + "'symbols':" + symbols.get(random.nextInt(symbols.size())) + "}");
    }

    private Types fixed() {
        Types opening = named("fixed");
        return new Types(opening.before + "'size':4}", opening.after + "'size':" + (oneIn(6) ? 8 : 4) + "}");
    }

    private Types logical() {
        String decimal = "{'type':'bytes','logicalType':'decimal','precision':%d,'scale':%d}";
        String time = "{'type':'long','logicalType':'timestamp-%s'}";
        int choice = random.nextInt(8);
        if (choice < 2) {
            hazards.add(Pair.Hazard.AVRO_SCALE);
        }
        return switch (choice) {
            case 0 -> new Types(decimal.formatted(10, 2), decimal.formatted(10, 3));
            case 1 -> new Types(time.formatted("millis"), time.formatted("micros"));
            case 2 -> new Types(decimal.formatted(10, 2), decimal.formatted(12, 2));
            case 3 -> new Types("'long'", time.formatted("millis"));
            case 4 -> new Types("'string'", "{'type':'string','avro.java.string':'String'}");
            default -> new Types(decimal.formatted(10, 2), decimal.formatted(10, 2));
        };
    }
}
