package statemig.interop.sql;

import java.nio.file.Files;
import java.nio.file.Path;
import statemig.interop.Cluster;
import statemig.interop.Main;

/**
 * Writes each scenario's plans, its savepoint, and the savepoint of the new job at the same point.
 * It refuses a scenario that would emit the same without the old state, since that tests nothing.
 */
public final class WriteFixtures {
    private WriteFixtures() {}

    public static void main(String[] arguments) {
        Main.usage(arguments.length == 1, "sql.WriteFixtures FOLDER");
        Main.run(() -> {
            for (Scenario scenario : Scenarios.all()) {
                write(scenario, Files.createDirectories(Path.of(arguments[0], Cluster.flinkVersion(), scenario.name).toAbsolutePath()));
            }
        });
    }

    private static void write(Scenario scenario, Path folder) throws Exception {
        SqlJob before = new SqlJob(scenario, false);
        SqlJob after = new SqlJob(scenario, true);
        if (after.runThrough().equals(after.runFromStop())) {
            throw new IllegalStateException(scenario + " does not need its old state");
        }
        before.writePlan(folder.resolve("plan-before.json"));
        after.writePlan(folder.resolve("plan-after.json"));
        Files.writeString(folder.resolve("query.sql"), "-- before\n" + before.sql() + "\n-- after\n" + after.sql());
        Files.move(before.runToStop(folder), folder.resolve("before"));
        Files.move(after.runToStop(folder), folder.resolve("after"));
        System.out.println(folder);
    }
}
