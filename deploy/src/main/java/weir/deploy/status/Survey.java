package weir.deploy.status;

import com.google.common.base.Suppliers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.command.Installation;
import weir.deploy.config.Causes;
import weir.deploy.rejected.Rejection;
import weir.deploy.rejected.Rejections;
import weir.deploy.service.Role;
import weir.deploy.service.Service;
import weir.deploy.service.ServiceSettings;
import weir.schemas.Topic;
import weir.schemas.Topics;

/** Gathers the status. While Kafka is away it leaves out what only Kafka knows, and does not wait. */
final class Survey {
    private static final Logger log = LoggerFactory.getLogger(Survey.class);
    private static final int LATEST_REJECTIONS = 5;

    private final Service service;
    private final KafkaWatch watch;
    private final Optional<Rejections> rejections;
    private final long started = System.nanoTime();
    // One scrape asks twice.
    private final Supplier<List<GroupLag>> recentLag =
            Suppliers.memoizeWithExpiration(this::lag, Duration.ofSeconds(1));

    Survey(Service service, KafkaWatch watch) {
        this.service = service;
        this.watch = watch;
        this.rejections = service.find(Rejections.class);
    }

    Status status() {
        List<String> waitingFor = service.waitingFor();
        List<GroupLag> lag = lag();
        var throttles = new ArrayList<Status.Pace>();
        service.throttles()
                .forEach((name, throttle) -> throttles.add(new Status.Pace(
                        name,
                        throttle.rate().toString(),
                        throttle.calls(),
                        throttle.rest().toMillis() / 1e3)));
        return new Status(
                Installation.version(),
                waitingFor.isEmpty(),
                waitingFor,
                Duration.ofNanos(System.nanoTime() - started).toSeconds(),
                service.config().get(ServiceSettings.ROLES).stream()
                        .map(Role::toString)
                        .toList(),
                service.shadow(),
                (service.kafka().isEmbedded() ? "embedded, " : "")
                        + service.kafkaProperties().get("bootstrap.servers")
                        + watch.trouble().map(trouble -> ", " + trouble).orElse(""),
                lag,
                queues(lag),
                throttles,
                rejections
                        .map(view -> latest(watch.trouble().isEmpty() ? view.current() : view.known()))
                        .orElse(null),
                service.workerFailures(),
                service.status().read());
    }

    List<GroupLag> recentLag() {
        return recentLag.get();
    }

    Optional<Integer> rejectedCount() {
        return rejections.map(view -> view.known().size());
    }

    Map<String, Long> queues(List<GroupLag> lags) {
        Topics topics = service.topics();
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
        try {
            return watch.trouble().isEmpty() ? GroupLag.measure(service.kafka().admin(), service.topics()) : List.of();
        } catch (KafkaException e) {
            log.warn("Cannot measure the lag: {}", Causes.of(e));
            return List.of();
        }
    }

    private static Status.SetAside latest(List<Rejection> all) {
        return new Status.SetAside(all.size(), all.subList(Math.max(0, all.size() - LATEST_REJECTIONS), all.size()));
    }
}
