package statemig.interop.datastream;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import statemig.interop.Folders;
import statemig.interop.Statemig;

/** This Flink writes a snapshot, statemig migrates it, and this Flink finds every value in the result. */
class MigrationTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource
    void theOutputRestoresOnBothBackendsAndRescaled(Fixture fixture) throws Exception {
        // The output must not depend on where it was written.
        Path moved = Files.move(Route.OUT.migrate(fixture, folder), folder.resolve("moved"));
        fixture.scenario.verify(moved, Setup.rocksdb(1));
        fixture.scenario.verify(moved, Setup.heap(fixture.setup.parallelism() + 1));
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_NONE, names = ".*CHECKPOINT.*")
    void aSavepointMigratedInPlaceRestores(Fixture fixture) throws Exception {
        fixture.scenario.verify(Route.IN_PLACE.migrate(fixture, folder), Setup.rocksdb(fixture.setup.parallelism()));
    }

    @ParameterizedTest
    @EnumSource
    void aMigrationByWayOfPebbleRestores(Fixture fixture) throws Exception {
        fixture.scenario.verify(Route.PEBBLE.migrate(fixture, folder), Setup.heap(fixture.setup.parallelism()));
    }

    @ParameterizedTest
    @EnumSource(names = {"ORDERS_SNAPPY", "ORDERS_ROCKSDB_NATIVE", "DEEP_HEAP_NATIVE_SNAPPY", "NAMES_CANONICAL"})
    void theOldJobRestoresAfterARollback(Fixture fixture) throws Exception {
        Path savepoint = Route.IN_PLACE.migrate(fixture, folder);
        Statemig.ok("rollback", savepoint);
        fixture.scenario.unchanged().verify(savepoint, fixture.setup);
    }

    @ParameterizedTest
    @EnumSource(names = {"ORDERS_SNAPPY", "ORDERS_ROCKSDB_NATIVE", "TYPES_CANONICAL", "FIELDS_CANONICAL"})
    void aSecondRunAndAPruneChangeNoValue(Fixture fixture) throws Exception {
        Path savepoint = Route.IN_PLACE.migrate(fixture, folder);
        Statemig.ok("migrate", savepoint, "--schema", folder.resolve("schema.yaml"), fixture.scenario.flags());
        Statemig.ok("prune", savepoint);
        fixture.scenario.verify(savepoint, Setup.heap(2));
    }

    @Test
    void theOutputOfACheckpointOutlivesTheCheckpoint() throws Exception {
        Fixture fixture = Fixture.ORDERS_INCREMENTAL_CHECKPOINT;
        Path own = folder.resolve("own");
        Path output = Route.OUT.migrate(fixture.write(own), own.resolve("schema.yaml"), fixture.scenario.flags(), folder);
        Files.move(own, folder.resolve("gone"));
        fixture.scenario.verify(output, Setup.heap(2));
    }

    @Test
    void flinkRefusesTheUnmigratedSavepoint() throws Exception {
        Path savepoint = Written.snapshot(Fixture.ORDERS_CANONICAL);
        Refusal.require("StateMigrationException", () -> Scenarios.ORDERS.verify(savepoint, Setup.rocksdb(2)));
        Refusal.require("StateMigrationException", () -> Scenarios.ORDERS.verify(savepoint, Setup.heap(2)));
    }

    @Test
    void aRejectedSavepointStillRestoresInTheOldJob() throws Exception {
        Fixture fixture = Fixture.NESTED_SNAPPY;
        Path savepoint = Folders.copy(Written.snapshot(fixture), folder.resolve("copy"));
        Statemig.run("migrate", savepoint, "--schema", fixture.scenario.writeSchema(folder), "--evolve").expect(1);
        fixture.scenario.unchanged().verify(savepoint, Setup.heap(2));
    }

    @Test
    void fieldsAppendedByPositionRestore() throws Exception {
        String row = "ROW<id BIGINT NOT NULL, label STRING>";
        String longer = "ROW<id BIGINT NOT NULL, label STRING, total DECIMAL(30, 4), note STRING>";
        Scenario appended = Scenario.of("appended", 20, "--evolve",
                Change.row(State.Kind.VALUE, "value", "%s", row, longer),
                Change.row(State.Kind.LIST, "list", "List<%s>", row, longer),
                Change.row(State.Kind.MAP, "map", "Map<String, %s>", row, longer));
        Path savepoint = Jobs.write(appended, Setup.rocksdb(2), Jobs.Format.CANONICAL, folder.resolve("before"));
        Path schema = appended.writeSchema(folder);
        Files.writeString(schema, Files.readString(schema).replaceAll("previous: .*", "previous: positional"));
        appended.verify(Route.OUT.migrate(savepoint, schema, appended.flags(), folder), Setup.heap(3));
    }

    @Test
    void aRemovedOperatorIsNotLeftUnclaimed() throws Exception {
        Path savepoint = Written.snapshot(Fixture.ORDERS_CANONICAL);
        Job successor = new Job("successor", false, true, Scenarios.ORDERS.oldJob().states());
        List<String> found = Collections.synchronizedList(new ArrayList<>());
        Consumer<String> collect = found::add;
        Refusal.require("Cannot map checkpoint/savepoint state", () -> Jobs.read(successor, savepoint, Setup.heap(2), collect));
        Jobs.read(successor, without("orders", savepoint), Setup.heap(2), collect);
        assertEquals(List.of(), found);
    }

    @Test
    void removingAnOperatorLeavesTheOthersValues() throws Exception {
        Scenarios.ORDERS.unchanged().verify(without("source", Written.snapshot(Fixture.ORDERS_CANONICAL)), Setup.heap(2));
    }

    private Path without(String operator, Path savepoint) throws Exception {
        Path schema = Files.writeString(folder.resolve("schema.yaml"), "operators: [{operator: " + operator + ", remove: true}]");
        return Route.OUT.migrate(savepoint, schema, List.of(), folder);
    }

    /** Flink cannot see a swap of two fields of one type. This shows that the comparison does. */
    @Test
    void anUnmigratedSwapRestoresWithWrongValues() throws Exception {
        Scenario swap = Scenario.of("swap", 20, "--evolve",
                Change.row(State.Kind.VALUE, "range", "ROW<%s>", "low STRING, high STRING", "high STRING, low STRING"));
        Path savepoint = Jobs.write(swap, Setup.heap(1), Jobs.Format.CANONICAL, folder.resolve("before"));
        AssertionError wrong = assertThrows(AssertionError.class, () -> swap.verify(savepoint, Setup.heap(1)));
        assertTrue(wrong.getMessage().contains("lines differ, in [range]"), wrong.getMessage());

        List<String> flags = List.of("--evolve", "--confirm-swap");
        swap.verify(Route.OUT.migrate(savepoint, swap.writeSchema(folder), flags, folder), Setup.heap(1));
    }
}
