package statemig.interop.sql;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import statemig.interop.Statemig;

/** A job that was stopped, migrated and resumed on its new plan emits what it would have without the stop. */
class SqlUpgradeTest {
    @TempDir
    Path folder;

    @ParameterizedTest(name = "{0}")
    @MethodSource("statemig.interop.sql.Scenarios#all")
    void resumesAsIfItNeverStopped(Scenario scenario) throws Exception {
        SqlJob before = new SqlJob(scenario, false);
        SqlJob after = new SqlJob(scenario, true);
        Path savepoint = before.runToStop(folder);

        Statemig.ok("migrate", savepoint, "--from-plan", before.writePlan(folder.resolve("old.json")),
                "--schema", after.writePlan(folder.resolve("new.json")), "--deep", scenario.flags);

        List<String> expected = after.runThrough();
        assertTrue(expected.stream().anyMatch(line -> line.contains("result0")), "the job emits nothing after the stop");
        assertEquals(expected, after.resume(savepoint, "rocksdb"));
    }

    @Test
    void takesOverAJobThatRanWithoutAPlan() throws Exception {
        Scenario scenario = new Scenario("no-plan", Scenarios.perCustomer("[+COUNT(discount),+] SUM(amount)", "order_changes"));
        SqlJob before = new SqlJob(scenario, false);
        SqlJob after = new SqlJob(scenario, true);
        Path savepoint = before.runToStopWithoutPlan(folder);
        List<Object> upgrade = List.of("migrate", savepoint, "--from-plan", before.writePlan(folder.resolve("old.json")),
                "--schema", after.writePlan(folder.resolve("new.json")), "--deep", "--format", "json");

        StringBuilder renames = new StringBuilder("version: 1\noperators:\n");
        for (JsonNode operator : Statemig.run(upgrade).expect(1).json().get("operators")) {
            for (JsonNode finding : operator.path("findings")) {
                assertEquals("no-compiled-plan", finding.get("code").asText());
                Matcher suggested = Pattern.compile("\\{operator: .*}").matcher(finding.get("hint").asText());
                assertTrue(suggested.find(), finding.toString());
                renames.append("  - ").append(suggested.group()).append('\n');
            }
        }
        Statemig.ok("migrate", savepoint, "--schema", Files.writeString(folder.resolve("ids.yaml"), renames));
        Statemig.ok(upgrade);

        assertEquals(after.runThrough(), after.resume(savepoint, "hashmap"));
    }
}
