package weir.deploy.stats;

import io.prometheus.metrics.core.metrics.CounterWithCallback;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.log.Throttle;
import weir.connectors.stats.LiveSummaries;
import weir.connectors.stats.PromQl;
import weir.connectors.stats.Prometheus;
import weir.connectors.stats.StatsWorker;
import weir.connectors.stats.Summarizer;
import weir.connectors.writeback.WriteBackWorker;
import weir.deploy.config.Config;
import weir.deploy.config.ConfigException;
import weir.deploy.config.Secrets;
import weir.deploy.config.Setting;
import weir.deploy.http.ApiException;
import weir.deploy.service.Feature;
import weir.deploy.service.Findings;
import weir.deploy.service.Role;
import weir.deploy.service.Service;

/** jobstats' work: summaries from Prometheus, stored where its readers look for them. */
public final class StatsFeature implements Feature {

    public static boolean enabled(Config config) {
        return config.get(PrometheusSettings.URL).isPresent();
    }

    public static boolean writesBack(Config config) {
        return config.get(WriteBackSettings.ADMIN_COMMENT)
                || config.get(WriteBackSettings.TABLES_URL).isPresent();
    }

    @Override
    public List<Setting<?>> settings() {
        return Stream.concat(PrometheusSettings.ALL.stream(), WriteBackSettings.ALL.stream())
                .toList();
    }

    @Override
    public void validate(Config config) {
        if (PrometheusSettings.endpoint(config).isEmpty() && writesBack(config)) {
            throw new ConfigException(PrometheusSettings.URL, "write-back is on, and needs this to have any summaries");
        }
    }

    @Override
    public void start(Service service) {
        Config config = service.config();
        Prometheus.Endpoint endpoint = PrometheusSettings.endpoint(config).orElse(null);
        if (service.has(Role.API)) {
            service.http().describe(StatsFeature.class, "openapi.yaml");
            service.http()
                    .adminGet(
                            "/api/v1/stats/comparison",
                            request -> service.find(Comparison.class)
                                    .orElseThrow(() -> ApiException.unavailable(
                                            "the service has no prometheus.url to compare with"))
                                    .answer(request));
        }
        if (endpoint == null || !(service.has(Role.API) || service.has(Role.WORKERS))) {
            return;
        }
        Throttle throttle = service.throttle("prometheus", config.get(PrometheusSettings.RATE));
        var prometheus = new Prometheus(endpoint, throttle::observe);
        var summarizer = new Summarizer(prometheus, PrometheusSettings.summarizer(config));
        CounterWithCallback.builder()
                .name("weir_prometheus_requests_total")
                .help("Requests to the Prometheus that holds job statistics.")
                .labelNames("outcome")
                .callback(counter -> {
                    counter.call((double) prometheus.answered(), "answered");
                    counter.call((double) prometheus.failed(), "failed");
                })
                .register(service.metrics());
        if (service.has(Role.API)) {
            Throttle live = service.throttle("prometheus-live", config.get(PrometheusSettings.LIVE_RATE));
            service.provide(LiveSummaries.class, new LiveSummaries(summarizer, live, service.clock()));
            service.provide(Prometheus.class, prometheus);
            service.provide(PromQl.class, summarizer.settings().promQl());
            service.provide(Comparison.class, new Comparison(service, summarizer, throttle));
        }
        if (service.has(Role.WORKERS)) {
            startEnrichment(service, new StatsWorker(service.log(), summarizer, throttle, service.clock()));
        }
        if (service.has(Role.WORKERS) && writesBack(config)) {
            startWriteBack(service);
        }
    }

    @Override
    public void doctor(Config config, Findings findings) {
        new StatsDoctor(config, findings).examine();
    }

    private static void startEnrichment(Service service, StatsWorker worker) {
        service.worker("stats", worker::run);
        service.status()
                .add(
                        "statistics",
                        () -> describe(Map.of("summaries", worker.summaries()), worker.putOff(), worker.trouble()));
        CounterWithCallback.builder()
                .name("weir_stats_summaries_total")
                .help("jobstats summaries worked out.")
                .callback(counter -> counter.call((double) worker.summaries()))
                .register(service.metrics());
        GaugeWithCallback.builder()
                .name("weir_stats_runs_put_off")
                .help("Runs whose own queries failed, and that wait for another try.")
                .callback(gauge -> gauge.call(worker.putOff()))
                .register(service.metrics());
    }

    private static void startWriteBack(Service service) {
        Throttle throttle = service.throttle("writeback", service.config().get(WriteBackSettings.RATE));
        var workers = new TreeMap<String, WriteBackWorker>();
        for (var destination : WriteBackSettings.destinations(service.config(), throttle)) {
            var worker = new WriteBackWorker(service.log(), destination, throttle, service.clock(), service.shadow());
            String name = "writeback-" + destination.name();
            workers.put(destination.name(), worker);
            service.worker(name, worker::run);
            service.status().add(name, () -> describe(worker.receipts(), worker.putOff(), worker.trouble()));
        }
        CounterWithCallback.builder()
                .name("weir_writebacks_total")
                .help("Receipts of write-backs.")
                .labelNames("destination", "outcome")
                .callback(counter -> workers.forEach((destination, worker) -> worker.receipts()
                        .forEach((outcome, count) -> counter.call(count.doubleValue(), destination, outcome))))
                .register(service.metrics());
    }

    private static String describe(Map<String, Long> counts, int putOff, @Nullable String trouble) {
        var parts = new ArrayList<String>();
        new TreeMap<>(counts).forEach((what, count) -> parts.add(count + " " + what));
        if (putOff > 0) {
            parts.add(putOff + " put off");
        }
        if (trouble != null) {
            parts.add("failing: " + Secrets.mask(trouble));
        }
        return parts.isEmpty() ? "nothing yet" : String.join(", ", parts);
    }
}
