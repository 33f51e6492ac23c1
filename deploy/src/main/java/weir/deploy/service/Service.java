package weir.deploy.service;

import com.google.common.io.Closer;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.accounting.Accounting;
import weir.connectors.command.Installation;
import weir.connectors.log.KafkaLog;
import weir.connectors.retry.Retry;
import weir.connectors.status.Monitoring;
import weir.connectors.worker.Workers;
import weir.deploy.config.Causes;
import weir.deploy.config.Secrets;
import weir.deploy.http.Gate;
import weir.deploy.http.Listener;
import weir.deploy.index.IndexFollower;
import weir.deploy.kafka.KafkaConnection;
import weir.deploy.processor.LedgerControl;
import weir.deploy.registry.SiteSerdes;
import weir.deploy.waiting.Waiters;
import weir.schemas.serde.TopicSerdes;

/** A running Weir: what it holds open, and the order in which that starts and stops. {@link Wiring} fills it with work. */
public final class Service implements AutoCloseable {
    private static final Logger logger = LoggerFactory.getLogger(Service.class);
    private static final Duration WORKERS_GRACE = Duration.ofSeconds(8);

    private final Configuration config;
    private final Closer closer;
    private final Monitoring monitoring;
    private final Workers workers;
    private final DataDirectory directory;
    private final Listener listener;
    private final KafkaConnection kafka;
    private final Wiring wiring;

    private Service(Configuration config, Clock clock, Optional<Accounting> recorded, Workers workers, Closer closer) {
        this.config = config;
        this.closer = closer;
        this.workers = workers;
        monitoring = new Monitoring(clock);
        directory = closer.register(
                DataDirectory.lock(config.service().dataDir(), config.service().diskReserve()));
        var gate = new Gate(config.http(), clock, directory.secret(Installation.TOKEN_FILE));
        listener = closer.register(new Listener(config.http()));
        TopicSerdes serdes = SiteSerdes.of(config.registry(), config.kafka().topics(), monitoring);
        kafka = KafkaConnection.open(config.kafka(), config.service().retention(), serdes, directory, clock, closer);
        wiring = new Wiring(config, kafka, directory, gate, recorded, workers, monitoring, closer, clock);
        listener.serve(wiring.start(listener.url()), monitoring::waitingFor);
    }

    /** Starts everything, or leaves nothing running. The service may not be ready yet when this returns. */
    public static Service start(Configuration config, Clock clock) {
        return start(config, clock, Optional.empty());
    }

    /** @param recorded answers lookups in place of the configured accounting */
    public static Service start(Configuration config, Clock clock, Optional<Accounting> recorded) {
        config.secrets().forEach(Secrets::hide);
        var workers = new Workers();
        var closer = Closer.create();
        try {
            return new Service(config, clock, recorded, workers, closer);
        } catch (RuntimeException | Error e) {
            // The interrupt that cut the start short must not also cut the cleaning up short.
            Thread.interrupted();
            stop(workers, closer);
            throw e;
        }
    }

    public Configuration config() {
        return config;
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

    /** Empty without the api role. */
    public Optional<Waiters> waiters() {
        return wiring.waiters();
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
