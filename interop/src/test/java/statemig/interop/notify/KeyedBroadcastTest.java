package statemig.interop.notify;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.execution.SavepointFormatType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import statemig.interop.Statemig;

/** Flink restores a notified savepoint of a keyed broadcast job, and every value is read back. */
class KeyedBroadcastTest {
    private static final String FUNCTION = """
            version: 1
            operator: scores
            table:
              traits: [BROADCAST_SEMANTIC_TABLE, NOTIFY_STATEFUL_SETS]
              type: ROW<player BIGINT, action STRING, ts TIMESTAMP_LTZ(3)>
              rowtime: ts
            state:
              - {name: blocklist, scope: broadcast}
              - {name: "*", scope: set}
            on-broadcast:
              - when: row.action == 'block'
                put: {state: blocklist, key: row.player, value: "true"}
              - when: row.action == 'unblock'
                remove: {state: blocklist, key: row.player}
            on-notify:
              - when: key in state.blocklist
                emit: {score: state.score}
                clear: "*"
              - when: row.action == 'promote' && key <= row.player
                set:
                  score: coalesce(state.score, 0) + 1
                  last-seen: "'today'"
                  profile: "state.profile.with({'level': 100})"
                  vip: "true"
                add: {history: "44"}
                remove: {state: badges, key: "'gold'"}
                put: [{state: badges, key: "'new'", value: key}, {state: badges, key: "'none'", value: null}]
                clear-timers: true
                timer: key + 500
            """;
    private static final String ROWS = """
            {"player": 7, "action": "block", "ts": "2026-01-01T00:00:00Z"}
            {"player": 12, "action": "block", "ts": "2026-01-01T00:00:01Z"}
            {"player": 99, "action": "unblock", "ts": "2026-01-01T00:00:02Z"}
            {"player": 8, "action": "promote", "ts": "2026-01-01T00:00:03Z"}
            """;
    private static final String CLEAR_WINDOWS = """
            version: 1
            operator: windows
            table: {traits: [BROADCAST_SEMANTIC_TABLE, NOTIFY_STATEFUL_SETS], type: ROW<id BIGINT>}
            state: [{name: window-contents, scope: set}]
            on-notify: [{when: key == row.id, clear: window-contents, clear-timers: true}]
            """;

    @TempDir
    Path scratch;

    @Test
    void inPlace() throws Exception {
        Path savepoint = ScoresJob.savepoint(scratch, "rocksdb", SavepointFormatType.CANONICAL, true);
        apply(savepoint);
        assertEquals(expected(2, true), ScoresJob.read(savepoint, "rocksdb", 2));
    }

    @Test
    void fromHeapFormatAndRescaled() throws Exception {
        Path savepoint = ScoresJob.savepoint(scratch, "hashmap", SavepointFormatType.NATIVE, false);
        apply(savepoint);
        assertEquals(expected(3, false), ScoresJob.read(savepoint, "hashmap", 3));
    }

    @Test
    void fromRocksDbFilesByWayOfPebble() throws Exception {
        Path savepoint = ScoresJob.savepoint(scratch, "rocksdb", SavepointFormatType.NATIVE, false);
        Path pebble = scratch.resolve("pebble");
        Path out = scratch.resolve("out");
        Statemig.ok("convert", savepoint, pebble, "--to", "pebble");
        apply(pebble);
        Statemig.ok("convert", pebble, out, "--to", "canonical");
        assertEquals(expected(2, true), ScoresJob.read(out, "hashmap", 2));
    }

    @Test
    void heapTimersOfACheckpointAreRefusedOrKept() throws Exception {
        Path checkpoint = ScoresJob.checkpointWithHeapTimers(scratch.resolve("checkpoints"), scratch.resolve("chk"));
        Path out = scratch.resolve("out");
        String refusal = Harness.notify(checkpoint, scratch, FUNCTION, ROWS, "--out", out).expect(3).stderr();
        assertTrue(refusal.contains("heap timers"), refusal);

        Harness.notify(checkpoint, scratch, """
                version: 1
                operator: scores
                table: {traits: [BROADCAST_SEMANTIC_TABLE, NOTIFY_STATEFUL_SETS], type: ROW<id BIGINT>}
                state: [{name: score, scope: set}]
                on-notify: [{when: key == row.id, set: {score: "-1"}}]
                """, "{\"id\": 3}", "--out", out).expect(0);
        List<String> restored = ScoresJob.read(out, "rocksdb", 2);
        assertEquals(ScoresJob.PLAYERS, restored.stream().filter(line -> line.startsWith("timer")).count());
        assertTrue(restored.stream().anyMatch(line -> line.startsWith("player 3: [-1, [3, 4]")), restored::toString);
    }

    private void apply(Path savepoint) throws Exception {
        assertEquals("""
                {"key":7,"score":70,"rowtime":"2026-01-01T00:00:00Z"}
                {"key":12,"score":120,"rowtime":"2026-01-01T00:00:01Z"}
                """, Harness.notify(savepoint, scratch, FUNCTION, ROWS).expect(0).stdout());
        Harness.notify(savepoint, scratch, CLEAR_WINDOWS, "{\"id\": 1}").expect(0);
    }

    private static List<String> expected(int parallelism, boolean hasFlags) {
        List<String> lines = new ArrayList<>();
        Map<String, Long> windows = new HashMap<>();
        for (long k = 1; k <= ScoresJob.PLAYERS; k++) {
            Long score = k % 5 == 0 ? null : 10 * k;
            String flags = hasFlags ? "{" + k + "}" : null;
            if (k == 7 || k == 12) {
                lines.add(ScoresJob.describe(k, null, "[]", "{}", null, null, null, null));
            } else if (k <= 8) {
                lines.add(ScoresJob.describe(k, score == null ? 1 : score + 1, List.of(k, k + 1, 44),
                        "{new=" + k + ", none=null}", "today", "player " + k + "/100", flags, true));
                lines.add("timer of " + k + " at " + (k + 500));
            } else {
                lines.add(ScoresJob.describe(k, score, List.of(k, k + 1), k % 2 == 0 ? "{gold=" + k + "}" : "{}",
                        "day " + k, "player " + k + "/" + k, flags, null));
                lines.add("timer of " + k + " at " + 1000 * k);
            }
            if (k % 4 != 1) {
                windows.merge("window " + k % 4 + " from " + k / 10 * 10_000, k, Long::sum);
            }
        }
        windows.forEach((window, sum) -> lines.add(window + ": " + sum));
        for (int subtask = 0; subtask < parallelism; subtask++) {
            lines.add("blocklist of subtask " + subtask + ": {7=true, 12=true}");
        }
        return lines.stream().sorted().toList();
    }
}
