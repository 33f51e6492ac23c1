package weir.deploy.api.status;

import com.google.common.base.Suppliers;
import com.google.common.base.Throwables;
import io.prometheus.metrics.instrumentation.jvm.JvmMemoryMetrics;
import io.prometheus.metrics.instrumentation.jvm.ProcessMetrics;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RetriableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.command.Installation;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.status.SlowFigure;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.worker.Workers;
import weir.deploy.api.rejected.Rejection;
import weir.deploy.api.rejected.Rejections;
import weir.schemas.Topic;
import weir.schemas.Topics;

/** Gathers the status. While Kafka is away it leaves out what only Kafka knows, and does not wait. */
public final class StatusCollector {
    private static final Logger logger = LoggerFactory.getLogger(StatusCollector.class);
    private static final int LATEST_REJECTIONS = 5;

    /** What stays the same while the process runs. */
    public record Instance(List<String> roles, boolean shadow, boolean embeddedBroker, Path dataDir) {}

    private final Instance instance;
    private final KafkaLog log;
    private final Upstream kafka;
    private final Rejections rejections;
    private final Workers workers;
    private final Monitoring monitoring;
    private final long started = System.nanoTime();
    private final SlowFigure<List<GroupLag>> measuredLag = new SlowFigure<>(this::measureLag);
    // One scrape asks twice.
    private final Supplier<List<GroupLag>> recentLag =
            Suppliers.memoizeWithExpiration(this::lag, Duration.ofSeconds(1));
    private final SlowFigure<List<Rejection>> allRejections;

    public StatusCollector(
            Instance instance,
            KafkaLog log,
            Upstream kafka,
            Rejections rejections,
            Workers workers,
            Monitoring monitoring) {
        this.instance = instance;
        this.log = log;
        this.kafka = kafka;
        this.rejections = rejections;
        this.allRejections = new SlowFigure<>(() -> Optional.of(rejections.current()));
        this.workers = workers;
        this.monitoring = monitoring;
        JvmMemoryMetrics.builder().register(monitoring.registry());
        ProcessMetrics.builder().register(monitoring.registry());
        monitoring.readyWhen("Kafka", kafka::isUp);
        monitoring.gauge("weir_kafka_up", "Whether Kafka answers", () -> kafka.isUp() ? 1 : 0);
        monitoring.gauge(
                "weir_ready",
                "Whether this process takes work",
                () -> monitoring.waitingFor().isEmpty() ? 1 : 0);
        monitoring.gauges(
                "weir_consumer_lag",
                "Offsets that a consumer group has yet to commit",
                values -> recentLag.get().forEach(lag -> values.add((double) lag.lag(), lag.group(), lag.topic())),
                "group",
                "topic");
        monitoring.gauges(
                "weir_queue_length",
                "Offsets that wait for the slowest worker of a queue",
                values -> queues(recentLag.get()).forEach((queue, length) -> values.add(length.doubleValue(), queue)),
                "queue");
        monitoring.gauge(
                "weir_rejected_records",
                "Unreadable inputs that are kept in the rejected topic",
                () -> rejections.known().size());
        monitoring.gauge(
                "weir_data_dir_free_bytes",
                "Free space on the disk of the data directory",
                () -> instance.dataDir().toFile().getUsableSpace());
    }

    Status status() {
        List<String> waitingFor = monitoring.waitingFor();
        List<Status.Part> health =
                monitoring.health().readings().stream().map(Status.Part::of).toList();
        List<GroupLag> lag = lag();
        var throttles = new ArrayList<Status.ThrottleState>();
        monitoring
                .throttles()
                .forEach((name, throttle) -> throttles.add(new Status.ThrottleState(
                        name,
                        throttle.rate().toString(),
                        throttle.calls(),
                        throttle.rest().toMillis() / 1e3)));
        return new Status(
                Installation.version(),
                waitingFor.isEmpty(),
                waitingFor,
                !health.stream().allMatch(Status.Part::up),
                health,
                Duration.ofNanos(System.nanoTime() - started).toSeconds(),
                instance.roles(),
                instance.shadow(),
                (instance.embeddedBroker() ? "embedded, " : "")
                        + log.properties().get("bootstrap.servers")
                        + kafka.trouble().map(trouble -> ", " + trouble).orElse(""),
                lag,
                queues(lag),
                throttles,
                latest(kafka.isUp() ? allRejections.get().orElseGet(rejections::known) : rejections.known()),
                workers.failures(),
                monitoring.statusLines());
    }

    private Map<String, Long> queues(List<GroupLag> lags) {
        Topics topics = log.topics();
        var queues = new LinkedHashMap<String, Long>();
        for (Topic<?> queue : List.of(
                topics.mailRequests(),
                topics.accountingRequests(),
                topics.statsRequests(),
                topics.statsBacklog(),
                topics.outbox())) {
            lags.stream()
                    .filter(lag -> lag.topic().equals(queue.name()))
                    .forEach(lag ->
                            queues.merge(queue.name().substring(topics.prefix().length()), lag.lag(), Math::max));
        }
        return queues;
    }

    private List<GroupLag> lag() {
        return kafka.isUp() ? measuredLag.get().orElse(List.of()) : List.of();
    }

    private Optional<List<GroupLag>> measureLag() {
        try {
            return Optional.of(GroupLag.measure(log.admin(), log.topics()));
        } catch (KafkaException e) {
            // An outage is reported once, by the watch on Kafka.
            if (!(Throwables.getRootCause(e) instanceof RetriableException)) {
                logger.warn("Cannot measure the lag: {}", Causes.of(e));
            }
            return Optional.empty();
        }
    }

    private static Status.Rejected latest(List<Rejection> all) {
        return new Status.Rejected(all.size(), all.subList(Math.max(0, all.size() - LATEST_REJECTIONS), all.size()));
    }
}
