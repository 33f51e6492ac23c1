package weir.connectors.outbox;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.connectors.log.Entry;
import weir.connectors.log.Inbox;
import weir.connectors.log.Log;
import weir.connectors.log.Reader;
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

    private static final Duration IDLE_POLL = Duration.ofMillis(200);
    private static final Duration EMPTY_POLL = Duration.ofSeconds(2);

    private static final Duration SLOW_SEND = Duration.ofMillis(100);
    private static final Duration CHORES = Duration.ofSeconds(1);
    private static final Duration CLOCK_SKEW = Duration.ofHours(1);

    private final Log log;
    private final Courier courier;
    private final Pacing pacing;
    private final Clock clock;
    private final Sender sender;
    private volatile Pacer pacer;
    private @Nullable Receipts receipts;

    public OutboxWorker(Log log, Courier courier, Pacing pacing, Clock clock, Tally tally) {
        this.log = log;
        this.courier = courier;
        this.pacing = pacing;
        this.clock = clock;
        this.sender = new Sender(log, courier, new Pace(pacing.rate(), clock), clock, tally);
        this.pacer = new Pacer(pacing);
    }

    /** Runs until interrupted. It may be run again after a failure. */
    public void run() {
        try (Inbox<Outgoing> inbox = log.inbox(log.topics().outbox(), courier.kind())) {
            Duration wait = IDLE_POLL;
            boolean wasAway = false;
            Instant choresDone = clock.instant();
            while (!Thread.currentThread().isInterrupted()) {
                read(inbox, wait, wasAway);
                Instant before = clock.instant();
                wait = sender.step(pacer)
                        .filter(it -> it.compareTo(IDLE_POLL) < 0)
                        .orElse(pacer.size() == 0 ? EMPTY_POLL : IDLE_POLL);
                wasAway = clock.instant().isAfter(before.plus(SLOW_SEND));
                if (Duration.between(choresDone, clock.instant()).abs().compareTo(CHORES) >= 0) {
                    choresDone = clock.instant();
                    pacer.tidy(choresDone);
                    commit(inbox);
                }
            }
        } finally {
            dropAll();
            courier.hangUp();
        }
    }

    /** Messages read and not yet settled, counted for each recipient. */
    public int queued() {
        return pacer.size();
    }

    /** Recipients whose last message was refused for now. */
    public long backingOff() {
        return pacer.backingOff();
    }

    /** Why the last try reached nobody; empty while the route works. */
    public Optional<String> outage() {
        return sender.outage();
    }

    public List<Waiting> waiting(Set<String> outgoingIds) {
        return pacer.waiting(outgoingIds, clock.instant());
    }

    private void read(Inbox<Outgoing> inbox, Duration wait, boolean wasAway) {
        if (pacer.isFull()) {
            inbox.idle(wait.plusMillis(1));
            if (inbox.wasRevoked()) {
                dropAll();
            }
            return;
        }
        // The consumer counts in whole milliseconds, and would spin through the last fraction.
        List<Entry<Outgoing>> entries = poll(inbox, wait.isZero() ? wait : wait.plusNanos(999_999));
        if (entries.size() >= BACKLOG_SIGN || wasAway) {
            catchUp(inbox);
        }
    }

    /** Reads all that is there before choosing the next message. */
    private void catchUp(Inbox<Outgoing> inbox) {
        var ends = log.endOffsets(log.topics().outbox());
        while (!inbox.hasReached(ends) && !pacer.isFull()) {
            poll(inbox, IDLE_POLL);
        }
    }

    private List<Entry<Outgoing>> poll(Inbox<Outgoing> inbox, Duration wait) {
        List<Entry<Outgoing>> entries = inbox.poll(BATCH, wait);
        if (inbox.wasRevoked()) {
            dropAll();
        }
        for (Entry<Outgoing> entry : entries) {

            Outgoing outgoing = entry.value();
            if (outgoing != null && outgoing.getBody() instanceof Notice notice) {
                admit(entry, outgoing, notice);
            }
        }
        return entries;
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
                .map(resend -> resend.kind().equals(courier.kind()) ? List.of(resend.recipient()) : List.<String>of())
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
            try (Reader<Delivery> reader = log.reader(topic, log.offsetsAt(topic, since))) {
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

    private void commit(Inbox<Outgoing> inbox) {
        sender.flush();
        pacer.oldestOpen()
                .ifPresentOrElse(offset -> inbox.commit(new Entry<>(0, offset - 1, 0, "", null)), inbox::commitAll);
    }

    private void dropAll() {
        pacer = new Pacer(pacing);
        receipts = null;
    }
}
