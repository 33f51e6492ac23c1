package weir.connectors.slurm.accounting;

import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.sql.SQLInvalidAuthorizationSpecException;
import java.sql.SQLNonTransientConnectionException;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.sql.Database;
import weir.connectors.runtime.status.Findings;
import weir.connectors.slurm.accounting.JobTable.Place;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.NodeEvent;
import weir.streams.views.accounts.AccountTree;

/** Reads Slurm's database directly, so that slurmdbd is not asked at all. A batch takes two or three statements. */
public final class SqlAccounting implements LiveAccounting, ClusterRecords {
    private static final long CATALOGUE_LIFE_SECONDS = 600;
    private static final long CATALOGUE_LEAST_LIFE_SECONDS = 10;
    private static final int HISTORY_PAGE = 2000;
    private static final String PLACE = "place";

    /** @param release overrides the one that the cluster registered with */
    public record Settings(
            String url,
            @Nullable String user,
            @Nullable String password,
            Duration timeout,
            @Nullable String release,
            boolean submitLines) {
        public Settings(
                String url,
                @Nullable String user,
                @Nullable String password,
                Duration timeout,
                @Nullable String release) {
            this(url, user, password, timeout, release, false);
        }

        @Override
        public String toString() {
            return "the database of " + user;
        }
    }

    /** The host's names for the ids in a row. */
    public interface Owners {
        @Nullable
        String user(long uid);

        @Nullable
        String group(long gid);
    }

    private interface Work<T> {
        T with(DatabaseCatalogue catalogue) throws SQLException, AccountingException;
    }

    private interface TableWork<T> {
        T with(JobTable table) throws SQLException;
    }

    private final Settings settings;
    private final Owners owners;
    private final Clock clock;
    private final Database database;
    private final Map<String, TablePoll> polls = new HashMap<>();
    private @Nullable DatabaseCatalogue catalogue;

    public SqlAccounting(Settings settings, Owners owners, Clock clock) {
        this.settings = settings;
        this.owners = owners;
        this.clock = clock;
        this.database = new Database(settings.url(), settings.user(), settings.password(), settings.timeout());
    }

    @Override
    public List<String> clusters() throws AccountingException {
        return attempt(DatabaseCatalogue::clusters);
    }

    /** The tables that Weir would read for the cluster, and that are missing or not granted. */
    public List<String> missingTables(String cluster) throws AccountingException {
        var tables = List.of(
                cluster + "_job_table",
                cluster + "_step_table",
                cluster + "_suspend_table",
                cluster + "_assoc_table",
                cluster + "_resv_table",
                "tres_table",
                "qos_table",
                "cluster_table");
        return attempt(
                known -> tables.stream().filter(table -> !known.has(table)).toList());
    }

    @Override
    public void lookUp(String cluster, List<Lookup> lookups, Consumer<JobWithSteps> sink) throws AccountingException {
        onTable(cluster, table -> {
            table.lookUp(lookups, sink);
            return true;
        });
    }

    @Override
    public Progress poll(String cluster, Map<String, String> mark, Consumer<JobWithSteps> sink)
            throws AccountingException {
        var poll = polls.computeIfAbsent(cluster, name -> new TablePoll());
        return onTable(cluster, table -> poll.next(table, mark, now(), sink));
    }

    @Override
    public Progress history(String cluster, long since, Map<String, String> mark, Consumer<JobWithSteps> sink)
            throws AccountingException {
        // The unfinished come first, so that one that ends meanwhile is met again.
        var from = Place.parse(mark.getOrDefault(PLACE, Place.before(0).toString()));
        boolean unfinished = from.end() == 0;
        return onTable(cluster, table -> {
            var page = table.keys(JobTable.after(from, unfinished ? 0 : Long.MAX_VALUE, HISTORY_PAGE))
                    .get(0);
            table.fetch(page.stream().map(key -> key.place().dbIndex()).toList(), sink);
            boolean more = page.size() == HISTORY_PAGE;
            var next = page.isEmpty() ? from : page.get(page.size() - 1).place();
            if (unfinished && !more) {
                next = Place.before(Math.max(1, since));
            }
            return new Progress(Map.of(PLACE, next.toString()), Math.max(since, next.end()), !unfinished && !more);
        });
    }

    @Override
    public Map<String, AccountTree> accountTrees() throws AccountingException {
        return attempt(known -> new ClusterTables(database, known, owners).accountTrees());
    }

    @Override
    public List<NodeEvent> nodeEvents(String cluster, long since) throws AccountingException {
        return attempt(known -> new ClusterTables(database, known, owners).nodeEvents(cluster, since));
    }

    @Override
    public long quietSince(String cluster, long time) throws AccountingException {
        return onTable(
                cluster,
                table -> table.keys(JobTable.after(Place.before(1), time, 1))
                                .get(0)
                                .isEmpty()
                        ? 0
                        : time);
    }

    @Override
    public boolean holdsUnfinished(String cluster, long jobId) {
        var poll = polls.get(cluster);
        return poll != null && poll.holdsUnfinished(jobId);
    }

    @Override
    public long calls() {
        return database.statements();
    }

    @Override
    public void close() {
        database.close();
    }

    /** For the next connection. Any thread may call it. */
    public void useLogin(Optional<String> user, Optional<String> password) {
        database.useLogin(user, password);
    }

    private <T> T onTable(String name, TableWork<T> work) throws AccountingException {
        return attempt(cached -> {
            var known = cached.cluster(name).isPresent() ? cached : catalogue(CATALOGUE_LEAST_LIFE_SECONDS);
            if (known.clusters().isEmpty()) {
                throw AccountingException.outage(
                        "the database shows no job table; check its name and the grants", null);
            }
            String cluster = known.cluster(name)
                    .orElseThrow(() -> AccountingException.refusal("the database has no cluster \"" + name + "\", only "
                            + String.join(", ", known.clusters())));
            String release = settings.release() != null ? settings.release() : known.release(cluster);
            var rows = new TableRows(known, owners, settings.submitLines());
            T result = work.with(new JobTable(database, known, rows, cluster, release, now()));
            if (!rows.metUnknownName()) {
                return result;
            }
            var fresh = catalogue(CATALOGUE_LEAST_LIFE_SECONDS);
            if (!fresh.qos().equals(known.qos()) || !fresh.tres().equals(known.tres())) {
                // A second try has a later stamp, so its rows replace those that lack the name.
                polls.clear();
                throw AccountingException.outdated("a QOS or TRES was added");
            }
            return result;
        });
    }

    private <T> T attempt(Work<T> work) throws AccountingException {
        for (boolean wasConnected = catalogue != null; ; wasConnected = false) {
            try {
                return work.with(catalogue(CATALOGUE_LIFE_SECONDS));
            } catch (SQLException e) {
                // An upgrade of Slurm changes the tables.
                catalogue = null;
                database.close();
                // The server drops a connection that has been idle for hours, which is no outage.
                boolean dropped = e instanceof SQLNonTransientConnectionException
                        && !(e.getCause() instanceof SocketTimeoutException);
                if (!wasConnected || !dropped) {
                    String what = e instanceof SQLInvalidAuthorizationSpecException
                            ? "the database refused accounting.user and accounting.password: "
                            : "the database: ";
                    throw AccountingException.outage(what + e.getMessage(), e);
                }
            }
        }
    }

    public void examineLogin(String check, Findings findings) throws AccountingException {
        attempt(known -> {
            database.examineLogin(check, findings);
            return findings;
        });
    }

    private DatabaseCatalogue catalogue(long oldest) throws SQLException {
        var known = catalogue;
        if (known == null || known.clusters().isEmpty() || now() - known.readAt() >= oldest) {
            known = new DatabaseCatalogue(database, now());
            catalogue = known;
        }
        return known;
    }

    private long now() {
        return clock.instant().getEpochSecond();
    }
}
