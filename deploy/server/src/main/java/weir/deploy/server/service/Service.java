package weir.deploy.server.service;

import com.google.common.io.Closer;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.command.Installation;
import weir.connectors.runtime.host.DataDirectory;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.logging.Logging;
import weir.connectors.runtime.registry.RegistryClient;
import weir.connectors.runtime.registry.SiteSerdes;
import weir.connectors.runtime.retry.Retry;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.Secrets;
import weir.connectors.runtime.worker.Workers;
import weir.connectors.slurm.accounting.Accounting;
import weir.deploy.api.http.AccessControl;
import weir.deploy.api.http.Listener;
import weir.deploy.server.kafka.KafkaConnection;
import weir.schemas.serde.TopicSerdes;
import weir.streams.topology.processor.LedgerControl;
import weir.streams.views.index.IndexFollower;

/** A running Weir: what it holds open, and the order in which that starts and stops. {@link Wiring} fills it with work. */
public final class Service implements AutoCloseable {
    private static final Logger logger = LoggerFactory.getLogger(Service.class);
    private static final Duration WORKERS_GRACE = Duration.ofSeconds(8);

    private final Reloader reloader;
    private final Closer closer;
    private final Monitoring monitoring;
    private final Workers workers;
    private final DataDirectory directory;
    private final Listener listener;
    private final KafkaConnection kafka;
    private final Wiring wiring;

    private Service(
            Configuration config,
            Clock clock,
            Optional<Accounting> recorded,
            Monitoring monitoring,
            Workers workers,
            Closer closer) {
        reloader = new Reloader(config, monitoring, clock);
        this.closer = closer;
        this.workers = workers;
        this.monitoring = monitoring;
        directory = closer.register(
                DataDirectory.lock(config.service().dataDir(), config.service().diskReserve()));
        NativeLibraries.load(directory.path());
        var accessControl = new AccessControl(config.http(), clock, directory.secret(Installation.TOKEN_FILE));
        listener = closer.register(new Listener(config.http()));
        reloader.add(next -> listener.prepareCertificate(next.http()));
        listener.startsAfter("the schema registry");
        TopicSerdes serdes = config.registry().url().isPresent()
                ? siteSerdes(config, monitoring, workers, reloader)
                : TopicSerdes.embedded(config.kafka().topics());
        listener.startsAfter("Kafka");
        kafka = KafkaConnection.open(config.kafka(), config.service().retention(), serdes, directory, clock, closer);
        wiring = new Wiring(reloader, kafka, directory, accessControl, recorded, workers, monitoring, closer, clock);
        listener.serve(wiring.start(listener.url()), monitoring::waitingFor);
        // Last, since it makes a new token if the file has been deleted.
        reloader.add(next -> {
            String token = directory.secret(Installation.TOKEN_FILE);
            return () -> accessControl.use(next.http(), token);
        });
    }

    private static TopicSerdes siteSerdes(
            Configuration config, Monitoring monitoring, Workers workers, Reloader reloader) {
        var registry =
                new RegistryClient(config.registry(), monitoring.upstream("schema-registry", RegistryClient.BACKOFF));
        TopicSerdes serdes = SiteSerdes.of(config.registry(), config.kafka().topics(), registry);
        reloader.add(next -> registry.prepareLogin(next.registry()));
        if (config.registry().isReachable()) {
            workers.start("registry-watch", registry::watch);
        }
        return serdes;
    }

    /** Starts everything, or leaves nothing running. The service may not be ready yet when this returns. */
    public static Service start(Configuration config, Clock clock) {
        return start(config, clock, Optional.empty());
    }

    /** @param recorded answers lookups in place of the configured accounting */
    public static Service start(Configuration config, Clock clock, Optional<Accounting> recorded) {
        config.secrets().forEach(Secrets::hide);
        var monitoring = new Monitoring(clock);
        var workers = new Workers(monitoring.health());
        var closer = Closer.create();
        try {
            return new Service(config, clock, recorded, monitoring, workers, closer);
        } catch (RuntimeException | Error e) {
            // The interrupt that cut the start short must not also cut the cleaning up short.
            Thread.interrupted();
            stop(workers, closer);
            throw e;
        }
    }

    /** The one in force. */
    public Configuration config() {
        return reloader.current();
    }

    /** Applies what can change while Weir runs. The outcome goes to the log and the status, and a mistake changes nothing. */
    public void reload(Supplier<Configuration> read) {
        reloader.reload(read);
    }

    /** Reloads once a permit has come, and once for all that have come meanwhile. */
    void reloadOn(Semaphore requests, Supplier<Configuration> read) {
        reloader.onChange(next ->
                Logging.setLevels(next.service().logLevel(), next.service().kafkaLogLevel()));
        workers.start("reload", () -> {
            while (true) {
                requests.acquire();
                requests.drainPermits();
                reload(read);
            }
        });
    }

    public Path dataDir() {
        return directory.path();
    }

    public URI url() {
        return listener.url();
    }

    public KafkaLog log() {
        return kafka.log();
    }

    public Monitoring monitoring() {
        return monitoring;
    }

    public LedgerControl ledger() {
        return wiring.ledger();
    }

    /** Empty if no role of this process needs the query index. */
    public Optional<IndexFollower> index() {
        return wiring.index();
    }

    /**
     * For when the host's clock has been set back. Kafka's clients take no other clock, and those that have seen the later
     * time would send no heartbeat and fetch no metadata until it comes again.
     */
    public void renewKafkaClients() {
        logger.warn("The host's clock was set back. Weir keeps its own time, and connects to Kafka again");
        kafka.log().renewProducer();
        workers.restart();
    }

    public void awaitReady() {
        Retry.until(() -> monitoring.waitingFor().isEmpty(), ChronoUnit.FOREVER.getDuration());
    }

    @Override
    public void close() {
        listener.close();
        stop(workers, closer);
    }

    /** Workers end first, so that they can still commit. The rest closes in the reverse of its opening. */
    private static void stop(Workers workers, Closer closer) {
        try (closer) {
            workers.stop(WORKERS_GRACE);
        } catch (InterruptedException e) {
            logger.warn("Stopped without waiting for the workers");
        } catch (IOException | RuntimeException e) {
            logger.warn("Trouble while stopping: {}", Causes.of(e), e);
        }
    }
}
