package weir.connectors.outbox;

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
import weir.connectors.log.Entry;
import weir.connectors.log.GroupConsumer;
import weir.connectors.log.Log;
import weir.connectors.log.Position;
import weir.connectors.log.TopicReader;
import weir.connectors.retry.Backoff;
import weir.connectors.retry.Upstream;
import weir.connectors.status.Monitoring;
import weir.connectors.worker.BatchHandler;
import weir.connectors.worker.BatchWorker;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Outgoing;

/**
 * Follows the outbox for one courier.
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

    private final Log log;
    private final Courier courier;
    private final Pacing pacing;
    private final Clock clock;
    private final Pace pace;
    private final Tally tally;
    private final Sender sender;
    private final Upstream upstream;
    private volatile Pacer pacer;

    public OutboxWorker(Log log, Courier courier, Pacing pacing, Clock clock, Monitoring monitoring) {
        this.log = log;
        this.courier = courier;
        this.pacing = pacing;
        this.clock = clock;
        String kind = courier.kind();
        pace = new Pace(pacing.rate(), clock);
        tally = new Tally(kind, monitoring);
        sender = new Sender(log, courier, pace, clock, tally);
        upstream = monitoring.upstream(kind, OUTAGE);
        pacer = new Pacer(pacing, offset -> {});
        monitoring.gauges(
                "weir_messages_queued",
                "Messages read from the outbox and not done with, counted for each recipient",
                values -> values.add(pacer.size(), kind),
                "kind");
        monitoring.gauges(
                "weir_recipients_backing_off",
                "Recipients whose last message was refused for now",
                values -> values.add((double) pacer.backingOff(), kind),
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
            new BatchWorker<>(() -> log.join(log.topics().outbox(), courier.kind()), Handler::new, upstream, clock)
                    .run();
        } finally {
            pacer = new Pacer(pacing, offset -> {});
            courier.hangUp();
        }
    }

    /** For the status. */
    public String describe() {
        long backingOff = pacer.backingOff();
        return pacer.size() + " queued, " + tally.describe()
                + (backingOff > 0 ? ", " + backingOff + " backing off" : "")
                + outage().map(reason -> "; DOWN: " + reason).orElse("");
    }

    /** Why the last try reached nobody; empty while the route works. */
    public Optional<String> outage() {
        return upstream.trouble();
    }

    public List<Waiting> waiting(Set<String> outgoingIds) {
        return pacer.waiting(outgoingIds, clock.instant());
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
            pacer = new Pacer(
                    pacing,
                    offset -> consumer.done(new Position(log.topics().outbox().name(), 0, offset)));
        }

        @Override
        public int room() {
            return pacer.isFull() ? 0 : BATCH;
        }

        @Override
        public void add(List<Entry<Outgoing>> entries) {
            mayBeBehind |= entries.size() >= BACKLOG_SIGN && consumer.hasReached(readTo);
            for (Entry<Outgoing> entry : entries) {
                Outgoing outgoing = entry.value();
                if (outgoing != null && outgoing.getBody() instanceof Notice notice) {
                    admit(entry, outgoing, notice);
                }
                if (!pacer.holds(entry.offset())) {
                    consumer.done(entry.position());
                }
            }
        }

        @Override
        public boolean isReady() {
            Instant now = clock.instant();
            if (Duration.between(tidied, now).abs().compareTo(BETWEEN_TIDYING) >= 0) {
                tidied = now;
                pacer.tidy(now);
            }
            if (!pacer.hasReady(now)) {
                sender.hangUpIfIdle();
                return false;
            }
            if (mayBeBehind) {
                mayBeBehind = false;
                readTo = log.endOffsets(log.topics().outbox());
            }
            return pacer.isFull() || consumer.hasReached(readTo);
        }

        @Override
        public Duration takeTurn() {
            return pace.tryAcquire();
        }

        @Override
        public boolean serve() throws IOException {
            Instant slow = clock.instant().plus(SLOW_SEND);
            sender.sendNext(pacer);
            mayBeBehind = clock.instant().isAfter(slow);
            return true;
        }

        private void admit(Entry<Outgoing> entry, Outgoing outgoing, Notice notice) {
            var fresh = new ArrayList<String>();
            for (String recipient : recipients(outgoing, notice)) {
                if (receipts == null) {
                    receipts = recover(Instant.ofEpochMilli(entry.timestamp()));
                }
                Optional<Receipts.Seal> seal = receipts.takeSeal(outgoing.getId(), recipient);
                if (seal.isPresent()) {
                    pacer.regroup(entry.offset(), outgoing, recipient, seal.get(), clock.instant());
                } else if (receipts.isNew(outgoing.getId(), recipient)) {
                    courier.objection(recipient)
                            .ifPresentOrElse(
                                    reason -> sender.skip(outgoing, recipient, reason), () -> fresh.add(recipient));
                }
            }
            pacer.add(entry.offset(), outgoing, fresh, courier::takesDigests, clock.instant());
        }

        private List<String> recipients(Outgoing outgoing, Notice notice) {
            return Resend.parse(outgoing.getId())
                    .map(resend ->
                            resend.kind().equals(courier.kind()) ? List.of(resend.recipient()) : List.<String>of())
                    .orElseGet(() -> courier.recipients(notice));
        }

        /** No receipt is older than its outbox record, so only those since the first open record matter. */
        private Receipts recover(Instant oldestOpen) {
            var topic = log.topics().deliveries();
            Instant windowStart = clock.instant().minus(pacing.window());
            Instant since = (oldestOpen.isBefore(windowStart) ? oldestOpen : windowStart).minus(CLOCK_SKEW);
            var ends = log.endOffsets(topic);
            return new Receipts(sink -> {
                if (ends.values().stream().allMatch(end -> end == 0)) {
                    return;
                }
                try (TopicReader<Delivery> reader = log.reader(topic, log.offsetsAt(topic, since))) {
                    reader.readUntil(ends, entry -> {
                        Delivery receipt = requireNonNull(entry.value());
                        if (receipt.getKind().equals(courier.kind())) {
                            sink.accept(receipt);
                            count(receipt, windowStart);
                        }
                    });
                }
            });
        }

        private void count(Delivery receipt, Instant windowStart) {
            Instant time = Instant.ofEpochSecond(receipt.getDeliveredTime());
            if (time.isAfter(windowStart) && (Outcome.SENT.isOf(receipt) || Outcome.SHADOW.isOf(receipt))) {
                boolean digest = receipt.getOutgoingId().equals(receipt.getMessageId());
                pacer.remember(requireNonNullElse(receipt.getRecipient(), ""), digest, time);
            }
        }
    }
}
