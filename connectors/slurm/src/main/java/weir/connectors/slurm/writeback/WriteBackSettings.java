package weir.connectors.slurm.writeback;

import java.net.URL;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.runtime.sql.Database;
import weir.connectors.slurm.SlurmPrograms;
import weir.connectors.slurm.accounting.worker.AccountingSettings;

/** Where summaries are stored for jobstats' readers. */
public record WriteBackSettings(
        boolean adminComment,
        boolean overwrite,
        Optional<String> url,
        Optional<String> user,
        Optional<String> password,
        String sacct,
        String sacctmgr,
        Rate rate,
        Optional<String> tablesUrl,
        Optional<String> tablesUser,
        Optional<String> tablesPassword) {
    private static final Setting<Boolean> ADMIN_COMMENT =
            Setting.flag("writeback.admin-comment", false, "Store each run's jobstats summary in its AdminComment.");
    private static final Setting<Boolean> OVERWRITE =
            Setting.flag("writeback.overwrite", false, "Also replace an AdminComment that does not begin with JS1:.");
    private static final Setting<Optional<String>> URL = jdbcUrl(
                    "writeback.url", "slurmdbd's database. Without a URL, comments are written through sacctmgr.")
            .defaultShownAs("accounting.url");
    private static final Setting<Optional<String>> USER = Setting.optionalText(
                    "writeback.user", "A database user who may read the job table and update its admin_comment.")
            .defaultShownAs("accounting.user");
    private static final Setting<Optional<String>> PASSWORD = Setting.secret(
            "writeback.password",
            "That user's password. Unless `writeback.user` is set, the default is `accounting.password`.");
    private static final Setting<String> SACCT =
            Setting.text("writeback.sacct", "sacct", "The program, if there is no URL.");
    private static final Setting<String> SACCTMGR = Setting.text(
            "writeback.sacctmgr", "sacctmgr", "The program, if there is no URL. It must be 23.02 or later.");
    private static final Setting<Rate> RATE =
            Setting.rate("writeback.rate", "5/s", "The most SQL batches, or sacct and sacctmgr calls.");
    private static final Setting<Optional<String>> TABLES_URL =
            jdbcUrl("writeback.tables.url", "The database of jobstats' external tables. Unset: they are not filled.");
    private static final Setting<Optional<String>> TABLES_USER =
            Setting.optionalText("writeback.tables.user", "The user for that database.");
    private static final Setting<Optional<String>> TABLES_PASSWORD =
            Setting.secret("writeback.tables.password", "That user's password.");

    public static final List<Setting<?>> ALL = List.of(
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

    public static WriteBackSettings read(Config config) {
        // Accounting's password belongs to accounting's user.
        Optional<String> inherited =
                config.get(USER).isPresent() ? Optional.empty() : config.get(AccountingSettings.PASSWORD);
        return new WriteBackSettings(
                config.get(ADMIN_COMMENT),
                config.get(OVERWRITE),
                config.get(URL).or(() -> config.get(AccountingSettings.URL)),
                config.get(USER).or(() -> config.get(AccountingSettings.USER)),
                config.get(PASSWORD).or(() -> inherited),
                SlurmPrograms.program(config, SACCT),
                SlurmPrograms.program(config, SACCTMGR),
                config.get(RATE),
                config.get(TABLES_URL),
                config.get(TABLES_USER),
                config.get(TABLES_PASSWORD));
    }

    public boolean isEnabled() {
        return adminComment || tablesUrl.isPresent();
    }

    /** The names of the {@link #destinations}, for a process that does not write to them. */
    public List<String> destinationNames() {
        // None of them connects until it is used.
        return destinations(new Throttle(rate, Clock.systemUTC())).stream()
                .map(Destination::name)
                .toList();
    }

    public List<Destination> destinations(Throttle throttle) {
        var destinations = new ArrayList<Destination>();
        if (adminComment) {
            var policy = new CommentPolicy(overwrite);
            destinations.add(
                    url.isPresent()
                            ? new SqlComments(new Database(url.get(), user.orElse(null), password.orElse(null)), policy)
                            : new SacctmgrComments(sacct, sacctmgr, policy, throttle));
        }
        tables().ifPresent(destinations::add);
        return destinations;
    }

    /** With a connection of their own, for the caller to close. */
    public Optional<JobstatsTables> tables() {
        return tablesUrl.map(address ->
                new JobstatsTables(new Database(address, tablesUser.orElse(null), tablesPassword.orElse(null))));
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
