package weir.connectors.sinks.influx;

import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.config.Setting;

/** The keys under {@code influx}. */
public record InfluxSettings(
        URI url,
        List<String> checks,
        Map<String, String> tags,
        boolean clusterTag,
        boolean dashboardSeries,
        Duration schedulerStep,
        Duration detailStep,
        Duration timeout,
        InfluxTarget target) {
    private static final List<String> ALL_CHECKS = List.of("scheduler", "detail", "efficiency", "accounting");

    private static final Setting<Optional<URI>> URL = Setting.url(
            "influx.url", "InfluxDB, or Telegraf's listener, to which Slurm TIG's measurements are written.");
    private static final Setting<Optional<String>> DATABASE =
            Setting.optionalText("influx.database", "The database, for the 1.x API. It is created if it is missing.");
    private static final Setting<Optional<String>> RETENTION_POLICY =
            Setting.optionalText("influx.retention-policy", "For the 1.x API, if not the database's default.");
    private static final Setting<Optional<String>> USER = Setting.optionalText("influx.user", "For the 1.x API.");
    private static final Setting<Optional<String>> PASSWORD =
            Setting.secret("influx.password", "That user's password.");
    private static final Setting<Optional<String>> BUCKET =
            Setting.optionalText("influx.bucket", "The bucket, for the 2.x API, in place of a database.");
    private static final Setting<Optional<String>> ORG =
            Setting.optionalText("influx.org", "The bucket's organization.");
    private static final Setting<Optional<String>> TOKEN =
            Setting.secret("influx.token", "An API token that may write.");
    private static final Setting<List<String>> CHECKS = Setting.list(
                    "influx.checks", String.join(",", ALL_CHECKS), "Which of TIG's four checks to write.")
            .map(InfluxSettings::knownChecks);
    private static final Setting<Map<String, String>> TAGS =
            Setting.properties("influx.tags", "Tags for every point, such as the `host` that Telegraf used to add.");
    private static final Setting<Boolean> CLUSTER_TAG =
            Setting.flag("influx.cluster-tag", false, "Tag every point with `cluster`. Set it if Weir serves several.");
    private static final Setting<Boolean> DASHBOARD_SERIES = Setting.flag(
            "influx.dashboard-series", true, "Also write the older series that TIG's own dashboards read.");
    private static final Setting<Duration> SCHEDULER_STEP =
            Setting.duration("influx.scheduler-step", "1m", "The scheduler check keeps one poll for each such step.");
    private static final Setting<Duration> DETAIL_STEP =
            Setting.duration("influx.detail-step", "5m", "The detail check keeps one poll for each such step.");
    private static final Setting<Duration> TIMEOUT =
            Setting.aboveZero("influx.timeout", "30s", "How long one write may take.");

    public static final List<Setting<?>> ALL = List.of(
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

    /** Empty if no URL is set. */
    public static Optional<InfluxSettings> read(Config config) {
        return config.get(URL)
                .map(url -> new InfluxSettings(
                        url,
                        config.get(CHECKS),
                        config.get(TAGS),
                        config.get(CLUSTER_TAG),
                        config.get(DASHBOARD_SERIES),
                        config.get(SCHEDULER_STEP),
                        config.get(DETAIL_STEP),
                        config.get(TIMEOUT),
                        withCredentials(api(url, config), config)));
    }

    private static InfluxTarget api(URI url, Config config) {
        if (config.get(DATABASE).isPresent() == config.get(BUCKET).isPresent()) {
            throw new ConfigException(URL, "needs either influx.database (1.x) or influx.bucket (2.x), and not both");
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
