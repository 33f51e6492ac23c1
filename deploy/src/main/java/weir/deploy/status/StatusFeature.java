package weir.deploy.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import io.javalin.http.HandlerType;
import io.prometheus.metrics.core.metrics.CounterWithCallback;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.expositionformats.ExpositionFormatWriter;
import io.prometheus.metrics.expositionformats.ExpositionFormats;
import io.prometheus.metrics.instrumentation.jvm.JvmMemoryMetrics;
import io.prometheus.metrics.instrumentation.jvm.ProcessMetrics;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.util.function.Supplier;
import weir.deploy.config.Secrets;
import weir.deploy.http.Access;
import weir.deploy.http.Json;
import weir.deploy.service.Feature;
import weir.deploy.service.Service;

/** Weir's account of itself: {@code weir status} and {@code /metrics}, in every role. */
public final class StatusFeature implements Feature {
    @Override
    public void start(Service service) {
        var watch = new KafkaWatch(service.kafka().admin());
        service.worker("kafka-watch", watch::run);
        service.readyWhen("Kafka", () -> watch.trouble().isEmpty());
        var survey = new Survey(service, watch);
        service.http().describe(StatusFeature.class, "openapi.yaml");
        service.http().route(HandlerType.GET, "/api/v1/status", Access.EVERY_JOB, request -> {
            Status status = survey.status();
            if ("text".equals(request.queryParam("format"))) {
                request.result(
                        Secrets.mask(StatusText.of(status, service.clock().getZone())));
            } else {
                request.contentType("application/json")
                        .result(Json.writeMasked(status).concat("\n").getBytes(UTF_8));
            }
        });

        register(service, survey, watch);
        Supplier<ExpositionFormats> formats = Suppliers.memoize(ExpositionFormats::init);
        service.http().route(HandlerType.GET, "/metrics", Access.EVERY_JOB, request -> {
            ExpositionFormatWriter writer = formats.get().findWriter(request.header("Accept"));
            request.contentType(writer.getContentType());
            writer.write(request.outputStream(), service.metrics().scrape());
        });
    }

    private static void register(Service service, Survey survey, KafkaWatch watch) {
        PrometheusRegistry metrics = service.metrics();
        JvmMemoryMetrics.builder().register(metrics);
        ProcessMetrics.builder().register(metrics);
        gauge("weir_kafka_up", "Whether Kafka answers")
                .callback(series -> series.call(watch.trouble().isEmpty() ? 1 : 0))
                .register(metrics);
        gauge("weir_ready", "Whether this process takes work")
                .callback(series -> series.call(service.waitingFor().isEmpty() ? 1 : 0))
                .register(metrics);
        gauge("weir_consumer_lag", "Offsets that a consumer group has yet to commit", "group", "topic")
                .callback(series -> survey.recentLag().forEach(lag -> series.call(lag.lag(), lag.group(), lag.topic())))
                .register(metrics);
        gauge("weir_queue_length", "Offsets that wait for the slowest worker of a queue", "queue")
                .callback(series ->
                        survey.queues(survey.recentLag()).forEach((queue, length) -> series.call(length, queue)))
                .register(metrics);
        gauge("weir_rejected_records", "Unreadable inputs that are kept in the rejected topic")
                .callback(series -> survey.rejectedCount().ifPresent(count -> series.call(count)))
                .register(metrics);
        gauge("weir_throttle_limit_per_second", "The configured rate of calls to an outside service", "throttle")
                .callback(series -> service.throttles()
                        .forEach((name, throttle) -> series.call(throttle.rate().perSecond(), name)))
                .register(metrics);
        gauge("weir_throttle_rest_seconds", "The rest after each call while a service answers slowly", "throttle")
                .callback(series -> service.throttles()
                        .forEach((name, throttle) -> series.call(throttle.rest().toMillis() / 1e3, name)))
                .register(metrics);
        CounterWithCallback.builder()
                .name("weir_throttle_calls_total")
                .help("Calls that a throttle has let through")
                .labelNames("throttle")
                .callback(
                        series -> service.throttles().forEach((name, throttle) -> series.call(throttle.calls(), name)))
                .register(metrics);
        gauge("weir_data_dir_free_bytes", "Free space on the disk of the data directory")
                .callback(series -> series.call(service.dataDir().toFile().getUsableSpace()))
                .register(metrics);
    }

    private static GaugeWithCallback.Builder gauge(String name, String help, String... labels) {
        return GaugeWithCallback.builder().name(name).help(help).labelNames(labels);
    }
}
