package weir.connectors.slurm.writeback;

import static java.util.stream.Collectors.groupingBy;

import com.google.common.util.concurrent.AtomicLongMap;
import io.prometheus.metrics.core.metrics.Counter;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.worker.BatchHandler;
import weir.connectors.runtime.worker.BatchQueue;
import weir.connectors.runtime.worker.BatchWorker;
import weir.connectors.runtime.worker.RetryQueue;
import weir.schemas.ReceiptKeys;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Run;
import weir.schemas.avro.WriteBack;
import weir.schemas.stats.JobSummary;

/**
 * Takes the outbox's write-backs to one destination, in batches, and leaves a receipt for each. An outage is waited out.
 * A run that accounting does not have yet is postponed, and holds up nothing.
 */
public final class WriteBackWorker {
    /** Of its receipts. */
    public static final String KIND = "writeback";

    private static final Backoff IN_OUTAGE = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(15));
    private static final Backoff OF_ONE_RUN = new Backoff(Duration.ofSeconds(2), Duration.ofMinutes(5));
    /** The rest of a burst is usually a moment behind its first. */
    private static final Duration LINGER = Duration.ofMillis(500);
    /** Long enough for slurmdbd to come back from any outage and take in what slurmctld saved for it. */
    private static final Duration LONGEST_WAIT_FOR_ROW = Duration.ofDays(7);

    private record Item(TopicRecord<Outgoing> entry, Outgoing outgoing, Run run) {}

    private final TopicLog log;
    private final Destination destination;
    private final Throttle throttle;
    private final Clock clock;
    private final boolean shadow;
    private final Upstream upstream;
    private final Counter counter;
    private final AtomicLongMap<String> counts = AtomicLongMap.create();

    public WriteBackWorker(
            TopicLog log,
            Destination destination,
            Throttle throttle,
            boolean shadow,
            Clock clock,
            Monitoring monitoring) {
        this.log = log;
        this.destination = destination;
        this.throttle = throttle;
        this.clock = clock;
        this.shadow = shadow;
        upstream = monitoring.upstream(group(destination.name()), IN_OUTAGE);
        counter = monitoring.newCounter("weir_writebacks_total", "Receipts of write-backs.", "destination", "outcome");
        monitoring.status(name(), () -> upstream.describe(new TreeMap<>(counts.asMap())));
    }

    /** The consumer group of a destination's worker, without the topics' prefix. */
    public static String group(String destination) {
        return KIND + "-" + destination;
    }

    /** Also the name of its consumer group. */
    public String name() {
        return upstream.name();
    }

    public void run() {
        try (destination) {
            new BatchWorker<>(() -> log.join(log.topics().outbox(), name()), Handler::new, upstream, clock).run();
        }
    }

    private final class Handler implements BatchHandler<Outgoing> {
        private final RetryQueue<Outgoing> retries;
        private final Deque<Item> fresh = new ArrayDeque<>();
        private final BatchQueue<Item> batches = new BatchQueue<>();
        private Instant freshSince = Instant.EPOCH;

        Handler(GroupConsumer<Outgoing> consumer) {
            retries = new RetryQueue<>(
                    consumer,
                    entry -> log.append(log.topics().outbox(), entry.key(), entry.value()),
                    OF_ONE_RUN,
                    clock);
        }

        @Override
        public int room() {
            return retries.isFull() ? 0 : destination.batchSize() - fresh.size();
        }

        @Override
        public void add(List<TopicRecord<Outgoing>> entries) {
            freshSince = fresh.isEmpty() ? clock.instant() : freshSince;
            fresh.addAll(items(retries.admit(entries)));
        }

        @Override
        public boolean isReady() {
            int size = destination.batchSize();
            boolean filling = !fresh.isEmpty()
                    && fresh.size() < size
                    && Duration.between(freshSince, clock.instant()).abs().compareTo(LINGER) < 0;
            if (batches.isEmpty() && !filling) {
                // Retries fill half a batch at most, so that runs which accounting lacks cannot hold up new ones.
                List<Item> batch = items(retries.takeDue(Math.max(1, size / 2)));
                while (batch.size() < size && !fresh.isEmpty()) {
                    batch.add(fresh.removeFirst());
                }
                batch.stream()
                        .collect(groupingBy(item -> item.run().getCluster()))
                        .values()
                        .forEach(batches::add);
            }
            counts.put("put off", retries.size());
            return !batches.isEmpty();
        }

        @Override
        public Duration takeTurn() {
            return shadow ? Duration.ZERO : throttle.tryAcquire();
        }

        @Override
        public boolean serve() throws IOException, InterruptedException {
            batches.serveFirst(this::store, item -> false);
            return true;
        }

        private void store(List<Item> batch) throws IOException, InterruptedException {
            if (shadow) {
                batch.forEach(item -> settle(item, destination.dryRun(item.run())));
                return;
            }
            try {
                var outcomes = destination.store(
                        batch.get(0).run().getCluster(),
                        batch.stream().map(Item::run).toList());
                batch.forEach(
                        item -> settle(item, outcomes.getOrDefault(item.run().getRunKey(), CommentRow.NOT_ENDED)));
            } catch (IOException e) {
                destination.close();
                throw e;
            }
        }

        private List<Item> items(List<TopicRecord<Outgoing>> entries) {
            var items = new ArrayList<Item>();
            for (var entry : entries) {
                Outgoing outgoing = entry.value();
                if (outgoing != null
                        && outgoing.getBody() instanceof WriteBack writeBack
                        && JobSummary.isOurs(writeBack.getRun().getStatsSummary())) {
                    items.add(new Item(entry, outgoing, writeBack.getRun()));
                } else {
                    retries.done(entry);
                }
            }
            return items;
        }

        private void settle(Item item, WriteBackOutcome outcome) {
            long now = clock.instant().getEpochSecond();
            WriteBackOutcome.Kind kind = outcome.kind();
            if (kind == WriteBackOutcome.Kind.LATER) {
                // A loaded run is tried only twice, since accounting has it by now or never will.
                boolean givesUp = item.run().getImported()
                        ? retries.failures(item.entry()) > 0
                        : now - item.outgoing().getCreatedTime() > LONGEST_WAIT_FOR_ROW.toSeconds();
                if (!givesUp) {
                    retries.postpone(item.entry());
                    return;
                }
                kind = WriteBackOutcome.Kind.FAILED;
            }
            String word = kind.name().toLowerCase(Locale.ROOT);
            var receipt = Delivery.newBuilder()
                    .setMessageId(item.outgoing().getId() + "/" + destination.name())
                    .setOutgoingId(item.outgoing().getId())
                    .setKind(KIND)
                    .setCluster(item.run().getCluster())
                    .setJobId(item.run().getJobId())
                    .setOutcome(word)
                    .setDeliveredTime(now)
                    .setAttempts(retries.failures(item.entry()) + 1L)
                    .setRecipient(destination.name())
                    .setDetail(outcome.detail())
                    .build();
            receipt.setReceiptKey(ReceiptKeys.of(receipt));
            log.append(log.topics().deliveries(), receipt.getMessageId(), receipt);
            counter.labelValues(destination.name(), word).inc();
            counts.incrementAndGet(word);
            retries.done(item.entry());
        }
    }
}
