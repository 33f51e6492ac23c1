package weir.connectors.notify.outbox;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicReader;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.worker.BatchHandler;
import weir.connectors.runtime.worker.BatchWorker;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Outgoing;

/**
 * Follows the outbox for one channel.
 *
 * <ul>
 *   <li>It reads ahead, as far as its memory allows, so that one recipient's flood does not hide another's message.
 *   <li>One message is in flight at a time, and Kafka has its receipt before the next starts. A crash therefore repeats
 *       at most that one, under the same Message-ID.
 *   <li>The outbox is committed up to the oldest open record. After a restart the receipts say which later ones are done.
 * </ul>
 */
public final class OutboxWorker {
    private static final int BATCH = 500;
    private static final int BACKLOG_SIGN = 50;
    private static final Backoff OUTAGE = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(30));
    private static final Duration SLOW_SEND = Duration.ofMillis(100);
    private static final Duration BETWEEN_TIDYING = Duration.ofSeconds(1);
    private static final Duration CLOCK_SKEW = Duration.ofHours(1);

    private final TopicLog log;
    private final DeliveryChannel channel;
    private final OutboxSettings limits;
    private final Clock clock;
    private final RouteLimiter limiter;
    private final DeliveryCounters tally;
    private final Sender sender;
    private final Upstream upstream;
    private volatile RecipientScheduler scheduler;

    public OutboxWorker(
            TopicLog log, DeliveryChannel channel, OutboxSettings limits, Clock clock, Monitoring monitoring) {
        this.log = log;
        this.channel = channel;
        this.limits = limits;
        this.clock = clock;
        String kind = channel.kind();
        limiter = new RouteLimiter(limits.rate(), clock);
        tally = new DeliveryCounters(kind, monitoring);
        sender = new Sender(log, channel, limiter, clock, tally);
        upstream = monitoring.upstream(kind, OUTAGE);
        scheduler = new RecipientScheduler(limits, offset -> {});
        monitoring.gauges(
                "weir_messages_queued",
                "Messages read from the outbox and not done with, counted for each recipient",
                values -> values.add(scheduler.size(), kind),
                "kind");
        monitoring.gauges(
                "weir_recipients_backing_off",
                "Recipients whose last message was refused for now",
                values -> values.add((double) scheduler.backingOff(), kind),
                "kind");
        monitoring.gauges(
                "weir_route_down",
                "1 while the last try reached no server",
                values -> values.add(upstream.isUp() ? 0 : 1, kind),
                "kind");
    }

    /** Runs until interrupted. It may be run again after a failure. */
    public void run() {
        try {
            new BatchWorker<>(() -> log.join(log.topics().outbox(), channel.kind()), Handler::new, upstream, clock)
                    .run();
        } finally {
            scheduler = new RecipientScheduler(limits, offset -> {});
            channel.hangUp();
        }
    }

    /** For the status. */
    public String describe() {
        long backingOff = scheduler.backingOff();
        return scheduler.size() + " queued, " + tally.describe()
                + (backingOff > 0 ? ", " + backingOff + " backing off" : "")
                + outage().map(reason -> "; DOWN: " + reason).orElse("");
    }

    /** Why the last try reached nobody; empty while the route works. */
    public Optional<String> outage() {
        return upstream.trouble();
    }

    public List<QueuePosition> waiting(Set<String> outgoingIds) {
        return scheduler.waiting(outgoingIds, clock.instant());
    }

    private final class Handler implements BatchHandler<Outgoing> {
        private final GroupConsumer<Outgoing> consumer;
        private @Nullable Receipts receipts;
        // Where there are signs of a backlog, all of it is read before the next message is chosen.
        private Map<Integer, Long> readTo = Map.of();
        private boolean mayBeBehind;
        private Instant tidied = Instant.EPOCH;

        Handler(GroupConsumer<Outgoing> consumer) {
            this.consumer = consumer;
            scheduler = new RecipientScheduler(
                    limits,
                    offset -> consumer.done(new Position(log.topics().outbox().name(), 0, offset)));
        }

        @Override
        public int room() {
            return scheduler.isFull() ? 0 : BATCH;
        }

        @Override
        public void add(List<TopicRecord<Outgoing>> entries) {
            mayBeBehind |= entries.size() >= BACKLOG_SIGN && consumer.hasReached(readTo);
            for (TopicRecord<Outgoing> entry : entries) {
                Outgoing outgoing = entry.value();
                if (outgoing != null && outgoing.getBody() instanceof Notice notice) {
                    admit(entry, outgoing, notice);
                }
                if (!scheduler.holds(entry.offset())) {
                    consumer.done(entry.position());
                }
            }
        }

        @Override
        public boolean isReady() {
            Instant now = clock.instant();
            if (Duration.between(tidied, now).abs().compareTo(BETWEEN_TIDYING) >= 0) {
                tidied = now;
                scheduler.tidy(now);
            }
            if (!scheduler.hasReady(now)) {
                sender.hangUpIfIdle();
                return false;
            }
            if (mayBeBehind) {
                mayBeBehind = false;
                readTo = log.endOffsets(log.topics().outbox());
            }
            return scheduler.isFull() || consumer.hasReached(readTo);
        }

        @Override
        public Duration takeTurn() {
            return limiter.tryAcquire();
        }

        @Override
        public boolean serve() throws IOException {
            Instant slow = clock.instant().plus(SLOW_SEND);
            sender.sendNext(scheduler);
            mayBeBehind = clock.instant().isAfter(slow);
            return true;
        }

        private void admit(TopicRecord<Outgoing> entry, Outgoing outgoing, Notice notice) {
            var fresh = new ArrayList<String>();
            for (String recipient : recipients(outgoing, notice)) {
                if (receipts == null) {
                    receipts = recover(Instant.ofEpochMilli(entry.timestamp()));
                }
                Optional<Receipts.Seal> seal = receipts.takeSeal(outgoing.getId(), recipient);
                if (seal.isPresent()) {
                    scheduler.regroup(entry.offset(), outgoing, recipient, seal.get(), clock.instant());
                } else if (receipts.isNew(outgoing.getId(), recipient)) {
                    channel.objection(recipient)
                            .ifPresentOrElse(
                                    reason -> sender.skip(outgoing, recipient, reason), () -> fresh.add(recipient));
                }
            }
            scheduler.add(entry.offset(), outgoing, fresh, channel::takesDigests, clock.instant());
        }

        private List<String> recipients(Outgoing outgoing, Notice notice) {
            return Resend.parse(outgoing.getId())
                    .map(resend ->
                            resend.kind().equals(channel.kind()) ? List.of(resend.recipient()) : List.<String>of())
                    .orElseGet(() -> channel.recipients(notice));
        }

        /** No receipt is older than its outbox record, so only those since the first open record matter. */
        private Receipts recover(Instant oldestOpen) {
            var topic = log.topics().deliveries();
            Instant windowStart = clock.instant().minus(limits.window());
            Instant since = (oldestOpen.isBefore(windowStart) ? oldestOpen : windowStart).minus(CLOCK_SKEW);
            var ends = log.endOffsets(topic);
            return new Receipts(sink -> {
                if (ends.values().stream().allMatch(end -> end == 0)) {
                    return;
                }
                try (TopicReader<Delivery> reader = log.reader(topic, log.offsetsAt(topic, since))) {
                    reader.readUntil(ends, entry -> {
                        Delivery receipt = requireNonNull(entry.value());
                        if (receipt.getKind().equals(channel.kind())) {
                            sink.accept(receipt);
                            count(receipt, windowStart);
                        }
                    });
                }
            });
        }

        private void count(Delivery receipt, Instant windowStart) {
            Instant time = Instant.ofEpochSecond(receipt.getDeliveredTime());
            if (time.isAfter(windowStart)
                    && (DeliveryOutcome.SENT.isOf(receipt) || DeliveryOutcome.SHADOW.isOf(receipt))) {
                boolean digest = receipt.getOutgoingId().equals(receipt.getMessageId());
                scheduler.remember(requireNonNullElse(receipt.getRecipient(), ""), digest, time);
            }
        }
    }
}
