package weir.deploy.influx;

import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weir.connectors.influx.InfluxClient;
import weir.connectors.influx.InfluxTarget;
import weir.deploy.config.Config;
import weir.deploy.config.ConfigException;
import weir.deploy.config.Setting;

/** The keys under {@code influx}. */
final class InfluxSettings {
    private static final List<String> ALL_CHECKS = List.of("scheduler", "detail", "efficiency", "accounting");

    static final Setting<Optional<URI>> URL = Setting.url(
            "influx.url", "InfluxDB, or Telegraf's listener, to which Slurm TIG's measurements are written.");
    static final Setting<Optional<String>> DATABASE =
            Setting.optionalText("influx.database", "The database, for the 1.x API. It is created if it is missing.");
    static final Setting<Optional<String>> RETENTION_POLICY =
            Setting.optionalText("influx.retention-policy", "For the 1.x API, if not the database's default.");
    static final Setting<Optional<String>> USER = Setting.optionalText("influx.user", "For the 1.x API.");
    static final Setting<Optional<String>> PASSWORD = Setting.secret("influx.password", "That user's password.");
    static final Setting<Optional<String>> BUCKET =
            Setting.optionalText("influx.bucket", "The bucket, for the 2.x API, in place of a database.");
    static final Setting<Optional<String>> ORG = Setting.optionalText("influx.org", "The bucket's organization.");
    static final Setting<Optional<String>> TOKEN = Setting.secret("influx.token", "An API token that may write.");
    static final Setting<List<String>> CHECKS = Setting.list(
                    "influx.checks", String.join(",", ALL_CHECKS), "Which of TIG's four checks to write.")
            .map(InfluxSettings::knownChecks);
    static final Setting<Map<String, String>> TAGS =
            Setting.properties("influx.tags", "Tags for every point, such as the `host` that Telegraf used to add.");
    static final Setting<Boolean> CLUSTER_TAG =
            Setting.flag("influx.cluster-tag", false, "Tag every point with `cluster`. Set it if Weir serves several.");
    static final Setting<Boolean> DASHBOARD_SERIES = Setting.flag(
            "influx.dashboard-series", true, "Also write the older series that TIG's own dashboards read.");
    static final Setting<Duration> SCHEDULER_STEP =
            Setting.duration("influx.scheduler-step", "1m", "The scheduler check keeps one poll for each such step.");
    static final Setting<Duration> DETAIL_STEP =
            Setting.duration("influx.detail-step", "5m", "The detail check keeps one poll for each such step.");
    static final Setting<Duration> TIMEOUT = Setting.duration("influx.timeout", "30s", "How long one write may take.");

    static final List<Setting<?>> ALL = List.of(
            URL,
            DATABASE,
            RETENTION_POLICY,
            USER,
            PASSWORD,
            BUCKET,
            ORG,
            TOKEN,
            CHECKS,
            TAGS,
            CLUSTER_TAG,
            DASHBOARD_SERIES,
            SCHEDULER_STEP,
            DETAIL_STEP,
            TIMEOUT);

    private InfluxSettings() {}

    static Optional<InfluxClient> client(Config config) {
        return target(config).map(target -> new InfluxClient(target, config.get(TIMEOUT)));
    }

    /** Empty if no URL is set. */
    static Optional<InfluxTarget> target(Config config) {
        return config.get(URL).map(url -> withCredentials(api(url, config), config));
    }

    private static InfluxTarget api(URI url, Config config) {
        if (config.get(DATABASE).isPresent() == config.get(BUCKET).isPresent()) {
            throw new ConfigException(URL, "needs either influx.database (1.x) or influx.bucket (2.x), and not both");
        }
        if (config.get(TIMEOUT).isZero()) {
            throw new ConfigException(TIMEOUT, "must be above zero");
        }
        return config.get(BUCKET).isPresent()
                ? InfluxTarget.version2(
                        url, config.get(ORG).orElse(""), config.get(BUCKET).get())
                : InfluxTarget.version1(url, config.get(DATABASE).orElseThrow(), config.get(RETENTION_POLICY));
    }

    private static InfluxTarget withCredentials(InfluxTarget target, Config config) {
        return config.get(TOKEN)
                .map(target::withToken)
                .or(() -> config.get(USER)
                        .map(user ->
                                target.withPassword(user, config.get(PASSWORD).orElse(""))))
                .orElse(target);
    }

    private static List<String> knownChecks(List<String> checks) {
        for (String check : checks) {
            if (!ALL_CHECKS.contains(check)) {
                throw new IllegalArgumentException(
                        "\"" + check + "\" is no check; choose from " + String.join(", ", ALL_CHECKS));
            }
        }
        return checks;
    }
}
