package statemig.interop.datastream;

import static statemig.interop.datastream.State.Kind.AGGREGATING;
import static statemig.interop.datastream.State.Kind.BROADCAST;
import static statemig.interop.datastream.State.Kind.LIST;
import static statemig.interop.datastream.State.Kind.MAP;
import static statemig.interop.datastream.State.Kind.OPERATOR_LIST;
import static statemig.interop.datastream.State.Kind.REDUCING;
import static statemig.interop.datastream.State.Kind.UNION_LIST;
import static statemig.interop.datastream.State.Kind.VALUE;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.table.types.logical.RawType;

/** Upgrades in which fields are added and reordered. */
public final class Scenarios {
    private static final String OLD_ORDER = "ROW<id BIGINT NOT NULL, customer STRING, amount DECIMAL(10, 2),"
            + " total DECIMAL(30, 4), placed TIMESTAMP(3), audited TIMESTAMP(9), tags ARRAY<STRING>,"
            + " attributes MAP<STRING, INT>, address ROW<street STRING, zip INT, city STRING>>";
    private static final String NEW_ORDER = "ROW<channel STRING, id BIGINT NOT NULL, amount DECIMAL(10, 2),"
            + " customer STRING, tax DECIMAL(30, 4), total DECIMAL(30, 4), audited TIMESTAMP(9), placed TIMESTAMP(3),"
            + " address ROW<city STRING, country STRING, street STRING, zip INT, floor INT>, tags ARRAY<STRING>,"
            + " attributes MAP<STRING, INT>, shipped TIMESTAMP(9)>";
    private static final String OLD_LINE =
            "ROW<sku STRING NOT NULL, quantity INT, price DECIMAL(10, 2), sizes ARRAY<INT>>";
    private static final String NEW_LINE = "ROW<quantity INT, sku STRING NOT NULL, discount DECIMAL(10, 2),"
            + " price DECIMAL(10, 2), sizes ARRAY<INT>, note STRING>";
    private static final String TOTALS = "orders BIGINT NOT NULL, revenue DECIMAL(30, 4), latest TIMESTAMP(3)";
    private static final String RULE = "ROW<id BIGINT NOT NULL, pattern STRING, threshold DECIMAL(10, 2)>";

    private static final String OLD_EVENT =
            "ROW<id BIGINT NOT NULL, name STRING, score DECIMAL(30, 4), seen TIMESTAMP(3)>";
    private static final String NEW_EVENT = "ROW<origin STRING, name STRING, id BIGINT NOT NULL,"
            + " score DECIMAL(30, 4), retries INT, seen TIMESTAMP(3)>";
    private static final String OLD_KEY = "ROW<serial BIGINT NOT NULL, region STRING, weight DECIMAL(30, 4)>";
    private static final String NEW_KEY =
            "ROW<region STRING, shelf INT, serial BIGINT NOT NULL, weight DECIMAL(30, 4), checked TIMESTAMP(9)>";
    private static final String OLD_ITEM = "ROW<sku STRING, quantity INT>";
    private static final String NEW_ITEM = "ROW<quantity INT, colour STRING, sku STRING>";

    /** Every kind of state. The job of the samples in testdata/savepoints/datastream/orders. */
    public static final Scenario ORDERS = Scenario.of("orders", 100, "--evolve",
            Change.row(VALUE, "last-order", "%s", OLD_ORDER, NEW_ORDER),
            Change.row(LIST, "order-lines", "List<%s>", OLD_LINE, NEW_LINE),
            Change.row(MAP, "orders-by-ref", "Map<String, %s>", OLD_ORDER, NEW_ORDER),
            Change.row(REDUCING, "largest-line", "%s", OLD_LINE, NEW_LINE),
            Change.row(AGGREGATING, "totals", "ROW<%s>", TOTALS, TOTALS + ", refunds BIGINT"),
            Change.row(VALUE, "ttl-order", "%s", OLD_ORDER, NEW_ORDER).withTtl(true, true),
            Change.row(LIST, "ttl-lines", "List<%s>", OLD_LINE, NEW_LINE).withTtl(true, true),
            Change.row(MAP, "ttl-lines-by-id", "Map<Long, %s>", OLD_LINE, NEW_LINE).withTtl(true, true),
            Change.row(MAP, "optional-lines", "Map<Integer, %s>", OLD_LINE, NEW_LINE).withNullValues(),
            Change.none(State.of(VALUE, "order-count", "Long")),
            Change.none(State.of(VALUE, "active-rule", RULE)),
            Change.none(State.of(OPERATOR_LIST, "pending-rules", "List<" + RULE + ">")),
            Change.none(State.of(UNION_LIST, "offsets", "List<Tuple<String, Long>>")),
            Change.none(State.of(BROADCAST, "rules", "Map<String, " + RULE + ">")));

    /** Rows that only --deep reaches. The job of the samples in testdata/savepoints/datastream/nested. */
    public static final Scenario NESTED = Scenario.of("nested", 80, "--deep",
            Change.row(VALUE, "list-in-value", "List<%s>", OLD_EVENT, NEW_EVENT),
            Change.row(VALUE, "map-in-value", "Map<String, %s>", OLD_EVENT, NEW_EVENT),
            Change.row(MAP, "join-buffer", "Map<Long, List<Tuple<%s, Boolean>>>", OLD_EVENT, NEW_EVENT),
            Change.row(MAP, "row-counts", "Map<%s, Integer>", OLD_KEY, NEW_KEY),
            Change.row(VALUE, "basket", "ROW<id BIGINT NOT NULL, items ARRAY<%s>, owner STRING>", OLD_ITEM, NEW_ITEM),
            Change.row(OPERATOR_LIST, "buffered-events", "List<%s>", OLD_EVENT, NEW_EVENT),
            Change.row(BROADCAST, "broadcast-events", "Map<String, %s>", OLD_EVENT, NEW_EVENT))
            .withStringKeys();

    /** More places for a row than the nested samples have. */
    public static final Scenario DEEP = Scenario.of("deep", 80, "--deep",
            Change.row(VALUE, "collections", "ROW<by_name MAP<STRING, %s>, by_item MAP<%s, INT>, bag MULTISET<%s>,"
                    + " grid ARRAY<ARRAY<%s>>, boxed ARRAY<ROW<n INT, items MAP<INT, ARRAY<%s>>>>>", OLD_ITEM, NEW_ITEM),
            Change.row(VALUE, "pair", "Tuple<String, %s, List<%s>>", OLD_EVENT, NEW_EVENT),
            Change.row(LIST, "ttl-pairs", "List<Tuple<Long, %s>>", OLD_EVENT, NEW_EVENT).withTtl(true, true),
            Change.row(MAP, "rows-by-row", "Map<%s, %s>", OLD_KEY, NEW_KEY),
            // With a String key and a String namespace, a stored key holds their lengths too: here in one byte and two.
            Change.row(MAP, "in-a-namespace", "Map<%s, Long>", OLD_KEY, NEW_KEY).withNamespace("window ".repeat(43)),
            Change.row(LIST, "list-in-a-namespace", "List<%s>", OLD_EVENT, NEW_EVENT).withNamespace("window"),
            Change.row(MAP, "ttl-row-counts", "Map<%s, Long>", OLD_KEY, NEW_KEY).withTtl(true, true),
            Change.row(MAP, "reserved-keys", "Map<%s, Long>", OLD_KEY, NEW_KEY).withReservingKeys(),
            Change.row(MAP, "first-wide-field", "Map<%s, Long>", "ROW<serial BIGINT NOT NULL, region STRING>", NEW_KEY)
                    .withReservingKeys().withNamedNullLayout(),
            Change.row(MAP, "by-nested-key", "Map<ROW<serial BIGINT NOT NULL, place %s, items ARRAY<%s>>, Long>",
                    OLD_ITEM, NEW_ITEM),
            Change.row(VALUE, "row-keys-in-value", "Map<%s, String>", OLD_KEY, NEW_KEY),
            Change.row(OPERATOR_LIST, "split", "List<Tuple<Long, %s>>", OLD_EVENT, NEW_EVENT),
            Change.none(State.of(OPERATOR_LIST, "untouched", "List<String>")),
            Change.row(UNION_LIST, "union", "List<%s>", OLD_EVENT, NEW_EVENT),
            Change.row(BROADCAST, "broadcast-by-row", "Map<%s, List<%s>>", OLD_KEY, NEW_KEY).withNamedNullLayout())
            .withStringKeys();

    /** Every SQL type, rows whose header grows, and the states with TTL that orders lacks. */
    public static final Scenario TYPES = Scenario.of("types", 60, "--evolve",
            Change.row(VALUE, "every-type", "%s", row(everyType()), row(reversedWithAdded(everyType()))),
            Change.row(LIST, "every-type-nested", "List<ROW<n INT, inner_row %s>>",
                    row(everyType()), row(reversedWithAdded(everyType()))),
            Change.row(VALUE, "every-type-added", "ROW<id BIGINT%s>", "", ", " + String.join(", ", addableTypes())),
            Change.row(VALUE, "past-56-fields", "%s", row(mixed(56)), row(reversedWithAdded(mixed(56)))),
            Change.row(MAP, "past-120-fields", "Map<Long, ROW<wide %s>>", row(mixed(119)), row(mixed(123))),
            Change.row(VALUE, "swapped", "ROW<%s, n INT>", "low STRING, high STRING", "high STRING, low STRING, m INT"),
            Change.row(VALUE, "three-levels", "ROW<a ROW<b ROW<%s>, c STRING>, d STRING>",
                    "x STRING, y DECIMAL(38, 0)", "z DATE, y DECIMAL(38, 0), x STRING"),
            Change.row(REDUCING, "ttl-reducing", "%s", OLD_LINE, NEW_LINE).withTtl(true, true),
            Change.row(AGGREGATING, "ttl-aggregating", "%s", OLD_LINE, NEW_LINE).withTtl(true, true));

    private Scenarios() {}

    /** statemig keeps a RAW field but does not add one. */
    private static List<String> everyType() {
        List<String> fields = addableTypes();
        fields.add("a_raw " + new RawType<>(String.class, StringSerializer.INSTANCE).asSerializableString());
        return fields;
    }

    private static List<String> addableTypes() {
        List<String> fields = new ArrayList<>(List.of(
                "a_boolean BOOLEAN", "a_tinyint TINYINT", "a_smallint SMALLINT", "an_int INT", "a_bigint BIGINT",
                "a_float FLOAT", "a_double DOUBLE", "a_decimal DECIMAL(18, 3)", "a_wide_decimal DECIMAL(19, 0)",
                "the_widest_decimal DECIMAL(38, 18)", "a_char CHAR(7)", "a_varchar VARCHAR(12)", "a_string STRING",
                "a_binary BINARY(8)", "a_varbinary VARBINARY(9)", "some_bytes BYTES", "a_date DATE", "a_time TIME(3)",
                "seconds_ts TIMESTAMP(0)", "millis_ts TIMESTAMP(3)", "micros_ts TIMESTAMP(6)",
                "millis_ltz TIMESTAMP_LTZ(3)", "nanos_ltz TIMESTAMP(9) WITH LOCAL TIME ZONE",
                "some_months INTERVAL YEAR(4) TO MONTH", "some_millis INTERVAL DAY(6) TO SECOND(3)",
                "booleans ARRAY<BOOLEAN>", "shorts ARRAY<SMALLINT NOT NULL>", "decimals ARRAY<DECIMAL(30, 4)>",
                "stamps ARRAY<TIMESTAMP(9)>", "arrays ARRAY<ARRAY<STRING>>", "row_array ARRAY<ROW<k INT, v STRING>>",
                "a_map MAP<STRING, DOUBLE>", "a_multiset MULTISET<STRING>", "a_row ROW<`odd name` INT 'a comment'>"));
        fields.addAll(List.of(NewerTypes.FIELDS));
        return fields;
    }

    private static List<String> mixed(int count) {
        String[] types = {"INT", "STRING", "DECIMAL(30, 4)", "BIGINT", "TIMESTAMP(9)"};
        return IntStream.range(0, count).mapToObj(i -> "column_" + i + " " + types[i % types.length]).toList();
    }

    private static List<String> reversedWithAdded(List<String> fields) {
        List<String> changed = new ArrayList<>(fields);
        Collections.reverse(changed);
        changed.add(changed.size() / 2, "added STRING");
        return changed;
    }

    private static String row(List<String> fields) {
        return fields.stream().collect(Collectors.joining(", ", "ROW<", ">"));
    }
}
