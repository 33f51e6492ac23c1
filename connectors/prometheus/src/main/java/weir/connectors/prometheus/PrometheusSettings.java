package weir.connectors.prometheus;

import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.config.Values;
import weir.connectors.runtime.http.WebClient;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.tls.PemTls;

/** Where Prometheus is, and how to ask it. */
public record PrometheusSettings(
        Prometheus.Endpoint endpoint, Summarizer.Settings summarizer, Rate rate, Rate liveRate) {
    public static final Setting<Optional<URI>> URL =
            Setting.url("prometheus.url", "The Prometheus that holds the exporters' series. Unset: no job statistics.");
    private static final Setting<Set<ExporterKind>> EXPORTERS = Setting.list(
                    "prometheus.exporters",
                    "auto",
                    "Whose series to use: any of jobstats, dcgm and ceems, or auto for all that it has.")
            .map(PrometheusSettings::exporters);
    private static final Setting<Boolean> GPU_JOBID_LABEL = Setting.flag(
            "prometheus.gpu-jobid-label",
            true,
            "False for the older GPU exporter, which names the job in nvidia_gpu_jobId and not in a label.");
    private static final Setting<Duration> SAMPLING_PERIOD = Setting.atLeastASecond(
            "prometheus.sampling-period",
            "30s",
            "The exporters' scrape interval. A run shorter than two is JS1:Short.");
    private static final Setting<Duration> STEP = Setting.atLeastASecond(
            "prometheus.step", "15s", "The step of subqueries. jobstats uses the server's evaluation_interval.");
    private static final Setting<Duration> DELAY = Setting.duration(
            "prometheus.delay",
            "0s",
            "How long after a run's end to wait before asking. VictoriaMetrics hides its last 30s.");
    private static final Setting<Integer> BATCH_SIZE =
            Setting.integer("prometheus.batch-size", 10, 1, 500, "The most runs in one request.");
    private static final Setting<Boolean> PER_JOB_QUERIES = Setting.flag(
            "prometheus.per-job-queries", false, "Never batch, for a server that gets the @ modifier wrong.");
    private static final Setting<Rate> RATE =
            Setting.rate("prometheus.rate", "100/s", "The most requests to Prometheus. One is in flight at a time.");
    private static final Setting<Rate> LIVE_RATE = Setting.rate(
            "prometheus.live-rate",
            "2/s",
            "The most requests for reports on running jobs and for charts, on top of `prometheus.rate`.");
    private static final Setting<Duration> TIMEOUT =
            Setting.atLeastASecond("prometheus.timeout", "30s", "How long one request may take.");
    private static final Setting<Optional<String>> TOKEN = Setting.secret("prometheus.bearer-token", "A bearer token.");
    private static final Setting<Optional<String>> USER =
            Setting.optionalText("prometheus.user", "The user for basic authentication.");
    private static final Setting<Optional<String>> PASSWORD =
            Setting.secret("prometheus.password", "That user's password.");
    private static final Setting<Map<String, String>> HEADERS =
            Setting.properties("prometheus.headers", "More HTTP headers, such as X-Scope-OrgID.");
    private static final Setting<Optional<Path>> CA_FILE =
            Setting.path("prometheus.tls.ca-file", "PEM certificates to trust in place of Java's.");
    private static final Setting<Optional<Path>> CERT_FILE =
            Setting.path("prometheus.tls.cert-file", "A PEM client certificate.");
    private static final Setting<Optional<Path>> KEY_FILE =
            Setting.path("prometheus.tls.key-file", "Its key, as unencrypted PKCS #8 PEM.");

    public static final List<Setting<?>> ALL = List.of(
            URL,
            EXPORTERS,
            GPU_JOBID_LABEL,
            SAMPLING_PERIOD,
            STEP,
            DELAY,
            BATCH_SIZE,
            PER_JOB_QUERIES,
            RATE,
            LIVE_RATE,
            TIMEOUT,
            TOKEN,
            USER,
            PASSWORD,
            HEADERS,
            CA_FILE,
            CERT_FILE,
            KEY_FILE);

    public PrometheusSettings {
        if (endpoint.url().getUserInfo() != null) {
            throw new ConfigException(URL, "give the user and password as prometheus.user and prometheus.password");
        }
    }

    /** Empty if the site has no Prometheus. */
    public static Optional<PrometheusSettings> read(Config config) {
        var summarizer = new Summarizer.Settings(
                new PromQl(config.get(STEP), config.get(GPU_JOBID_LABEL)),
                config.get(SAMPLING_PERIOD),
                config.get(BATCH_SIZE),
                config.get(PER_JOB_QUERIES),
                config.get(TIMEOUT),
                config.get(DELAY),
                config.get(EXPORTERS));
        return config.get(URL)
                .map(url -> new PrometheusSettings(
                        new Prometheus.Endpoint(url, headers(config), tls(config)),
                        summarizer,
                        config.get(RATE),
                        config.get(LIVE_RATE)));
    }

    private static Set<ExporterKind> exporters(List<String> names) {
        var exporters = EnumSet.noneOf(ExporterKind.class);
        for (String name : names) {
            String word = Values.choice(name, List.of("auto", "jobstats", "dcgm", "ceems"));
            Stream.of(ExporterKind.values())
                    .filter(exporter -> word.equals("auto") || word.equals(exporter.toString()))
                    .forEach(exporters::add);
        }
        if (exporters.isEmpty()) {
            throw new IllegalArgumentException("it names no exporter; write auto, or any of jobstats, dcgm and ceems");
        }
        return Collections.unmodifiableSet(exporters);
    }

    private static Map<String, String> headers(Config config) {
        if (config.get(TOKEN).isPresent() && config.get(USER).isPresent()) {
            throw new ConfigException(TOKEN, "give either this or prometheus.user, not both");
        }
        if (config.get(PASSWORD).isPresent() && config.get(USER).isEmpty()) {
            throw new ConfigException(PASSWORD, "it needs prometheus.user");
        }
        var headers = new TreeMap<>(config.get(HEADERS));
        config.get(TOKEN).ifPresent(token -> headers.put("Authorization", "Bearer " + token));
        config.get(USER)
                .ifPresent(user -> headers.put(
                        "Authorization",
                        WebClient.basic(user, config.get(PASSWORD).orElse(""))));
        headers.forEach((name, value) -> {
            try {
                HttpRequest.newBuilder().header(name, value);
            } catch (IllegalArgumentException e) {
                // Java's message would show the value, which may be a secret.
                throw new ConfigException(
                        config.get(HEADERS).containsKey(name) ? HEADERS : TOKEN,
                        "this cannot be sent as the HTTP header " + name);
            }
        });
        return headers;
    }

    private static @Nullable SSLContext tls(Config config) {
        if (config.get(CERT_FILE).isPresent() != config.get(KEY_FILE).isPresent()) {
            throw new ConfigException(CERT_FILE, "give both this and prometheus.tls.key-file, or neither");
        }
        if (config.get(CA_FILE).isEmpty() && config.get(CERT_FILE).isEmpty()) {
            return null;
        }
        try {
            return PemTls.context(
                    config.get(CA_FILE).orElse(null),
                    config.get(CERT_FILE).orElse(null),
                    config.get(KEY_FILE).orElse(null));
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            throw new ConfigException("prometheus.tls: " + Causes.of(e));
        }
    }
}
