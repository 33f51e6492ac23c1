package weir.connectors.slurm.accounting;

import static java.util.stream.Collectors.joining;
import static weir.connectors.slurm.accounting.JobWithSteps.orZero;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.sql.Database;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.Suspension;
import weir.schemas.slurm.JobFlags;

/**
 * The queries on one cluster's job, step and suspend tables. Each is bounded by an index, and holds no text but table
 * names that the database itself gave.
 */
final class JobTable {
    private static final long DAY = 86_400;
    /** mod_time counts in seconds, and a suspension leaves it alone. */
    private static final String VERSION = "CRC32(CONCAT_WS(',', mod_time, state, time_start, time_suspended, timelimit,"
            + " state_reason_prev, array_task_pending))";

    /** A place in the index rollup2, which orders rows by end time. Unfinished rows come first. */
    record Place(long end, long eligible, long dbIndex) {
        static final Comparator<Place> ORDER = Comparator.comparingLong(Place::end)
                .thenComparing(Place::eligible, Long::compareUnsigned)
                .thenComparing(Place::dbIndex, Long::compareUnsigned);

        static Place before(long end) {
            return new Place(end, 0, 0);
        }

        static Place parse(String text) {
            String[] parts = text.split("/", -1);
            return new Place(
                    Long.parseUnsignedLong(parts[0]),
                    Long.parseUnsignedLong(parts[1]),
                    Long.parseUnsignedLong(parts[2]));
        }

        @Override
        public String toString() {
            return end + "/" + Long.toUnsignedString(eligible) + "/" + Long.toUnsignedString(dbIndex);
        }
    }

    /** Enough of a row to find it, and to see that it has changed. */
    record Key(Place place, long jobId, long version) {}

    /** A limited stretch of an index. */
    record Page(String selection) {}

    private record Found(JobWithSteps job, boolean startReceived, long modified) {}

    private final Database database;
    private final DatabaseCatalogue catalogue;
    private final TableRows rows;
    private final String cluster;
    private final @Nullable String release;
    private final long now;

    JobTable(
            Database database,
            DatabaseCatalogue catalogue,
            TableRows rows,
            String cluster,
            @Nullable String release,
            long now) {
        this.database = database;
        this.catalogue = catalogue;
        this.rows = rows;
        this.cluster = cluster;
        this.release = release;
        this.now = now;
    }

    void lookUp(List<Lookup> lookups, Consumer<JobWithSteps> sink) throws SQLException {
        String sql = select(matching("id_job", lookups));
        var groups = lookups.stream().filter(Lookup::getWholeGroup).toList();
        if (!groups.isEmpty()) {
            sql += " UNION ALL " + select(matching("id_array_job", groups)) + " UNION ALL "
                    + select(matching("het_job_id", groups));
        }
        read(sql, sink);
    }

    void fetch(Collection<Long> dbIndexes, Consumer<JobWithSteps> sink) throws SQLException {
        if (!dbIndexes.isEmpty()) {
            read(select("j.job_db_inx IN " + list(dbIndexes)), sink);
        }
    }

    /** The next rows that ended no later than {@code latestEnd}. With 0, the next unfinished ones. */
    static Page after(Place place, long latestEnd, int limit) {
        return new Page("""
                FORCE INDEX (rollup2) WHERE (time_end > %1$s AND time_end <= %4$s) \
                OR (time_end = %1$s AND time_eligible > %2$s) \
                OR (time_end = %1$s AND time_eligible = %2$s AND job_db_inx > %3$s) \
                ORDER BY time_end, time_eligible, job_db_inx LIMIT %5$s""".formatted(
                        place.end(),
                        Long.toUnsignedString(place.eligible()),
                        Long.toUnsignedString(place.dbIndex()),
                        latestEnd,
                        limit));
    }

    static Page addedAfter(long dbIndex, int limit) {
        return new Page("WHERE job_db_inx > " + Long.toUnsignedString(dbIndex) + " ORDER BY job_db_inx LIMIT " + limit);
    }

    long lastDbIndex() throws SQLException {
        var last = keys(new Page("ORDER BY job_db_inx DESC LIMIT 1")).get(0);
        return last.isEmpty() ? 0 : last.get(0).place().dbIndex();
    }

    /** Reads the pages in one statement, and so as they were at one moment. */
    List<List<Key>> keys(Page... pages) throws SQLException {
        var keys = new ArrayList<List<Key>>();
        var sql = new StringJoiner(" UNION ALL ");
        for (var page : pages) {
            sql.add("(SELECT " + keys.size() + " AS page, time_end, time_eligible, job_db_inx, id_job, " + VERSION
                    + " FROM " + table("job") + " " + page.selection() + ")");
            keys.add(new ArrayList<>());
        }
        database.query(
                sql.toString(),
                row -> keys.get(row.getInt(1))
                        .add(new Key(
                                Place.parse(row.getString(2) + "/" + row.getString(3) + "/" + row.getString(4)),
                                row.getLong(5),
                                row.getLong(6))));
        return keys;
    }

    private void read(String sql, Consumer<JobWithSteps> sink) throws SQLException {
        NavigableMap<Long, Found> found = new TreeMap<>(Long::compareUnsigned);
        var suspended = new ArrayList<Long>();
        database.query(sql, in -> {
            if (in.getBoolean("was_suspended")) {
                suspended.add(TableRows.dbIndex(in));
            }
            var job = new JobWithSteps(cluster, in.getLong("id_job"), rows.job(in, release));
            boolean startReceived = (in.getLong("flags") & JobFlags.START_RECEIVED) != 0 && !job.isPlaceholder();
            found.put(TableRows.dbIndex(in), new Found(job, startReceived, in.getLong("mod_time")));
        });
        var started = found.entrySet().stream()
                .filter(entry -> orZero(entry.getValue().job().row().getStartTime()) > 0)
                .map(entry -> entry.getKey())
                .toList();
        if (!suspended.isEmpty()) {
            readSuspensions(suspended, found);
        }
        if (!started.isEmpty()) {
            database.query(
                    "SELECT " + rows.stepColumns() + " FROM " + table("step")
                            + " FORCE INDEX (PRIMARY) WHERE job_db_inx IN " + list(started)
                            + " AND deleted + 0 = 0 ORDER BY job_db_inx",
                    in -> {
                        long index = TableRows.dbIndex(in);
                        emit(found.headMap(index, false), sink);
                        var job = found.firstEntry().getValue().job();
                        job.row().getSteps().add(rows.step(in, job));
                    });
        }
        emit(found, sink);
    }

    private void readSuspensions(List<Long> suspended, NavigableMap<Long, Found> found) throws SQLException {
        database.query(
                "SELECT job_db_inx, time_start, time_end FROM " + table("suspend") + " WHERE job_db_inx IN "
                        + list(suspended) + " ORDER BY job_db_inx, time_start",
                in -> {
                    var row = found.ceilingEntry(TableRows.dbIndex(in))
                            .getValue()
                            .job()
                            .row();
                    long end = in.getLong("time_end");
                    row.getSuspensions().add(new Suspension(in.getLong("time_start"), end == 0 ? null : end));
                    row.setSuspendedSeconds(null);
                });
    }

    private void emit(NavigableMap<Long, Found> finished, Consumer<JobWithSteps> sink) {
        while (!finished.isEmpty()) {
            var next = finished.pollFirstEntry().getValue();
            settle(next);
            sink.accept(next.job());
        }
    }

    private void settle(Found found) {
        var row = found.job().row();
        String state = row.getState();
        if (state == null || !found.job().ended()) {
            row.setSettled(true);
            return;
        }
        // After an outage of slurmdbd, the end is written long after it happened, and the rest follows then.
        long end = orZero(row.getEndTime());
        long age = now - (found.modified() - end < DAY ? Math.max(end, found.modified()) : end);
        var open = row.getSteps().stream()
                .filter(step -> step.getEndTime() == null)
                .toList();
        long stepPatience = SettleTime.forSteps(state);
        row.setSettled((found.startReceived() || age >= SettleTime.PATIENT_SECONDS)
                && (open.isEmpty() || stepPatience == 0 || age >= stepPatience));
        if (row.getSettled()) {
            for (var step : open) {
                step.setState(state);
                step.setEndTime(row.getEndTime());
            }
        } else {
            found.job().forgetWhatIsMadeUp();
        }
    }

    private String select(String condition) throws SQLException {
        var present = catalogue.jobColumns(cluster);
        String columns = rows.jobColumns().stream()
                .map(name -> (present.contains(name) ? "j." : "NULL AS ") + Database.quote(name))
                .collect(joining(", "));
        boolean associations = catalogue.has(cluster + "_assoc_table");
        String owner = associations ? "a.user AS assoc_user, a.acct" : "NULL AS assoc_user, NULL";
        String reservation = catalogue.has(cluster + "_resv_table")
                ? "IF(j.id_resv = 0, '', (SELECT resv_name FROM " + table("resv")
                        + " r WHERE r.id_resv = j.id_resv ORDER BY r.time_start DESC LIMIT 1))"
                : "NULL";
        String suspended = catalogue.has(cluster + "_suspend_table")
                ? "(SELECT 1 FROM " + table("suspend") + " s WHERE s.job_db_inx = j.job_db_inx LIMIT 1)"
                : "NULL";
        // "+ 0" keeps the optimizer off the indexes on these columns, which would bound nothing.
        return "SELECT " + columns + ", " + owner + " AS assoc_account, " + reservation + " AS reservation, "
                + suspended + " AS was_suspended FROM "
                + table("job") + " j" + (associations ? " LEFT JOIN " + table("assoc") + " a USING (id_assoc)" : "")
                + " WHERE " + condition + " AND j.deleted + 0 = 0";
    }

    private static String matching(String column, List<Lookup> lookups) {
        String since = lookups.stream()
                .map(lookup -> "WHEN " + lookup.getJobId() + " THEN " + lookup.getSinceTime())
                .collect(joining(" "));
        return "j.%s IN %s AND (j.time_end + 0 = 0 OR j.time_end + 0 >= CASE j.%s %s END)"
                .formatted(column, list(lookups.stream().map(Lookup::getJobId).toList()), column, since);
    }

    private static String list(Collection<Long> numbers) {
        return numbers.stream().map(Long::toUnsignedString).collect(joining(",", "(", ")"));
    }

    private String table(String kind) {
        return Database.quote(cluster + "_" + kind + "_table");
    }
}
