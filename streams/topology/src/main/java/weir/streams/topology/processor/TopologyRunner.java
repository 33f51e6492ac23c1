package weir.streams.topology.processor;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import weir.connectors.runtime.health.HealthPart;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.status.Monitoring;
import weir.schemas.Events;
import weir.schemas.avro.Tick;
import weir.streams.topology.dispatch.DispatchSettings;
import weir.streams.topology.dispatch.DispatchTopology;
import weir.streams.topology.dispatch.PastRuns;
import weir.streams.topology.ledger.LedgerTopology;

/** Runs the ledger and the dispatcher. Each method runs until it is interrupted or its application fails. */
public final class TopologyRunner {
    private static final long WATCH_MILLIS = 250;
    /** A start or a rebalance takes seconds, and is no fault. */
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(1);

    private final ProcessorSettings settings;
    private final Duration retention;
    private final KafkaLog log;
    private final int replicationFactor;
    private final Path stateDirectory;
    private final Clock clock;
    private final long started;
    private final JobMetrics metrics;
    private final Map<String, StreamsApp> running = new ConcurrentHashMap<>();
    private volatile Optional<String> undeleted = Optional.empty();

    public TopologyRunner(
            ProcessorSettings settings,
            Duration retention,
            KafkaLog log,
            int replicationFactor,
            Path stateDirectory,
            Clock clock,
            Monitoring monitoring) {
        this.settings = settings;
        this.retention = retention;
        this.log = log;
        this.replicationFactor = replicationFactor;
        this.stateDirectory = stateDirectory;
        this.clock = clock;
        this.started = clock.millis();
        for (String name : List.of("ledger", "dispatcher")) {
            monitoring.readyWhen(name, () -> stateOf(name) == KafkaStreams.State.RUNNING);
            monitoring.health().watch(HealthPart.Kind.TOPOLOGY, name, LONGEST_PAUSE, () -> switch (stateOf(name)) {
                case RUNNING -> Optional.empty();
                case REBALANCING -> Optional.of("it is still waiting for its partitions, or restoring its state");
                default -> Optional.of("it is not running");
            });
            monitoring.status(
                    name, () -> stateOf(name).name().toLowerCase(Locale.ROOT).replace('_', ' '));
        }
        metrics = new JobMetrics(monitoring);
        monitoring.status("old generations", () -> undeleted.orElse(null));
    }

    public void runLedger(LedgerControl ledger) throws IOException, InterruptedException {
        ledger.noteFirstStart();
        Topology topology = LedgerTopology.build(log.topics(), log.serdes(), retention, metrics);
        try (StreamsApp app = start("ledger", ledger.applicationId(), topology)) {
            long generation = ledger.application();
            if (generation > 0) {
                undeleted = new OldGenerations(
                                log.admin(),
                                stateDirectory,
                                name -> ledger.generationOf(name) >= 0 && ledger.generationOf(name) < generation)
                        .discard();
            }
            for (Instant lastTick = Instant.EPOCH; ; Thread.sleep(WATCH_MILLIS)) {
                Instant now = clock.instant();
                // After a step back, the next tick takes back what was charged too early.
                if (now.isBefore(lastTick) || !now.isBefore(lastTick.plus(settings.tick()))) {
                    log.appendToEveryPartition(Events.of("", 0, Events.stamp(now), new Tick()));
                    lastTick = now;
                }
                app.throwIfFailed();
            }
        }
    }

    /** Whether this is the one instance that sees replays and the migration through. */
    public boolean leadsLedger() {
        StreamsApp app = running.get("ledger");
        return app != null && app.hasFirstTask();
    }

    /** It asks only for what some worker will answer. */
    public void runDispatcher(PastRuns past, boolean hasAccounting, boolean hasPrometheus, boolean writesBack)
            throws InterruptedException {
        long firstHeard = log.firstTimestamps(log.topics().events()).reduce(started, Math::min);
        var dispatch = new DispatchSettings(
                settings.window(),
                settings.mailDeadline(),
                retention,
                hasAccounting,
                hasPrometheus,
                writesBack,
                firstHeard);
        Topology topology = DispatchTopology.build(log.topics(), log.serdes(), dispatch, past, metrics);
        try (StreamsApp app = start("dispatcher", DispatchTopology.applicationId(log.topics()), topology)) {
            while (true) {
                Thread.sleep(WATCH_MILLIS);
                app.throwIfFailed();
            }
        }
    }

    private StreamsApp start(String name, String applicationId, Topology topology) {
        var app = new StreamsApp(
                topology,
                StreamsApp.properties(applicationId, settings, log, replicationFactor, stateDirectory, clock),
                clock);
        running.put(name, app);
        return app;
    }

    private KafkaStreams.State stateOf(String name) {
        StreamsApp app = running.get(name);
        return app == null ? KafkaStreams.State.CREATED : app.state();
    }
}
