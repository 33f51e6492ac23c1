package weir.deploy.service;

import static java.util.Objects.requireNonNullElse;

import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.command.Installation;
import weir.connectors.log.Log;
import weir.connectors.log.Rate;
import weir.connectors.log.Throttle;
import weir.deploy.config.Causes;
import weir.deploy.config.Config;
import weir.deploy.config.Secrets;
import weir.deploy.http.Caller;
import weir.deploy.http.Gate;
import weir.deploy.http.Http;
import weir.deploy.kafka.Kafka;
import weir.schemas.Topics;
import weir.schemas.serde.TopicSerdes;

/** A running Weir, and everything that its features share. */
public final class Service implements AutoCloseable {
    private static final Logger logger = LoggerFactory.getLogger(Service.class);
    private static final Duration WORKERS_GRACE = Duration.ofSeconds(8);

    private final Config config;
    private final Clock clock;
    private final DataDirectory directory;
    private final Kafka kafka;
    private final Http http;
    private final Closer closer;
    private final Workers workers = new Workers();
    private final StatusBoard status = new StatusBoard();
    private final PrometheusRegistry metrics = new PrometheusRegistry();
    private final Map<String, BooleanSupplier> conditions = new ConcurrentHashMap<>();
    private final Map<String, Throttle> throttles = new ConcurrentHashMap<>();
    private final Map<Class<?>, Object> provided = new ConcurrentHashMap<>();

    private Service(Config config, Clock clock, DataDirectory directory, Kafka kafka, Http http, Closer closer) {
        this.config = config;
        this.clock = clock;
        this.directory = directory;
        this.kafka = kafka;
        this.http = http;
        this.closer = closer;
    }

    /**
     * Starts every feature, or leaves nothing running. The service may not be ready yet when this returns.
     *
     * @param config from {@link Features#configure}
     */
    public static Service start(Config config, Clock clock) {
        return start(config, clock, Features.all());
    }

    public static Service start(Config config, Clock clock, List<Feature> features) {
        config.secrets().forEach(Secrets::hide);
        var closer = new Closer();
        Service service = null;
        try {
            DataDirectory directory = closer.add(
                    DataDirectory.lock(config.get(ServiceSettings.DATA_DIR), config.get(ServiceSettings.DISK_RESERVE)));
            Http http =
                    closer.add(Http.listen(config, new Gate(config, clock, directory.secret(Installation.TOKEN_FILE))));
            Kafka kafka = closer.add(Kafka.connect(config, directory, clock));
            service = new Service(config, clock, directory, kafka, http, closer);
            for (Feature feature : features) {
                feature.start(service);
            }
            http.open(service::waitingFor);
            return service;
        } catch (RuntimeException | Error e) {
            // The interrupt that cut the start short must not also cut the cleaning up short.
            Thread.interrupted();
            if (service == null) {
                closer.close();
            } else {
                service.close();
            }
            throw e;
        }
    }

    public Config config() {
        return config;
    }

    public Clock clock() {
        return clock;
    }

    public Path dataDir() {
        return directory.path();
    }

    /** A directory in the data directory that only the service's user can enter. Use it for anything about jobs. */
    public Path privateDir(String name) {
        return directory.privateDirectory(name);
    }

    public boolean has(Role role) {
        return config.get(ServiceSettings.ROLES).contains(role);
    }

    public boolean shadow() {
        return config.get(ServiceSettings.SHADOW);
    }

    public Kafka kafka() {
        return kafka;
    }

    public Log log() {
        return kafka.log();
    }

    public Topics topics() {
        return kafka.log().topics();
    }

    public TopicSerdes serdes() {
        return kafka.serdes();
    }

    /** What any Kafka client needs to connect, in a map of the caller's own. */
    public Map<String, Object> kafkaProperties() {
        return new HashMap<>(kafka.properties());
    }

    public PrometheusRegistry metrics() {
        return metrics;
    }

    public Http http() {
        return http;
    }

    /** The address of a job's page for its owner, signed if jobs are private. Empty until the site gives its public URL. */
    public Optional<String> jobLink(String cluster, long jobId, @Nullable String owner) {
        return http.jobLink(new Caller.Link(cluster, jobId, requireNonNullElse(owner, "")));
    }

    public StatusBoard status() {
        return status;
    }

    /** A throttle on the service's clock, which shows in {@code weir status} and in the metrics under this name. */
    public Throttle throttle(String name, Rate rate) {
        return throttles.computeIfAbsent(name, key -> new Throttle(rate, clock));
    }

    public Map<String, Throttle> throttles() {
        return new TreeMap<>(throttles);
    }

    /** Starts a supervised thread now. At stop, all are interrupted and awaited before anything is closed. */
    public void worker(String name, Workers.Task task) {
        workers.start(name, task);
    }

    /** By worker, how often it has failed and why it did last. */
    public Map<String, String> workerFailures() {
        return workers.failures();
    }

    public boolean isStopping() {
        return workers.isStopping();
    }

    /** Closed at stop, last first, while Kafka is still up. */
    public void onStop(AutoCloseable resource) {
        closer.add(resource);
    }

    /** {@code /health/ready} answers 503, with this name, whenever the condition is false. It must be quick. */
    public void readyWhen(String name, BooleanSupplier condition) {
        conditions.put(name, condition);
    }

    /** The names of the conditions that do not hold; empty when the service is ready. */
    public List<String> waitingFor() {
        return conditions.entrySet().stream()
                .filter(condition -> !condition.getValue().getAsBoolean())
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    public void awaitReady() throws InterruptedException {
        while (!waitingFor().isEmpty()) {
            Thread.sleep(25);
        }
    }

    /** Offers an object to the features that start later. */
    public <T> void provide(Class<T> type, T object) {
        provided.put(type, object);
    }

    public <T> Optional<T> find(Class<T> type) {
        return Optional.ofNullable(type.cast(provided.get(type)));
    }

    @Override
    public void close() {
        http.close();
        try {
            workers.stop(WORKERS_GRACE);
        } catch (InterruptedException e) {
            logger.warn("Stopping without waiting for the workers");
        }
        closer.close();
    }

    /** Closes in reverse, and lets no failure keep the rest open. */
    private static final class Closer {
        private final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();

        <T extends AutoCloseable> T add(T resource) {
            resources.push(resource);
            return resource;
        }

        void close() {
            for (AutoCloseable resource = resources.poll(); resource != null; resource = resources.poll()) {
                try {
                    resource.close();
                } catch (Exception e) {
                    logger.warn("Trouble while stopping: {}", Causes.of(e), e);
                }
            }
        }
    }
}
