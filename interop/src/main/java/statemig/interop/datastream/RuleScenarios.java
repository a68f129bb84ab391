package statemig.interop.datastream;

import static statemig.interop.datastream.State.Kind.AGGREGATING;
import static statemig.interop.datastream.State.Kind.BROADCAST;
import static statemig.interop.datastream.State.Kind.LIST;
import static statemig.interop.datastream.State.Kind.MAP;
import static statemig.interop.datastream.State.Kind.OPERATOR_LIST;
import static statemig.interop.datastream.State.Kind.REDUCING;
import static statemig.interop.datastream.State.Kind.VALUE;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import statemig.interop.datastream.Evolution.Default;

/** Upgrades that need a rule in the schema file. */
public final class RuleScenarios {
    private static final String ROW = "ROW<id BIGINT NOT NULL, label STRING>";
    private static final String LONGER_ROW = "ROW<label STRING, added INT, id BIGINT NOT NULL>";

    /** rename, drop, defaults and widen, in values and in map keys. */
    public static final Scenario FIELDS = Scenario.of("fields", 60, "--deep",
            Change.row(VALUE, "renamed", "%s",
                    "ROW<id BIGINT NOT NULL, name STRING, home ROW<zip INT, town STRING>, spot ROW<x INT>>",
                    "ROW<full_name STRING, id BIGINT NOT NULL, home ROW<city STRING, zip INT>, place ROW<y INT, x INT>>")
                    .with(renaming(Map.of("full_name", "name", "home.city", "home.town", "place", "spot"))),
            Change.row(LIST, "names-exchanged", "List<ROW<%s>>", "low STRING, high INT", "low INT, high STRING")
                    .with(renaming(Map.of("low", "high", "high", "low"))),
            Change.row(MAP, "dropped", "Map<String, %s>",
                    "ROW<obsolete STRING, id BIGINT NOT NULL, total DECIMAL(30, 4), home ROW<zip INT, town STRING>>",
                    "ROW<id BIGINT NOT NULL, home ROW<town STRING>>")
                    .with(new Evolution(Map.of(), Set.of("obsolete", "total", "home.zip"), Map.of(), false)),
            Change.row(VALUE, "filled", "%s", "ROW<id BIGINT NOT NULL, home ROW<zip INT>>",
                    "ROW<channel STRING NOT NULL, id BIGINT NOT NULL, remark STRING, retries INT NOT NULL,"
                            + " active BOOLEAN, ratio DOUBLE, fee DECIMAL(10, 2), cap DECIMAL(30, 4) NOT NULL,"
                            + " since DATE, checked TIMESTAMP(9), salt BYTES, home ROW<country CHAR(2) NOT NULL, zip INT>>")
                    .with(new Evolution(Map.of(), Set.of(), defaults(), false)),
            Change.row(LIST, "widened", "List<%s>",
                    "ROW<a TINYINT, b TINYINT, c SMALLINT, d INT NOT NULL, e FLOAT, f DECIMAL(10, 2), g DECIMAL(18, 2),"
                            + " h DECIMAL(20, 2), i VARCHAR(10), j VARBINARY(4), k TIMESTAMP(0), l TIMESTAMP(3),"
                            + " m TIMESTAMP(6), n TIMESTAMP_LTZ(3), o ROW<p INT>, q ARRAY<SMALLINT>, r MAP<INT, FLOAT>>",
                    "ROW<a SMALLINT, b BIGINT, c INT, d BIGINT, e DOUBLE, f DECIMAL(14, 4), g DECIMAL(25, 5),"
                            + " h DECIMAL(38, 10), i STRING, j BYTES, k TIMESTAMP(3), l TIMESTAMP(9),"
                            + " m TIMESTAMP(9), n TIMESTAMP_LTZ(6), o ROW<p BIGINT>, q ARRAY<BIGINT>, r MAP<BIGINT, DOUBLE>>")
                    .with(new Evolution(Map.of(), Set.of(), Map.of(), true)),
            Change.row(MAP, "all-in-a-key", "Map<%s, Long>",
                    "ROW<serial BIGINT NOT NULL, obsolete STRING, area STRING, shelf SMALLINT, weight DECIMAL(30, 4)>",
                    "ROW<region STRING, serial BIGINT NOT NULL, site STRING NOT NULL, shelf BIGINT, weight DECIMAL(34, 6)>")
                    .with(new Evolution(Map.of("region", "area"), Set.of("obsolete"),
                            Map.of("site", text("'main warehouse'", "main warehouse")), true)),
            Change.row(MAP, "widened-key", "Map<ROW<serial BIGINT NOT NULL, %s>, Long>",
                    "price DECIMAL(10, 2), seen TIMESTAMP(3)", "price DECIMAL(30, 2), seen TIMESTAMP(6)")
                    .with(new Evolution(Map.of(), Set.of(), Map.of(), true)).withReservingKeys().withNamedNullLayout());

    /** TTL added to and stripped from every kind of keyed state, alone and with a changed row. */
    public static final Scenario TTL = new Scenario("ttl", "ttl", 60, false, true,
            List.of("--evolve", "--now", Instant.ofEpochMilli(Change.NOW).toString()),
            List.of(
                    Change.none(State.of(VALUE, "add-long", "Long")).withTtl(false, true),
                    Change.row(VALUE, "add-value", "%s", ROW, LONGER_ROW).withTtl(false, true),
                    Change.row(LIST, "add-list", "List<%s>", ROW, LONGER_ROW).withTtl(false, true),
                    Change.row(MAP, "add-map", "Map<String, %s>", ROW, ROW).withTtl(false, true),
                    Change.row(REDUCING, "add-reducing", "%s", ROW, ROW).withTtl(false, true),
                    Change.row(VALUE, "strip-value", "%s", ROW, ROW).withTtl(true, false),
                    Change.none(State.of(LIST, "strip-list", "List<String>")).withTtl(true, false),
                    Change.row(MAP, "strip-map", "Map<Long, %s>", ROW, LONGER_ROW).withTtl(true, false),
                    Change.row(AGGREGATING, "strip-aggregating", "%s", ROW, LONGER_ROW).withTtl(true, false)));

    /** A renamed operator with renamed and removed states. The new job looks under the old names too. */
    public static final Scenario NAMES = new Scenario("old-uid", "new-uid", 60, false, true, List.of("--evolve"),
            List.of(
                    Change.to(State.of(LIST, "removed", "List<" + ROW + ">"), null),
                    Change.to(null, State.of(LIST, "removed", "List<Long>")),
                    Change.to(State.of(VALUE, "old-value", ROW), State.of(VALUE, "new-value", LONGER_ROW)),
                    Change.to(null, State.of(VALUE, "old-value", "String")),
                    renamed(State.of(MAP, "old-map", "Map<String, Long>"), "new-map"),
                    Change.none(State.of(VALUE, "kept", "Long")),
                    Change.to(State.of(OPERATOR_LIST, "removed-list", "List<String>"), null),
                    Change.to(null, State.of(OPERATOR_LIST, "removed-list", "List<Long>")),
                    renamed(State.of(OPERATOR_LIST, "old-list", "List<String>"), "new-list"),
                    renamed(State.of(BROADCAST, "old-broadcast", "Map<String, Long>"), "new-broadcast")));

    private RuleScenarios() {}

    private static Map<String, Default> defaults() {
        return Map.ofEntries(
                Map.entry("channel", text("'web'", "web")),
                Map.entry("remark", text("'it''s from Zürich'", "it's from Zürich")),
                Map.entry("home.country", text("'CH'", "CH")),
                Map.entry("retries", new Default("-3", -3)),
                Map.entry("active", new Default("TRUE", true)),
                Map.entry("ratio", new Default("0.25", 0.25)),
                Map.entry("fee", new Default("1.5", DecimalData.fromBigDecimal(new BigDecimal("1.5"), 10, 2))),
                Map.entry("cap", new Default("-12345678901234567890.125",
                        DecimalData.fromBigDecimal(new BigDecimal("-12345678901234567890.125"), 30, 4))),
                Map.entry("since", new Default("DATE '1969-12-30'", (int) LocalDate.of(1969, 12, 30).toEpochDay())),
                Map.entry("checked", new Default("TIMESTAMP '2024-02-29 12:30:45.123456789'",
                        TimestampData.fromLocalDateTime(LocalDateTime.parse("2024-02-29T12:30:45.123456789")))),
                Map.entry("salt", new Default("x'00FF2C'", new byte[] {0, -1, 44})));
    }

    private static Default text(String literal, String value) {
        return new Default(literal, StringData.fromString(value));
    }

    private static Evolution renaming(Map<String, String> renames) {
        return new Evolution(renames, Set.of(), Map.of(), false);
    }

    private static Change renamed(State state, String newName) {
        return Change.to(state, state.withName(newName));
    }
}
