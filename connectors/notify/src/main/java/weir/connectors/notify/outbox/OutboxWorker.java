package weir.connectors.notify.outbox;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicReader;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.text.Words;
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
 *   <li>Each connection has one message in flight, and Kafka has its receipt before that connection's next starts. A
 *       crash therefore repeats at most one for each, under the same Message-ID.
 *   <li>The outbox is committed up to the oldest open record. After a restart the receipts say which later ones are done.
 * </ul>
 */
public final class OutboxWorker {
    private static final int BATCH = 500;
    private static final int BACKLOG_SIGN = 50;

    private static final Duration BETWEEN_TIDYING = Duration.ofSeconds(1);
    private static final Duration CLOCK_SKEW = Duration.ofHours(1);

    private final TopicLog log;

    private final OutboxSettings limits;
    private final Clock clock;

    private final DeliveryCounters tally;

    private final Upstream upstream;
    private volatile DeliveryChannel channel;
    private volatile DeliveryChannel wanted;
    private volatile RecipientScheduler scheduler;
    private volatile RouteState route;

    public OutboxWorker(
            TopicLog log, DeliveryChannel channel, OutboxSettings limits, Clock clock, Monitoring monitoring) {
        this.log = log;
        this.channel = channel;
        this.wanted = channel;
        this.limits = limits;
        this.clock = clock;
        String kind = channel.kind();

        tally = new DeliveryCounters(kind, monitoring);

        upstream = channel.hasOneServer()
                ? monitoring.upstream(kind, RouteState.OUTAGE)
                : new Upstream(kind, RouteState.OUTAGE, clock);
        route = newRoute();
        scheduler = new RecipientScheduler(limits, false, offset -> {});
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
                "1 while the mail server or a webhook takes nothing",
                values -> values.add(outage().isEmpty() ? 0 : 1, kind),
                "kind");
    }

    /** Runs until interrupted. It may be run again after a failure. */
    public void run() {
        try {
            while (!Thread.currentThread().isInterrupted()) {
                takeUpWanted();
                new BatchWorker<>(() -> log.join(log.topics().outbox(), channel.kind()), Handler::new, upstream, clock)
                        .runWhile(() -> !isOutdated());
            }
        } finally {
            scheduler = new RecipientScheduler(limits, false, offset -> {});
        }
    }

    /** Finishes what is in flight, and then reads the outbox again from its oldest open record, as after a restart. */
    public void use(DeliveryChannel next) {
        wanted = next;
    }

    /** For the status. */
    public String describe() {
        long backingOff = scheduler.backingOff();
        return scheduler.size() + " queued, " + tally.describe()
                + (backingOff > 0 ? ", " + backingOff + " backing off" : "")
                + (route.failing() > 0 && outage().isEmpty()
                        ? ", " + Words.count(route.failing(), "connection") + " turned away"
                        : "")
                + outage().map(reason -> "; DOWN: " + reason).orElse("");
    }

    /** Why the last try reached nobody; empty while the route works. */
    public Optional<String> outage() {
        return upstream.trouble().or(channel::outage);
    }

    public List<QueuePosition> waiting(Set<String> outgoingIds) {
        return scheduler.waiting(outgoingIds, clock.instant());
    }

    /** About how long the messages before this one will take, at the present pace. */
    public Duration timeFor(QueuePosition position) {
        return route.timeFor(position);
    }

    @SuppressWarnings("ReferenceEquality") // Channels are records, and an equal one still has other connections.
    private boolean isOutdated() {
        return channel != wanted;
    }

    private void takeUpWanted() {
        if (isOutdated()) {
            DeliveryChannel old = channel;
            channel = wanted;
            old.replacedBy(channel);
        }
    }

    private RouteState newRoute() {
        return new RouteState(limits.rate(), channel.connections(), channel.hasOneServer(), upstream, clock);
    }

    /** Reads and commits the outbox. The connections send on threads of their own, so it has no call to make. */
    private final class Handler implements BatchHandler<Outgoing> {
        private final GroupConsumer<Outgoing> consumer;
        private final Queue<Long> finished = new ConcurrentLinkedQueue<>();
        private final Sender sender;
        private final Connections connections;
        private @Nullable Receipts receipts;
        // Where there are signs of a backlog, all of it is read before the next message is chosen.
        private @Nullable Map<Integer, Long> readTo;
        private Instant tidied = Instant.EPOCH;

        Handler(GroupConsumer<Outgoing> consumer) {
            this.consumer = consumer;
            scheduler = new RecipientScheduler(limits, channel.hasOneServer(), finished::add);
            route = newRoute();
            sender = new Sender(log, channel, scheduler, route, clock, tally);
            connections = new Connections(channel, scheduler, route, sender, clock);
            connections.start();
        }

        @Override
        public int room() {
            return scheduler.isFull() ? 0 : BATCH;
        }

        @Override
        public void add(List<TopicRecord<Outgoing>> entries) {
            if (entries.size() >= BACKLOG_SIGN && readTo == null) {
                connections.pause();
                readTo = log.endOffsets(log.topics().outbox());
            }
            for (TopicRecord<Outgoing> entry : entries) {
                Outgoing outgoing = entry.value();
                if (outgoing != null && outgoing.getBody() instanceof Notice notice) {
                    admit(entry, outgoing, notice);
                }
                finished.add(entry.offset());
            }
            keepUp();
        }

        @Override
        public boolean isReady() {
            keepUp();
            return false;
        }

        @Override
        public boolean serve() {
            return false;
        }

        @Override
        public void endCalls() {
            connections.stop();
            markFinished();
        }

        private void keepUp() {
            connections.throwFailure();
            if (!consumer.isAssigned()) {
                channel.standBy();
            }
            markFinished();
            Instant now = clock.instant();
            if (Duration.between(tidied, now).abs().compareTo(BETWEEN_TIDYING) >= 0) {
                tidied = now;
                scheduler.tidy(now);
            }
            if (readTo == null || scheduler.isFull() || consumer.hasReached(readTo)) {
                readTo = null;
                connections.resume();
            }
        }

        private void markFinished() {
            for (Long offset = finished.poll(); offset != null; offset = finished.poll()) {
                if (!scheduler.holds(offset)) {
                    consumer.done(new Position(log.topics().outbox().name(), 0, offset));
                }
            }
        }

        private void admit(TopicRecord<Outgoing> entry, Outgoing outgoing, Notice notice) {
            var fresh = new ArrayList<String>();
            for (String recipient : recipients(outgoing, notice)) {
                if (receipts == null) {
                    receipts = recover(Instant.ofEpochMilli(entry.timestamp()));
                }
                Optional<Receipts.UnfinishedDigest> digest = receipts.takeUnfinished(outgoing.getId(), recipient);
                if (digest.isPresent()) {
                    scheduler.regroup(entry.offset(), outgoing, recipient, digest.get(), clock.instant());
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
                boolean digest = MessageIds.isOfDigest(receipt);
                scheduler.remember(requireNonNullElse(receipt.getRecipient(), ""), digest, time);
            }
        }
    }
}
