package weir.connectors.slurm.writeback;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import com.google.common.io.Resources;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.sql.Database;
import weir.schemas.avro.Run;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;

/**
 * Fills jobstats' three external tables, a batch in a transaction. They hold one run for each job id, which must be the
 * latest even if an earlier one comes afterwards from the backlog. So created_at is set to the run's end, and compared.
 */
public final class JobstatsTables implements Destination {
    private static final int ROWS_PER_INSERT = 1000;
    private static final WriteBackOutcome SUPERSEDED =
            WriteBackOutcome.skipped("the tables hold a later summary of this job id");

    /** @param created epoch seconds */
    public record Stored(long id, long created, @Nullable String summary) {}

    private final Database database;

    public JobstatsTables(Database database) {
        this.database = database;
    }

    @Override
    public String name() {
        return TABLES;
    }

    @Override
    public int batchSize() {
        return 200;
    }

    @Override
    public Map<String, WriteBackOutcome> store(String cluster, List<Run> runs) throws IOException {
        try {
            try {
                return transact(cluster, runs);
            } catch (SQLException e) {
                if (e.getErrorCode() != Database.NO_SUCH_TABLE) {
                    throw e;
                }
                create();
                return transact(cluster, runs);
            }
        } catch (SQLException e) {
            // Class 22 is a value that its column cannot hold: the fault of one run, and no outage.
            if (!Objects.requireNonNullElse(e.getSQLState(), "").startsWith("22")) {
                throw new IOException("cannot write jobstats' tables: " + e.getMessage(), e);
            }
            if (runs.size() == 1) {
                return Map.of(
                        runs.get(0).getRunKey(),
                        WriteBackOutcome.failed("the tables cannot hold it: " + e.getMessage()));
            }
            var outcomes = new HashMap<>(store(cluster, runs.subList(0, runs.size() / 2)));
            outcomes.putAll(store(cluster, runs.subList(runs.size() / 2, runs.size())));
            return outcomes;
        }
    }

    /** What the tables hold for these job ids. */
    public Map<Long, Stored> read(String cluster, Collection<Long> jobIds) throws SQLException {
        var values = new ArrayList<Object>(jobIds);
        values.add(cluster);
        var stored = new HashMap<Long, Stored>();
        database.query(
                "select jobid, id, unix_timestamp(created_at), admin_comment from job_summary where jobid in ("
                        + Database.marks(jobIds.size()) + ") and cluster = ?",
                values,
                row -> stored.put(row.getLong(1), new Stored(row.getLong(2), row.getLong(3), row.getString(4))));
        return stored;
    }

    Database database() {
        return database;
    }

    /** Whether the tables exist. It changes nothing. */
    public boolean exist() throws SQLException {
        try {
            read("", List.of(0L));
            return true;
        } catch (SQLException e) {
            if (e.getErrorCode() == Database.NO_SUCH_TABLE) {
                return false;
            }
            throw e;
        }
    }

    @Override
    public WriteBackOutcome dryRun(Run run) {
        return new WriteBackOutcome(
                WriteBackOutcome.Kind.SHADOW, "would store in jobstats' tables " + run.getStatsSummary());
    }

    @Override
    public void close() {
        database.close();
    }

    @Override
    public void useLogin(WriteBackSettings settings) {
        database.useLogin(settings.tablesUser(), settings.tablesPassword());
    }

    private Map<String, WriteBackOutcome> transact(String cluster, List<Run> runs) throws SQLException {
        try {
            database.connection().setAutoCommit(false);
            var stored = read(cluster, runs.stream().map(Run::getJobId).toList());
            var latest = new TreeMap<Long, Run>();
            var outcomes = new HashMap<String, WriteBackOutcome>();
            for (Run run : runs.stream()
                    .sorted(Comparator.comparingLong(JobstatsTables::end))
                    .toList()) {
                Stored present = stored.get(run.getJobId());
                if (present != null
                        && present.created() == end(run)
                        && JobSummary.NONE.equals(run.getStatsSummary())
                        && JobSummary.decode(present.summary()).isPresent()) {
                    outcomes.put(
                            run.getRunKey(),
                            WriteBackOutcome.skipped("the tables hold a summary, and Weir found no samples"));
                    continue;
                }
                if (present == null || present.created() <= end(run)) {
                    latest.put(run.getJobId(), run);
                }
                outcomes.put(run.getRunKey(), SUPERSEDED);
            }
            if (!latest.isEmpty()) {
                replace(cluster, latest);
            }
            database.connection().commit();
            latest.values()
                    .forEach(run -> outcomes.put(run.getRunKey(), WriteBackOutcome.sent("stored in jobstats' tables")));
            return outcomes;
        } catch (SQLException e) {
            database.close();
            throw e;
        }
    }

    private void replace(String cluster, Map<Long, Run> runs) throws SQLException {
        var summaries = new TreeMap<Long, JobSummary>();
        var rows = new ArrayList<List<?>>();
        for (Run run : runs.values()) {
            JobSummary summary = JobSummary.decode(run.getStatsSummary()).orElse(null);
            if (summary != null) {
                summaries.put(run.getJobId(), summary);
            }
            rows.add(Arrays.asList(
                    cluster,
                    run.getJobId(),
                    run.getStatsSummary(),
                    summary == null ? null : summary.seconds(),
                    summary == null ? null : summary.gpus(),
                    end(run)));
        }
        insert(
                "job_summary (cluster, jobid, admin_comment, total_time, gpus, created_at, updated_at)",
                "(?,?,?,?,?,from_unixtime(?),now())",
                rows,
                " on duplicate key update admin_comment = values(admin_comment), total_time = values(total_time),"
                        + " gpus = values(gpus), created_at = values(created_at), updated_at = now()");
        var bySummaryId = new TreeMap<Long, JobSummary>();
        var ids = new ArrayList<Long>();
        read(cluster, runs.keySet()).forEach((jobId, stored) -> {
            ids.add(stored.id());
            JobSummary summary = summaries.get(jobId);
            if (summary != null) {
                bySummaryId.put(stored.id(), summary);
            }
        });
        database.update("delete from job_nodes where job_summary_id in (" + Database.marks(ids.size()) + ")", ids);
        if (!bySummaryId.isEmpty()) {
            insertNodes(bySummaryId);
            insertGpus(bySummaryId);
        }
    }

    private void insertNodes(Map<Long, JobSummary> summaries) throws SQLException {
        var rows = new ArrayList<List<?>>();
        summaries.forEach((id, summary) -> summary.nodes()
                .forEach((name, node) -> rows.add(Arrays.asList(
                        id,
                        name,
                        node.values().get(Measure.CPUS),
                        node.values().get(Measure.TOTAL_MEMORY),
                        node.values().get(Measure.USED_MEMORY),
                        node.values().get(Measure.CPU_SECONDS)))));
        insert(
                "job_nodes (job_summary_id, node_name, cpus, total_memory, used_memory, total_time)",
                "(?,?,?,?,?,?)",
                rows,
                "");
    }

    private void insertGpus(Map<Long, JobSummary> summaries) throws SQLException {
        var rows = new ArrayList<List<?>>();
        database.query(
                "select id, job_summary_id, node_name from job_nodes where job_summary_id in ("
                        + Database.marks(summaries.size()) + ")",
                List.copyOf(summaries.keySet()),
                row -> {
                    long nodeId = row.getLong(1);
                    JobSummary summary = summaries.get(row.getLong(2));
                    var node = summary == null ? null : summary.nodes().get(row.getString(3));
                    if (node != null) {
                        node.gpus()
                                .forEach((gpu, values) -> rows.add(Arrays.asList(
                                        nodeId,
                                        gpu,
                                        values.get(Measure.GPU_UTILIZATION),
                                        values.get(Measure.GPU_USED_MEMORY),
                                        values.get(Measure.GPU_TOTAL_MEMORY))));
                    }
                });
        insert(
                "job_gpu_metrics (job_node_id, gpu_index, gpu_utilization, gpu_used_memory, gpu_total_memory)",
                "(?,?,?,?,?)",
                rows,
                "");
    }

    private void insert(String into, String tuple, List<List<?>> rows, String ending) throws SQLException {
        for (var some : Lists.partition(rows, ROWS_PER_INSERT)) {
            var values = new ArrayList<Object>();
            some.forEach(values::addAll);
            String tuples = String.join(",", Collections.nCopies(some.size(), tuple));
            database.update("insert into " + into + " values " + tuples + ending, values);
        }
    }

    private void create() throws SQLException, IOException {
        String script = Resources.toString(Resources.getResource(JobstatsTables.class, "tables.sql"), UTF_8);
        for (String statement : script.split(";", -1)) {
            if (!statement.isBlank()) {
                database.update(statement, List.of());
            }
        }
    }

    private static long end(Run run) {
        return Objects.requireNonNullElse(run.getEndTime(), 1L);
    }
}
