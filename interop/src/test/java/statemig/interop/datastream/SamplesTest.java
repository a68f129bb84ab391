package statemig.interop.datastream;

import static java.util.Map.entry;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import statemig.interop.Cluster;
import statemig.interop.Folders;

/** In a migrated sample, Flink must find exactly what it finds in that sample's after/. */
class SamplesTest {
    private static final Path SAMPLES = Folders.repository("testdata/savepoints/datastream");
    private static final int PARALLELISM = 2;

    /** Each subtask sees all of a union list and a broadcast state. */
    private static final Map<String, Integer> ORDERS_ENTRIES = Map.ofEntries(
            entry("last-order", 90), entry("ttl-order", 90), entry("largest-line", 90), entry("totals", 90),
            entry("order-lines", 200), entry("ttl-lines", 200),
            entry("orders-by-ref", 150), entry("ttl-lines-by-id", 150), entry("optional-lines", 150),
            entry("order-count", 90), entry("active-rule", 90), entry(Lines.EVENT_TIMERS, 99),
            entry("pending-rules", 7), entry("offsets", 7 * PARALLELISM), entry("rules", 5 * PARALLELISM));
    private static final Map<String, Integer> NESTED_ENTRIES = Map.of(
            "list-in-value", 72, "map-in-value", 72, "basket", 72, "join-buffer", 120, "row-counts", 120,
            "buffered-events", 7, "broadcast-events", 5 * PARALLELISM);

    @TempDir
    Path folder;

    @ParameterizedTest
    @MethodSource
    void orders(String sample) throws Exception {
        compare(Scenarios.ORDERS, sample, ORDERS_ENTRIES);
    }

    @ParameterizedTest
    @MethodSource
    void nested(String sample) throws Exception {
        compare(Scenarios.NESTED, sample, NESTED_ENTRIES);
    }

    static List<String> orders() throws IOException {
        return readableSamples("orders");
    }

    static List<String> nested() throws IOException {
        return readableSamples("nested");
    }

    private void compare(Scenario scenario, String sample, Map<String, Integer> entries) throws Exception {
        Path pair = SAMPLES.resolve(scenario.oldUid()).resolve(sample);
        Setup rocksdb = Setup.rocksdb(PARALLELISM);
        Setup heap = Setup.heap(PARALLELISM);
        // Only the backend that wrote a native snapshot restores it.
        boolean needsRocksDb = sample.contains("rocksdb") && !sample.contains("canonical");
        Dump expected = Jobs.read(scenario.newJob(), pair.resolve("after"), needsRocksDb ? rocksdb : heap, new Dump());
        assertEquals(entries, expected.counts());

        for (Route route : List.of(Route.OUT, Route.PEBBLE)) {
            Path migrated = route.migrate(pair.resolve("before"), pair.resolveSibling("schema.yaml"), scenario.flags(),
                    Files.createDirectory(folder.resolve(route.name())));
            Jobs.read(scenario.newJob(), migrated, route == Route.OUT ? rocksdb : heap, new Dump()).requireEqualTo(expected);
        }
    }

    /** A sample's name starts with the Flink that wrote it. 1.x cannot read those of 2.x, and no release reads v4. */
    private static List<String> readableSamples(String scenario) throws IOException {
        try (Stream<Path> samples = Files.list(SAMPLES.resolve(scenario))) {
            return samples.map(sample -> sample.getFileName().toString())
                    .filter(name -> name.startsWith("1.") || name.startsWith("2.") && !Cluster.isFlink1())
                    .sorted()
                    .toList();
        }
    }
}
