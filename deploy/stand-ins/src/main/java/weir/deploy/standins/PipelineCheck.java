package weir.deploy.standins;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import weir.connectors.relay.RelayCounter;
import weir.connectors.relay.RelayReport;
import weir.connectors.runtime.health.Health;
import weir.connectors.runtime.health.HealthPart;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.retry.Retry;
import weir.connectors.slurm.accounting.worker.AccountingPoller;
import weir.connectors.slurm.spool.Spool;
import weir.deploy.standins.call.Freshness;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;
import weir.streams.topology.processor.LedgerControl;
import weir.streams.views.index.IndexFollower;

/** Waits until Slurm's latest changes have passed each stage: the relay or the poll, the spool, the ledger and the index. */
public final class PipelineCheck implements Freshness.Check {
    /** A little more than a relay keeps a file open. */
    private static final Duration OPEN_SEGMENT = Duration.ofMillis(60);

    /**
     * How this process hears of accounting.
     *
     * @param spool empty if it is not the agent
     * @param poller empty if it does not poll accounting
     */
    public record Sources(Optional<Spool> spool, Optional<AccountingPoller> poller, Health health) {}

    private final Sources sources;
    private final KafkaLog log;
    private final LedgerControl ledger;
    private final IndexFollower index;
    private final StandInSettings settings;
    private final Clock clock;
    private final List<TopicPartition> events;
    private Map<Integer, Long> confirmedEnds = Map.of();

    public PipelineCheck(
            Sources sources,
            KafkaLog log,
            LedgerControl ledger,
            IndexFollower index,
            StandInSettings settings,
            Clock clock) {
        this.sources = sources;
        this.log = log;
        this.ledger = ledger;
        this.index = index;
        this.settings = settings;
        this.clock = clock;
        this.events = log.partitionsOf(log.topics().events());
    }

    @Override
    public void await() throws InterruptedException {
        try {
            if (!isRelayed()) {
                awaitPoll();
            }
            if (sources.spool().isPresent()) {
                awaitSpool(sources.spool().get());
            }
        } catch (IOException e) {
            throw behind("Weir cannot read its spool");
        }
        Map<Integer, Long> ends = Map.copyOf(log.endsWithin(events, IsolationLevel.READ_COMMITTED, settings.patience())
                .orElseThrow(() -> behind("Kafka does not answer")));
        if (!ends.equals(confirmedEnds)) {
            require(
                    () -> Position.behind(
                                    log.committed(
                                            ledger.applicationId(),
                                            log.topics().events().name()),
                                    ends)
                            == 0,
                    "the ledger is behind");
            if (!index.awaitCaughtUp(settings.patience())) {
                throw behind("the query index is behind");
            }
            confirmedEnds = ends;
        }
    }

    /** A relay that has spooled nothing may be one that Slurm does not use, or whose messages it cannot read. */
    private boolean isRelayed() throws IOException {
        if (sources.spool().isEmpty()
                || sources.health().degraded().stream().anyMatch(part -> part.kind() == HealthPart.Kind.RELAY)) {
            return false;
        }
        return RelayReport.readAll(sources.spool().get().dir()).stream()
                .anyMatch(relay -> relay.isUp(clock.instant()) && relay.count(RelayCounter.SPOOLED) > 0);
    }

    private void awaitPoll() {
        AccountingPoller poller = sources.poller()
                .orElseThrow(() -> behind("this Weir has neither a working relay nor a poll of accounting"));
        Instant oldest = clock.instant().minus(settings.maxAge());
        poller.hurry();
        require(() -> !poller.completeUntil().isBefore(oldest), "Weir's last poll of accounting is too old");
    }

    private void awaitSpool(Spool spool) throws IOException {
        if (spool.hasOpenSegment()) {
            Retry.pause(OPEN_SEGMENT);
        }
        var waiting = new ArrayDeque<>(spool.list());
        require(
                () -> {
                    while (!waiting.isEmpty()
                            && !Files.exists(waiting.getFirst().path())) {
                        waiting.removeFirst();
                    }
                    return waiting.isEmpty();
                },
                "files are waiting in the spool");
    }

    private void require(BooleanSupplier condition, String otherwise) {
        if (!Retry.until(condition, settings.patience())) {
            throw behind(otherwise);
        }
    }

    private static HandOver behind(String detail) {
        return new HandOver(Reason.BEHIND, detail);
    }
}
