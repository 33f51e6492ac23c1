package weir.deploy.processor;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.streams.KafkaStreams;
import org.jspecify.annotations.Nullable;
import weir.deploy.accounting.AccountingFeature;
import weir.deploy.config.Setting;
import weir.deploy.service.Feature;
import weir.deploy.service.Role;
import weir.deploy.service.Service;
import weir.deploy.service.ServiceSettings;
import weir.deploy.stats.StatsFeature;
import weir.schemas.Events;
import weir.schemas.avro.Tick;
import weir.streams.dispatch.DispatchSettings;
import weir.streams.dispatch.DispatchTopology;
import weir.streams.ledger.LedgerTopology;

/** Runs the ledger and the dispatcher. */
public final class ProcessorFeature implements Feature {
    public static final Setting<Duration> WINDOW = Setting.duration(
            "stats.window",
            "5s",
            "How long ended jobs gather before accounting and Prometheus are asked about them together.");
    public static final Setting<Duration> MAIL_DEADLINE = Setting.duration(
            "mail.deadline", "2m", "How long a mail waits for its figures. Then it goes, and says what is missing.");
    static final Setting<Duration> TICK =
            Setting.duration("usage.tick", "5m", "How often running jobs are charged for the time that has passed.");
    static final Setting<Integer> THREADS =
            Setting.integer("processor.threads", 1, 1, 64, "Threads for each of the ledger and the dispatcher.");
    static final Setting<Integer> STANDBYS = Setting.integer(
            "processor.standbys",
            1,
            0,
            8,
            "Other instances that keep a warm copy of each piece of state, where there are any.");

    private static final Duration WATCH = Duration.ofSeconds(2);

    @Override
    public List<Setting<?>> settings() {
        return List.of(WINDOW, MAIL_DEADLINE, TICK, THREADS, STANDBYS);
    }

    @Override
    public void start(Service service) {
        var ledger = new Ledger(service);
        service.provide(Ledger.class, ledger);
        if (!service.has(Role.PROCESSOR)) {
            service.worker("ledger-generation", () -> {
                try (var generations = ledger.open()) {
                    while (!service.isStopping()) {
                        ledger.follow(generations, Duration.ofMinutes(1));
                    }
                }
            });
            return;
        }
        var metrics = new JobMetrics(service.metrics());
        long started = service.clock().millis();
        var ledgerApp = watched(service, "ledger");
        var dispatcherApp = watched(service, "dispatcher");
        service.status().add("waiting for figures", metrics::waitingNow);
        service.worker("ledger", () -> runLedger(service, ledger, metrics, ledgerApp));
        service.worker("dispatcher", () -> runDispatcher(service, started, metrics, dispatcherApp));
    }

    private static AtomicReference<@Nullable StreamsApp> watched(Service service, String name) {
        var current = new AtomicReference<@Nullable StreamsApp>();
        service.readyWhen(name, () -> stateOf(current.get()) == KafkaStreams.State.RUNNING);
        service.status()
                .add(
                        name,
                        () -> stateOf(current.get())
                                .name()
                                .toLowerCase(Locale.ROOT)
                                .replace('_', ' '));
        return current;
    }

    private static KafkaStreams.State stateOf(@Nullable StreamsApp app) {
        return app == null ? KafkaStreams.State.CREATED : app.state();
    }

    private static void runLedger(
            Service service, Ledger ledger, JobMetrics metrics, AtomicReference<@Nullable StreamsApp> current)
            throws IOException {
        try (var generations = ledger.open()) {
            while (!service.isStopping()) {
                long generation = ledger.generation();
                var settings = new LedgerTopology.Settings(service.config().get(ServiceSettings.RETENTION), generation);
                var topology = LedgerTopology.build(service.topics(), service.serdes(), settings, metrics);
                try (var app = new StreamsApp(service, ledger.applicationId(generation), topology)) {
                    current.set(app);
                    ledger.discardBefore(generation);
                    var nextTick = Instant.MIN;
                    while (ledger.generation() == generation) {
                        var now = service.clock().instant();
                        // The first tick also marks the end of a replay.
                        if (!now.isBefore(nextTick)) {
                            service.log()
                                    .appendToEveryPartition(
                                            Events.of("", 0, Math.max(generation, Events.stamp(now)), new Tick()));
                            nextTick = now.plus(service.config().get(TICK));
                        }
                        ledger.follow(generations, WATCH);
                        app.throwIfFailed();
                    }
                }
            }
        }
    }

    private static void runDispatcher(
            Service service, long started, JobMetrics metrics, AtomicReference<@Nullable StreamsApp> current)
            throws InterruptedException {
        var config = service.config();
        var settings = new DispatchSettings(
                config.get(WINDOW),
                config.get(MAIL_DEADLINE),
                config.get(ServiceSettings.RETENTION),
                AccountingFeature.enabled(config),
                StatsFeature.enabled(config),
                StatsFeature.writesBack(config),
                service.kafka().log().firstTimestamps(service.topics().events()).reduce(started, Math::min));
        var topology = DispatchTopology.build(service.topics(), service.serdes(), settings, metrics);
        try (var app = new StreamsApp(service, service.topics().prefix() + "dispatcher", topology)) {
            current.set(app);
            while (!service.isStopping()) {
                Thread.sleep(WATCH.toMillis());
                app.throwIfFailed();
            }
        }
    }
}
