package statemig.interop.notify;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Flink restores the notified set state and timers of a process table function. */
class ProcessTableFunctionTest {
    private static final String FUNCTION = """
            version: 1
            operator: visits
            table:
              traits: [BROADCAST_SEMANTIC_TABLE, NOTIFY_STATEFUL_SETS]
              type: ROW<name STRING, erase BOOLEAN>
            state:
              - {name: tally, scope: set, type: "ROW<last STRING, total BIGINT>"}
              - {name: pages, scope: set}
              - {name: counts, scope: set}
            on-notify:
              - when: key == row.name && row.erase
                emit: {total: state.tally.total}
                clear: "*"
                clear-timers: true
              - when: key == row.name && !row.erase
                set: {tally: {total: state.tally.total * 100, last: "'a page with a long name'"}}
                add: {pages: "'shop'"}
                put: {state: counts, key: "'shop'", value: "1"}
                timer:
                  - {name: "'expire'", at: size(key) + 70}
                  - {at: 1000 * size(key), delete: true}
                  - {at: size(key) + 80}
            """;
    private static final String ROWS = """
            {"name": "Bob", "erase": true}
            {"name": "Evangeline", "erase": true}
            {"name": "Cleo", "erase": false}
            {"name": "Daisy", "erase": false}
            """;

    @Test
    void clearedSetsAreGoneAndOthersIntact(@TempDir Path scratch) throws Exception {
        Path savepoint = VisitsJob.savepoint(scratch);
        assertEquals("""
                {"key":"Bob","total":3}
                {"key":"Evangeline","total":10}
                """, Harness.notify(savepoint, scratch, FUNCTION, ROWS).expect(0).stdout());
        // Flink can cancel Daisy's new "expire" only if the map of named timers has its time.
        assertEquals(List.of(
                "Al: 2 home [home, Al] {home=2}",
                "Bob: null null [] {}",
                "Cleo: 400 a page with a long name [home, Cleo, shop] {home=4, shop=1}",
                "Daisy: 500 a page with a long name [home, Daisy, shop] {home=5, shop=1}",
                "Evangeline: null null [] {}",
                "timer expire at 4000",
                "timer expire at 74",
                "timer null at 2000",
                "timer null at 84",
                "timer null at 85"), VisitsJob.read(savepoint, "Daisy"));
    }
}
