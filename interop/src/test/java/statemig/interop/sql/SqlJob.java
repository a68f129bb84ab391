package statemig.interop.sql;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNodeContext;
import statemig.interop.Cluster;

/** One version of a scenario's job. */
final class SqlJob {
    private final List<String> statements = new ArrayList<>();
    private final List<String> inserts = new ArrayList<>();
    private final Map<String, String> settings = new HashMap<>(Map.of("parallelism.default", "2"));
    private final List<Event> events = Event.script();
    private final int stop = events.indexOf(events.stream().filter(Event::isStop).findAny().orElseThrow());
    private final String plan;

    SqlJob(Scenario scenario, boolean upgraded) throws IOException {
        scenario.settings.forEach((key, value) -> settings.put(key, Scenario.version(value, upgraded)));
        settings.values().removeIf(String::isEmpty);
        TableEnvironment tables = environment(Map.of());
        scenario.tables(upgraded).forEach(table -> create(tables, table));
        for (String query : scenario.queries(upgraded)) {
            String sink = "result" + inserts.size();
            create(tables, sinkFor(sink, tables.sqlQuery(query).getResolvedSchema().getColumns(), scenario.sinkKey));
            boolean conflicts = scenario.sinkKey != null && !Cluster.isFlink1();
            inserts.add("INSERT INTO " + sink + "\n" + query + (conflicts ? "\nON CONFLICT DO DEDUPLICATE" : ""));
        }
        if (!(upgraded && scenario.keepsCountingIds)) {
            ExecNodeContext.resetIdCounter();
        }
        plan = insertAll(tables).compilePlan().asJsonString();
    }

    private void create(TableEnvironment tables, String statement) {
        tables.executeSql(statement);
        statements.add(statement);
    }

    private static String sinkFor(String name, List<Column> columns, String key) {
        return columns.stream()
                .map(column -> "`" + column.getName() + "` " + column.getDataType().getLogicalType().copy(true).asSerializableString())
                .collect(Collectors.joining(", ", "CREATE TABLE " + name + " (\n  ",
                        (key == null ? "" : ", PRIMARY KEY (" + key + ") NOT ENFORCED") + "\n) WITH ('connector' = 'script')"));
    }

    private StatementSet insertAll(TableEnvironment tables) {
        StatementSet set = tables.createStatementSet();
        inserts.forEach(set::addInsertSql);
        return set;
    }

    private TableEnvironment environment(Map<String, String> more) {
        Map<String, String> all = new HashMap<>(settings);
        all.putAll(more);
        TableEnvironment tables = StreamTableEnvironment.create(Cluster.environment(all));
        all.forEach(tables.getConfig()::set);
        return tables;
    }

    Path writePlan(Path file) throws IOException {
        return Files.writeString(file, plan + "\n");
    }

    /** The job as a SQL script. */
    String sql() {
        List<String> all = new ArrayList<>();
        settings.entrySet().stream().sorted(Map.Entry.comparingByKey())
                .forEach(setting -> all.add("SET '" + setting.getKey() + "' = '" + setting.getValue() + "'"));
        all.addAll(statements);
        all.addAll(inserts);
        return String.join(";\n", all) + ";\n";
    }

    /** Runs the events before the stop, and returns the savepoint taken there. */
    Path runToStop(Path parent) throws Exception {
        Feed feed = Feed.open(events, 0);
        return saveAtStop(submit(Map.of()), feed, parent);
    }

    /** The same for a job that was submitted as SQL, so that its operators have no uids. */
    Path runToStopWithoutPlan(Path parent) throws Exception {
        Feed feed = Feed.open(events, 0);
        TableEnvironment tables = environment(Map.of());
        statements.forEach(tables::executeSql);
        return saveAtStop(insertAll(tables).execute().getJobClient().orElseThrow(), feed, parent);
    }

    private Path saveAtStop(JobClient job, Feed feed, Path parent) throws Exception {
        play(job, feed, 0, stop);
        return Cluster.savepointAndCancel(job, parent, SavepointFormatType.CANONICAL);
    }

    /** What the job emits for the events after the stop, when it has seen the earlier ones itself. */
    List<String> runThrough() throws Exception {
        Feed feed = Feed.open(events, 0);
        JobClient job = submit(Map.of());
        play(job, feed, 0, stop);
        return finish(job, feed);
    }

    /** What it emits for them when it starts from a savepoint. */
    List<String> resume(Path savepoint, String backend) throws Exception {
        Feed feed = Feed.open(events, 0);
        return finish(submit(Map.of("execution.state-recovery.path", savepoint.toUri().toString(), "state.backend.type", backend)), feed);
    }

    /** What it emits for them with no state at all. */
    List<String> runFromStop() throws Exception {
        Feed feed = Feed.open(events, stop);
        return finish(submit(Map.of()), feed);
    }

    private JobClient submit(Map<String, String> more) {
        return environment(more).loadPlan(PlanReference.fromJsonString(plan)).execute().getJobClient().orElseThrow();
    }

    private List<String> finish(JobClient job, Feed feed) throws Exception {
        try {
            return play(job, feed, stop, events.size());
        } finally {
            if (!job.getJobStatus().get().isGloballyTerminalState()) {
                Cluster.cancel(job);
            }
        }
    }

    /** Releases one event at a time. A checkpoint after each shows that it has passed through the whole job. */
    private List<String> play(JobClient job, Feed feed, int from, int to) throws Exception {
        Cluster.awaitRunning(job);
        List<String> changelog = new ArrayList<>();
        for (int i = from; i < to; i++) {
            int position = i;
            Event event = events.get(i);
            feed.release(i + 1);
            while (!feed.readers.stream().allMatch(reader -> reader.isPast(position))) {
                failIfEnded(job);
            }
            if (feed.readers.stream().anyMatch(reader -> reader.wants(event))) {
                checkpoint(job);
                changelog.add("\n" + event.line());
                feed.drain().forEach(row -> changelog.add("\n    " + row));
            }
        }
        return changelog;
    }

    private static void checkpoint(JobClient job) throws Exception {
        try {
            Cluster.get().triggerCheckpoint(job.getJobID()).get();
        } catch (Exception aborted) {
            // The job's own failure says more.
            if (job.getJobStatus().get() != JobStatus.RUNNING) {
                job.getJobExecutionResult().get();
            }
            throw aborted;
        }
    }

    private static void failIfEnded(JobClient job) throws Exception {
        Thread.sleep(1);
        if (job.getJobStatus().get().isGloballyTerminalState()) {
            job.getJobExecutionResult().get();
            throw new IllegalStateException("the job ended");
        }
    }
}
