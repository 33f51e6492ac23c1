package weir.deploy.stats;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import weir.connectors.log.Rate;
import weir.connectors.log.Throttle;
import weir.connectors.sql.Database;
import weir.connectors.writeback.CommentPolicy;
import weir.connectors.writeback.Destination;
import weir.connectors.writeback.JobstatsTables;
import weir.connectors.writeback.SacctmgrComments;
import weir.connectors.writeback.SqlComments;
import weir.deploy.config.Config;
import weir.deploy.config.Setting;

/** Where summaries are stored for jobstats' readers. */
final class WriteBackSettings {
    static final Setting<Boolean> ADMIN_COMMENT =
            Setting.flag("writeback.admin-comment", false, "Store each run's jobstats summary in its AdminComment.");
    static final Setting<Boolean> OVERWRITE =
            Setting.flag("writeback.overwrite", false, "Also replace an AdminComment that does not begin with JS1:.");
    static final Setting<Optional<String>> URL = jdbcUrl(
                    "writeback.url", "slurmdbd's database. Without a URL, comments are written through sacctmgr.")
            .defaultShownAs("accounting.url");
    static final Setting<Optional<String>> USER = Setting.optionalText(
                    "writeback.user", "A database user who may read the job table and update its admin_comment.")
            .defaultShownAs("accounting.user");
    static final Setting<Optional<String>> PASSWORD = Setting.secret("writeback.password", "That user's password.");
    static final Setting<String> SACCT = Setting.text("writeback.sacct", "sacct", "The program, if there is no URL.");
    static final Setting<String> SACCTMGR = Setting.text(
            "writeback.sacctmgr", "sacctmgr", "The program, if there is no URL. It must be 23.02 or later.");
    static final Setting<Rate> RATE =
            Setting.rate("writeback.rate", "5/s", "The most SQL batches, or sacct and sacctmgr calls.");
    static final Setting<Optional<String>> TABLES_URL =
            jdbcUrl("writeback.tables.url", "The database of jobstats' external tables. Unset: they are not filled.");
    static final Setting<Optional<String>> TABLES_USER =
            Setting.optionalText("writeback.tables.user", "The user for that database.");
    static final Setting<Optional<String>> TABLES_PASSWORD =
            Setting.secret("writeback.tables.password", "That user's password.");

    static final List<Setting<?>> ALL = List.of(
            ADMIN_COMMENT,
            OVERWRITE,
            URL,
            USER,
            PASSWORD,
            SACCT,
            SACCTMGR,
            RATE,
            TABLES_URL,
            TABLES_USER,
            TABLES_PASSWORD);

    private WriteBackSettings() {}

    static List<Destination> destinations(Config config, Throttle throttle) {
        var destinations = new ArrayList<Destination>();
        if (config.get(ADMIN_COMMENT)) {
            var policy = new CommentPolicy(config.get(OVERWRITE));
            destinations.add(accounting(config)
                    .<Destination>map(database -> new SqlComments(database, policy))
                    .orElseGet(() -> new SacctmgrComments(config.get(SACCT), config.get(SACCTMGR), policy, throttle)));
        }
        tables(config).ifPresent(destinations::add);
        return destinations;
    }

    static Optional<JobstatsTables> tables(Config config) {
        return config.get(TABLES_URL)
                .map(url -> new JobstatsTables(new Database(
                        url,
                        config.get(TABLES_USER).orElse(null),
                        config.get(TABLES_PASSWORD).orElse(null))));
    }

    private static Optional<Database> accounting(Config config) {
        Optional<String> user = config.get(USER).or(() -> config.given("accounting.user"));
        // Accounting's password belongs to accounting's user.
        Optional<String> password = config.get(USER).isPresent()
                ? config.get(PASSWORD)
                : config.get(PASSWORD).or(() -> config.given("accounting.password"));
        return config.get(URL)
                .or(() -> config.given("accounting.url"))
                .map(url -> new Database(url, user.orElse(null), password.orElse(null)));
    }

    private static Setting<Optional<String>> jdbcUrl(String key, String help) {
        return Setting.optional(
                key,
                "JDBC URL",
                url -> {
                    if (!url.startsWith("jdbc:mariadb:") && !url.startsWith("jdbc:mysql:")) {
                        throw new IllegalArgumentException("write it like jdbc:mariadb://HOST/DATABASE");
                    }
                    return url;
                },
                help);
    }
}
