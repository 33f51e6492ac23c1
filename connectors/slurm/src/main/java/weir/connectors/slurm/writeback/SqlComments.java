package weir.connectors.slurm.writeback;

import java.io.IOException;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import weir.connectors.runtime.sql.Database;
import weir.schemas.Runs;
import weir.schemas.avro.Run;

/** Sets AdminComment in slurmdbd's job table, on each run's own row, with one SELECT and one UPDATE for a batch. */
public final class SqlComments implements Destination {
    private static final Pattern CLUSTER = Pattern.compile("[\\w.-]{1,54}");

    private final Database database;
    private final CommentPolicy policy;

    public SqlComments(Database database, CommentPolicy policy) {
        this.database = database;
        this.policy = policy;
    }

    @Override
    public String name() {
        return ADMIN_COMMENT;
    }

    /** Even at the longest comment, a statement stays under the default max_allowed_packet of 16 MB. */
    @Override
    public int batchSize() {
        return 200;
    }

    @Override
    public Map<String, WriteBackOutcome> store(String cluster, List<Run> runs) throws IOException {
        if (!CLUSTER.matcher(cluster).matches()) {
            return WriteBackOutcome.noSuchCluster(cluster).forAll(runs);
        }
        try {
            return storeIn(Database.quote(cluster + "_job_table"), runs);
        } catch (SQLException e) {
            if (e.getErrorCode() == Database.NO_SUCH_TABLE
                    || (e.getErrorCode() == Database.TABLE_DENIED && showsOnlyOtherClusters(cluster))) {
                return WriteBackOutcome.later("the database shows no job table for cluster " + cluster)
                        .forAll(runs);
            }
            throw new IOException("cannot write AdminComment: " + e.getMessage(), e);
        }
    }

    Database database() {
        return database;
    }

    /** Returns the clusters of the database, having shown that Weir may write their comments. It changes nothing. */
    public List<String> check() throws SQLException {
        List<String> clusters = clusters();
        for (String cluster : clusters) {
            database.update("update `" + cluster + "_job_table` set admin_comment = '' where false", List.of());
        }
        return clusters;
    }

    @Override
    public WriteBackOutcome dryRun(Run run) {
        return policy.dryRun(run);
    }

    @Override
    public void close() {
        database.close();
    }

    @Override
    public void useLogin(WriteBackSettings settings) {
        database.useLogin(settings.user(), settings.password());
    }

    private List<String> clusters() throws SQLException {
        var clusters = new ArrayList<String>();
        database.query(
                "show tables like '%\\_job\\_table'",
                table -> clusters.add(table.getString(1).replaceFirst("_job_table$", "")));
        clusters.removeIf(cluster -> !CLUSTER.matcher(cluster).matches());
        return clusters;
    }

    /** A user with grants on single tables is denied a table that does not exist. That must not hold up the others. */
    private boolean showsOnlyOtherClusters(String cluster) throws IOException {
        try {
            List<String> clusters = clusters();
            return !clusters.isEmpty() && !clusters.contains(cluster);
        } catch (SQLException e) {
            throw new IOException("cannot list the job tables: " + e.getMessage(), e);
        }
    }

    private Map<String, WriteBackOutcome> storeIn(String table, List<Run> runs) throws SQLException {
        List<CommentRow> rows = select(table, runs);
        var outcomes = new HashMap<String, WriteBackOutcome>();
        var comments = new LinkedHashMap<BigDecimal, String>();
        var written = new ArrayList<Run>();
        for (Run run : runs) {
            CommentRow row = CommentRow.ended(rows, run).orElse(null);
            WriteBackOutcome objection = row == null
                    ? CommentRow.NOT_ENDED
                    : policy.objection(run, row.comment()).orElse(null);
            if (objection != null) {
                outcomes.put(run.getRunKey(), objection);
            } else if (row != null) {
                comments.put(new BigDecimal(row.handle()), run.getStatsSummary());
                written.add(run);
            }
        }
        if (!comments.isEmpty()) {
            WriteBackOutcome outcome = update(table, comments) == comments.size()
                    ? WriteBackOutcome.sent("AdminComment set by SQL")
                    : WriteBackOutcome.later("a row changed while it was being written");
            outcomes.putAll(outcome.forAll(written));
        }
        return outcomes;
    }

    private List<CommentRow> select(String table, List<Run> runs) throws SQLException {
        var values = new ArrayList<>(runs.stream().map(Run::getJobId).distinct().toList());
        String sql = "select job_db_inx, id_job, time_submit, time_start, time_end, admin_comment from " + table
                + " where id_job in (" + Database.marks(values.size()) + ") and deleted = 0 and time_end >= ?";
        // A recurring job has thousands of older rows.
        values.add(runs.stream().mapToLong(Runs::since).min().orElse(0) - 3600);
        var rows = new ArrayList<CommentRow>();
        database.query(
                sql,
                values,
                row -> rows.add(new CommentRow(
                        row.getString(1),
                        row.getLong(2),
                        row.getLong(3),
                        row.getLong(4),
                        row.getLong(5),
                        row.getString(6))));
        return rows;
    }

    private int update(String table, Map<BigDecimal, String> comments) throws SQLException {
        var values = new ArrayList<Object>();
        comments.forEach((index, summary) -> values.addAll(List.of(index, summary)));
        values.addAll(comments.keySet());
        // Someone may have written a comment since the SELECT.
        String guard = policy.overwrite()
                ? ""
                : " and (coalesce(admin_comment, '') = '' or cast(left(admin_comment, 4) as binary) = 'JS1:')";
        return database.update(
                "update " + table + " set admin_comment = case job_db_inx" + " when ? then ?".repeat(comments.size())
                        + " end where job_db_inx in (" + Database.marks(comments.size()) + ")" + guard,
                values);
    }
}
