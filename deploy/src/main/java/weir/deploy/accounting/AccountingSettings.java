package weir.deploy.accounting;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import weir.connectors.log.Rate;
import weir.deploy.config.Config;
import weir.deploy.config.Setting;
import weir.deploy.config.Values;

/** The keys that say how Weir reaches Slurm's accounting. */
public final class AccountingSettings {
    static final String SQL = "sql";
    static final String SACCT = "sacct";
    static final String NONE = "none";

    public static final Setting<Optional<String>> SOURCE = Setting.optionalChoice(
                    "accounting.source", List.of(SQL, SACCT, NONE), "How Weir asks Slurm's accounting.")
            .defaultShownAs("sql with a URL, else sacct if it is on the path");
    public static final Setting<Optional<String>> URL = Setting.optional(
            "accounting.url",
            "JDBC URL",
            AccountingSettings::jdbcUrl,
            "Slurm's database or a replica of it, as `jdbc:mariadb://HOST:3306/slurm_acct_db`.");
    public static final Setting<Optional<String>> USER =
            Setting.optionalText("accounting.user", "The database user, who needs only SELECT.");
    public static final Setting<Optional<String>> PASSWORD =
            Setting.secret("accounting.password", "That user's password.");
    public static final Setting<String> SACCT_PROGRAM =
            Setting.text("accounting.sacct", "sacct", "The sacct program: a path, or a name on the path.");
    public static final Setting<List<String>> CLUSTERS = Setting.list(
                    "accounting.clusters", "The clusters to poll and backfill.")
            .defaultShownAs("all in the database; with sacct, the local one");
    public static final Setting<Optional<String>> VERSION = Setting.optional(
                    "accounting.slurm-version",
                    "release",
                    AccountingSettings::release,
                    "The release whose seff formula for memory applies, such as 24.05.3.")
            .defaultShownAs("what the database or sacct says");
    static final Setting<Optional<Rate>> RATE = Setting.optional(
                    "accounting.rate", "rate", Rate::parse, "The most batches asked of accounting.")
            .defaultShownAs("2/s with sql, 1/s with sacct");
    static final Setting<Integer> BATCH_SIZE =
            Setting.integer("accounting.batch-size", 50, 1, 1000, "The most jobs looked up in one batch.");
    static final Setting<Duration> TIMEOUT = Setting.duration(
                    "accounting.timeout", "1m", "How long one statement or sacct may take.")
            .map(AccountingSettings::atLeastASecond);
    static final Setting<Boolean> POLL =
            Setting.flag("accounting.poll", true, "Look regularly for jobs that no hook reported.");
    static final Setting<Optional<Duration>> POLL_INTERVAL = Setting.optional(
                    "accounting.poll-interval",
                    "duration",
                    text -> atLeastASecond(Values.duration(text)),
                    "The time between two polls.")
            .defaultShownAs("15s with sql, 1m with sacct");

    static final List<Setting<?>> ALL = List.of(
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
            POLL_INTERVAL);

    private AccountingSettings() {}

    /** sql, sacct or none. */
    public static String source(Config config) {
        return config.get(SOURCE).orElseGet(() -> {
            if (config.get(URL).isPresent()) {
                return SQL;
            }
            return config.isSet(SACCT_PROGRAM) || sacctExists(config) ? SACCT : NONE;
        });
    }

    static boolean sacctExists(Config config) {
        String program = config.get(SACCT_PROGRAM);
        if (program.contains("/")) {
            return Files.isExecutable(Path.of(program));
        }
        return Arrays.stream(
                        Objects.requireNonNullElse(System.getenv("PATH"), "").split(File.pathSeparator, -1))
                .anyMatch(directory -> !directory.isEmpty() && Files.isExecutable(Path.of(directory, program)));
    }

    static Rate rate(Config config) {
        return config.get(RATE).orElseGet(() -> Rate.parse(source(config).equals(SQL) ? "2/s" : "1/s"));
    }

    static Duration pollInterval(Config config) {
        return config.get(POLL_INTERVAL)
                .orElseGet(() -> Duration.ofSeconds(source(config).equals(SQL) ? 15 : 60));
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

    private static Duration atLeastASecond(Duration duration) {
        if (duration.toSeconds() < 1) {
            throw new IllegalArgumentException("must be at least 1s");
        }
        return duration;
    }
}
