package weir.connectors.slurm.accounting.worker;

import java.net.URL;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.config.Values;
import weir.connectors.runtime.host.ChildProcess;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.slurm.SlurmPrograms;
import weir.connectors.slurm.accounting.ClusterRecords;
import weir.connectors.slurm.accounting.LiveAccounting;
import weir.connectors.slurm.accounting.SacctAccounting;
import weir.connectors.slurm.accounting.SacctmgrRecords;
import weir.connectors.slurm.accounting.SqlAccounting;

/**
 * The keys that say how Weir reaches Slurm's accounting.
 *
 * @param dependsOnPath sacct is looked for on PATH, and no key has chosen another source
 * @param sacctmgr present if the site has named it
 */
public record AccountingSettings(
        String source,
        Optional<String> url,
        Optional<String> user,
        Optional<String> password,
        String sacctProgram,
        List<String> clusters,
        Optional<String> version,
        Rate rate,
        int batchSize,
        Duration timeout,
        boolean poll,
        Duration pollInterval,
        boolean dependsOnPath,
        Optional<String> sacctmgr,
        Duration treeInterval,
        boolean submitLines) {
    private static final String SQL = "sql";
    private static final String SACCT = "sacct";
    private static final String NONE = "none";

    private static final Setting<Optional<String>> SOURCE = Setting.optionalChoice(
                    "accounting.source", List.of(SQL, SACCT, NONE), "How Weir asks Slurm's accounting.")
            .defaultShownAs("sql with a URL, else sacct if it is found or the roles are split");
    public static final Setting<Optional<String>> URL = Setting.optional(
            "accounting.url",
            "JDBC URL",
            AccountingSettings::jdbcUrl,
            "Slurm's database or a replica of it, as `jdbc:mariadb://HOST:3306/slurm_acct_db`.");
    public static final Setting<Optional<String>> USER =
            Setting.optionalText("accounting.user", "The database user, who needs only SELECT.");
    public static final Setting<Optional<String>> PASSWORD =
            Setting.secret("accounting.password", "That user's password.");
    private static final Setting<String> SACCT_PROGRAM =
            Setting.text("accounting.sacct", "sacct", "The sacct program: a path, or a name on the path.");
    private static final Setting<List<String>> CLUSTERS = Setting.list(
                    "accounting.clusters", "The clusters to poll and backfill.")
            .defaultShownAs("all in the database; with sacct, the local one");
    private static final Setting<Optional<String>> VERSION = Setting.optional(
                    "accounting.slurm-version",
                    "release",
                    AccountingSettings::release,
                    "The release whose seff formula for memory applies, such as 24.05.3.")
            .defaultShownAs("what the database or sacct says");
    private static final Setting<Optional<Rate>> RATE = Setting.optional(
                    "accounting.rate", "rate", Rate::parse, "The most batches asked of accounting.")
            .defaultShownAs("2/s with sql, 1/s with sacct");
    private static final Setting<Integer> BATCH_SIZE =
            Setting.integer("accounting.batch-size", 50, 1, 1000, "The most jobs looked up in one batch.");
    private static final Setting<Duration> TIMEOUT =
            Setting.atLeastASecond("accounting.timeout", "1m", "How long one statement, sacct or sacctmgr may take.");
    private static final Setting<Boolean> POLL = Setting.flag(
            "accounting.poll",
            true,
            "Look regularly for jobs that no hook reported. If false, the account tree and the nodes' events are read only with `accounting.sacctmgr`.");
    private static final Setting<Optional<Duration>> POLL_INTERVAL = Setting.optional(
                    "accounting.poll-interval", "duration", Values::atLeastASecond, "The time between two polls.")
            .defaultShownAs("15s with sql, 1m with sacct");

    private static final Setting<Optional<String>> SACCTMGR = Setting.optionalText(
                    "accounting.sacctmgr",
                    "The sacctmgr program, for the account tree and the nodes' events. If it is set, they are read with it whatever the source is.")
            .defaultShownAs("with sacct as the source, the one beside it");
    private static final Setting<Optional<Duration>> TREE_INTERVAL = Setting.optional(
                    "accounting.tree-interval",
                    "duration",
                    Values::atLeastASecond,
                    "The time between two readings of the account tree, the coordinators and the nodes' events.")
            .defaultShownAs("1m with sql, else 5m");

    private static final Setting<Boolean> SUBMIT_LINES = Setting.flag(
            "accounting.submit-lines",
            false,
            "Store the command lines of jobs and steps, for the column SubmitLine. They can hold secrets.");

    public static final List<Setting<?>> ALL = List.of(
            SOURCE,
            URL,
            USER,
            PASSWORD,
            SACCT_PROGRAM,
            CLUSTERS,
            VERSION,
            RATE,
            BATCH_SIZE,
            TIMEOUT,
            POLL,
            POLL_INTERVAL,
            SACCTMGR,
            TREE_INTERVAL,
            SUBMIT_LINES);

    public AccountingSettings {
        if (source.equals(SQL) && url.isEmpty()) {
            throw new ConfigException(URL, "is needed when accounting.source is sql");
        }
    }

    /** @param split the processor and the workers run apart, and must agree though their hosts differ */
    public static AccountingSettings read(Config config, boolean split) {
        String sacct = SlurmPrograms.program(config, SACCT_PROGRAM);
        boolean hasSacct = split || config.isSet(SACCT_PROGRAM) || sacct.contains("/") || ChildProcess.exists(sacct);
        String wanted = config.get(SOURCE).orElse(config.get(URL).isPresent() ? SQL : SACCT);
        String source = wanted.equals(SACCT) && !hasSacct && config.get(SOURCE).isEmpty() ? NONE : wanted;
        return new AccountingSettings(
                source,
                config.get(URL),
                config.get(USER),
                config.get(PASSWORD),
                sacct,
                config.get(CLUSTERS),
                config.get(VERSION),
                config.get(RATE).orElse(Rate.perSecond(source.equals(SQL) ? 2 : 1)),
                config.get(BATCH_SIZE),
                config.get(TIMEOUT),
                config.get(POLL),
                config.get(POLL_INTERVAL).orElse(Duration.ofSeconds(source.equals(SQL) ? 15 : 60)),
                wanted.equals(SACCT) && !sacct.contains("/"),
                config.get(SACCTMGR),
                config.get(TREE_INTERVAL).orElse(Duration.ofMinutes(source.equals(SQL) ? 1 : 5)),
                config.get(SUBMIT_LINES));
    }

    /** Whether anything answers a lookup. */
    public boolean isEnabled() {
        return !source.equals(NONE);
    }

    public boolean asksSacct() {
        return source.equals(SACCT);
    }

    /** How long, during a burst, a batch that is not full waits. Each sacct costs slurmdbd a connection. */
    public Duration linger() {
        return Duration.ofSeconds(source.equals(SACCT) ? 8 : 1);
    }

    public LiveAccounting open(Clock clock) {
        if (source.equals(SACCT)) {
            return new SacctAccounting(
                    new SacctAccounting.Settings(sacctProgram, timeout, version.orElse(null), submitLines), clock);
        }
        var settings = new SqlAccounting.Settings(
                url.orElseThrow(),
                user.orElse(null),
                password.orElse(null),
                timeout,
                version.orElse(null),
                submitLines);
        return new SqlAccounting(settings, new HostOwners(clock), clock);
    }

    /** Whether the account tree and the nodes' events are read. */
    public boolean readsRecords() {
        return sacctmgr.isPresent() || (isEnabled() && poll);
    }

    /** @param opened the source of jobs, whose connection is shared */
    public ClusterRecords records(Optional<LiveAccounting> opened) {
        if (sacctmgr.isEmpty() && opened.isPresent() && opened.get() instanceof ClusterRecords database) {
            return database;
        }
        return new SacctmgrRecords(
                sacctmgr.orElse(Path.of(sacctProgram).resolveSibling("sacctmgr").toString()), timeout);
    }

    /** The one driver serves MySQL too, under its own scheme. */
    private static String jdbcUrl(String text) {
        String url = text.replaceFirst("^jdbc:mysql:", "jdbc:mariadb:");
        if (!url.matches("jdbc:mariadb:(\\w+:)?//[^/]*/[^/?]+(\\?.*)?")) {
            throw new IllegalArgumentException("write it like jdbc:mariadb://HOST:3306/slurm_acct_db");
        }
        return url;
    }

    private static String release(String text) {
        if (!text.matches("\\d\\d\\.\\d\\d(\\.\\d{1,2})?")) {
            throw new IllegalArgumentException("\"" + text + "\" is not a Slurm release; write it like 24.05.3");
        }
        return text;
    }
}
