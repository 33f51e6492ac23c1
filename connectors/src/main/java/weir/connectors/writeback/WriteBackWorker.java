package weir.connectors.writeback;

import static java.util.stream.Collectors.groupingBy;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.log.Backoff;
import weir.connectors.log.Entry;
import weir.connectors.log.Log;
import weir.connectors.log.Throttle;
import weir.connectors.log.Tray;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Run;
import weir.schemas.avro.WriteBack;
import weir.schemas.stats.JobSummary;

/**
 * Takes the outbox's write-backs to one destination, in batches, and leaves a receipt for each. An outage is waited out.
 * A run that accounting does not have yet is put off, and holds up nothing.
 */
public final class WriteBackWorker {
    private static final Logger logger = LoggerFactory.getLogger(WriteBackWorker.class);
    private static final Backoff IN_OUTAGE = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(15));
    private static final Backoff OF_ONE_RUN = new Backoff(Duration.ofSeconds(2), Duration.ofMinutes(5));
    private static final Duration POLL = Duration.ofMillis(500);
    /** Long enough for slurmdbd to come back from any outage and take in what slurmctld saved for it. */
    private static final Duration LONGEST_WAIT_FOR_ROW = Duration.ofDays(7);

    private record Item(Entry<Outgoing> entry, Outgoing outgoing, Run run) {}

    private final Log log;
    private final Destination destination;
    private final Throttle throttle;
    private final Clock clock;
    private final boolean shadow;
    private final Map<String, Long> receipts = new ConcurrentHashMap<>();
    private volatile int putOff;
    private volatile @Nullable String trouble;

    public WriteBackWorker(Log log, Destination destination, Throttle throttle, Clock clock, boolean shadow) {
        this.log = log;
        this.destination = destination;
        this.throttle = throttle;
        this.clock = clock;
        this.shadow = shadow;
    }

    /** How many receipts had each outcome. */
    public Map<String, Long> receipts() {
        return Map.copyOf(receipts);
    }

    public int putOff() {
        return putOff;
    }

    /** Why the destination cannot be written, while that lasts. */
    public @Nullable String trouble() {
        return trouble;
    }

    /** Works until the thread is interrupted. */
    public void run() throws InterruptedException {
        try (destination;
                var tray =
                        new Tray<>(log, log.topics().outbox(), "writeback-" + destination.name(), OF_ONE_RUN, clock)) {
            while (!Thread.currentThread().isInterrupted()) {
                var byCluster = gather(tray).stream()
                        .collect(groupingBy(item -> item.run().getCluster()));
                for (var ofCluster : byCluster.entrySet()) {
                    deliver(tray, ofCluster.getKey(), ofCluster.getValue());
                }
                tray.commitNowAndThen();
                putOff = tray.countPutOff();
            }
        }
    }

    private List<Item> gather(Tray<Outgoing> tray) {
        int size = destination.batchSize();
        var items = new ArrayList<Item>();
        // Half at most, so that a crowd of rows that never come cannot keep new ones waiting.
        add(tray, tray.takeDue(size / 2), items);
        add(tray, tray.take(size - items.size(), POLL), items);
        if (!items.isEmpty() && items.size() < size) {
            // The rest of a burst is usually a moment behind its first.
            tray.idle(POLL);
            add(tray, tray.take(size - items.size(), Duration.ZERO), items);
        }
        return items;
    }

    private static void add(Tray<Outgoing> tray, List<Entry<Outgoing>> entries, List<Item> items) {
        if (tray.wasRevoked()) {
            items.clear();
        }
        for (var entry : entries) {
            Outgoing outgoing = entry.value();
            if (outgoing != null
                    && outgoing.getBody() instanceof WriteBack writeBack
                    && JobSummary.isOurs(writeBack.getRun().getStatsSummary())) {
                items.add(new Item(entry, outgoing, writeBack.getRun()));
            } else {
                tray.done(entry);
            }
        }
    }

    private void deliver(Tray<Outgoing> tray, String cluster, List<Item> items) throws InterruptedException {
        if (shadow) {
            items.forEach(item -> settle(tray, item, destination.rehearse(item.run())));
            return;
        }
        for (int failures = 1; ; failures++) {
            for (Duration wait = throttle.tryAcquire(); !wait.isZero(); wait = throttle.tryAcquire()) {
                tray.idle(wait);
            }
            if (!tray.isAssigned()) {
                return;
            }
            try {
                var outcomes =
                        destination.store(cluster, items.stream().map(Item::run).toList());
                trouble = null;
                items.forEach(item ->
                        settle(tray, item, outcomes.getOrDefault(item.run().getRunKey(), JobRow.NOT_ENDED)));
                return;
            } catch (IOException e) {
                destination.close();
                // The first failure is often only a connection that the server closed for being idle.
                if (failures == 2) {
                    logger.warn("{}; the summaries wait and are tried again", e.getMessage());
                }
                trouble = e.getMessage();
                tray.idle(IN_OUTAGE.delay(failures));
            }
        }
    }

    private void settle(Tray<Outgoing> tray, Item item, Outcome outcome) {
        long now = clock.instant().getEpochSecond();
        Outcome.Kind kind = outcome.kind();
        if (kind == Outcome.Kind.LATER) {
            // Imported history was in accounting already, if it is ever to be.
            boolean hopeless = item.run().getImported()
                    ? tray.failures(item.entry()) > 0
                    : now - item.outgoing().getCreatedTime() > LONGEST_WAIT_FOR_ROW.toSeconds();
            if (!hopeless) {
                tray.putOff(item.entry());
                return;
            }
            kind = Outcome.Kind.FAILED;
        }
        String word = kind.name().toLowerCase(Locale.ROOT);
        var receipt = Delivery.newBuilder()
                .setMessageId(item.outgoing().getId() + "/" + destination.name())
                .setOutgoingId(item.outgoing().getId())
                .setKind("writeback")
                .setCluster(item.run().getCluster())
                .setJobId(item.run().getJobId())
                .setOutcome(word)
                .setDeliveredTime(now)
                .setAttempts(tray.failures(item.entry()) + 1L)
                .setRecipient(destination.name())
                .setDetail(outcome.detail())
                .build();
        var unused = log.append(log.topics().deliveries(), receipt.getMessageId(), receipt);
        receipts.merge(word, 1L, Long::sum);
        tray.done(item.entry());
    }
}
