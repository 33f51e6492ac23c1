package weir.connectors.notify.outbox;

import com.google.common.collect.Comparators;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multiset;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Outgoing;

/**
 * Decides whose message goes next. Recipients take turns, each with a queue and a retry deadline of their own, and
 * what exceeds a recipient's threshold is folded into a digest. It does no I/O. Thread-safe.
 */
final class RecipientScheduler {
    /** After so many refusals a message lets the others of its recipient go first: the fault may be its own. */
    private static final int TRIES_AT_THE_FRONT = 3;

    /** How long a digest from before a restart waits for members that the outbox no longer holds. */
    private static final Duration WAIT_FOR_MEMBERS = Duration.ofMinutes(1);

    /** A notice waits for one of its recipients who is fewer messages behind than this, to go to them as one. */
    private static final int WORTH_WAITING = 8;

    private final OutboxSettings limits;
    private final boolean shared;
    private final Map<String, RecipientQueue> queues = new HashMap<>();
    private final Set<RecipientQueue> turns = new LinkedHashSet<>();
    private final Map<String, QueuedMessage.PendingDigest> regrouping = new HashMap<>();
    private final Multiset<Long> open = HashMultiset.create();
    private final LongConsumer finished;
    private long bytes;

    /**
     * @param shared whether one message can serve several recipients
     * @param finished told the outbox offset of each notice once all its recipients are settled
     */
    RecipientScheduler(OutboxSettings limits, boolean shared, LongConsumer finished) {
        this.shared = shared;
        this.finished = finished;
        this.limits = limits;
    }

    synchronized void add(
            long offset, Outgoing outgoing, List<String> recipients, Predicate<String> takesDigests, Instant now) {
        var siblings = new ArrayList<QueuedMessage.Single>(recipients.size());
        // A line in a digest would warn of nothing.
        boolean isAlert = outgoing.getBody() instanceof Notice notice && notice.getAlert() != null;
        for (String recipient : recipients) {
            RecipientQueue queue = queue(recipient);
            if (!isAlert && takesDigests.test(recipient) && queue.hasHadEnough(now)) {
                if (queue.nextDigest == null) {
                    String messageId = MessageIds.of("digest", outgoing.getId() + "\n" + recipient);
                    queue.nextDigest = new QueuedMessage.PendingDigest(queue, messageId, now);
                }
                fold(queue.nextDigest, offset, outgoing, now);
            } else {
                var queued = new QueuedMessage.Single(queue, offset, outgoing, siblings);
                siblings.add(queued);
                queue.messages.add(queued);
                open.add(offset);
                bytes += queued.bytes();
            }
            turns.add(queue);
        }
    }

    /** Puts a notice back into the digest that was recorded, and perhaps sent, just before a restart. */
    synchronized void regroup(
            long offset, Outgoing outgoing, String recipient, Receipts.UnfinishedDigest digest, Instant now) {
        var pending = regrouping.computeIfAbsent(
                digest.digestId(), id -> new QueuedMessage.PendingDigest(queue(recipient), id, now));
        pending.recorded = true;
        fold(pending, offset, outgoing, now);
        if (pending.entries.size() >= digest.members()) {
            release(pending);
        }
    }

    /** Counts a message from before a restart against its recipient's threshold. */
    synchronized void remember(String recipient, boolean digest, Instant time) {
        queue(recipient).received(digest, time);
    }

    synchronized boolean hasReady(Instant now) {
        return peek(now) != null;
    }

    /**
     * The messages to serve with one message: a digest, or a notice for those of its recipients whose next it is. They get
     * no other until it is {@linkplain #settle settled}, {@linkplain #defer deferred} or {@linkplain #putBack put back}.
     */
    synchronized List<QueuedMessage> take(Instant now) {
        QueuedMessage next = peek(now);
        if (next == null) {
            return List.of();
        }
        List<QueuedMessage> messages = List.of(next);
        if (next.equals(next.queue.nextDigest)) {
            var behind = List.copyOf(next.queue.messages);
            next.queue.nextDigest = null;
            next.queue.messages.clear();
            next.queue.messages.add(next);
            next.queue.messages.addAll(behind);
        } else if (shared && next instanceof QueuedMessage.Single single) {
            messages = single.siblings.stream()
                    .filter(it -> it.equals(it.queue.ready(now, isFull())))
                    .map(QueuedMessage.class::cast)
                    .toList();
        }
        for (QueuedMessage queued : messages) {
            queued.attempts++;
            queued.queue.busy = true;
            turns.remove(queued.queue);
            turns.add(queued.queue);
        }
        return messages;
    }

    /** The notices that are likely to be taken next. */
    synchronized List<QueuedMessage.Single> upcoming(int count, Instant now) {
        return turns.stream()
                .filter(queue -> !now.isBefore(queue.notBefore))
                .map(queue -> Iterables.get(queue.messages, queue.busy ? 1 : 0, null))
                .filter(QueuedMessage.Single.class::isInstance)
                .map(QueuedMessage.Single.class::cast)
                .limit(count)
                .toList();
    }

    /** For an outage, which does not count towards giving the message up. */
    synchronized void putBack(QueuedMessage queued) {
        queued.queue.busy = false;
        queued.firstDeferred = null;
    }

    synchronized void settle(QueuedMessage queued, SendResult answer, Instant now) {
        RecipientQueue queue = queued.queue;
        queue.busy = false;
        if (!answer.rest().isZero()) {
            queue.notBefore = now.plus(answer.rest());
        }
        queue.messages.remove(queued);
        queue.deferrals = 0;
        queue.lastAnswer = null;
        if (answer.verdict() == SendResult.Verdict.ACCEPTED || answer.verdict() == SendResult.Verdict.SHADOW) {
            queue.received(queued instanceof QueuedMessage.PendingDigest, now);
        }
        if (queue.isEmpty()) {
            turns.remove(queue);
        }
        for (long offset : queued.offsets()) {
            if (open.remove(offset, 1) == 1) {
                finished.accept(offset);
            }
        }
        bytes -= queued.bytes();
    }

    /** Backs off for the message's recipient. Returns false instead if it has been refused for too long. */
    synchronized boolean defer(QueuedMessage queued, SendResult answer, Instant now) {
        if (queued.firstDeferred == null) {
            queued.firstDeferred = now;
        } else if (!now.isBefore(queued.firstDeferred.plus(limits.giveUpAfter()))) {
            return false;
        }
        RecipientQueue queue = queued.queue;
        queue.busy = false;
        queue.lastAnswer = answer.detail();
        queue.notBefore = now.plus(Comparators.max(answer.rest(), limits.retry().delay(++queue.deferrals)));
        if (answer.blame() != SendResult.Blame.ROUTE && ++queued.deferrals >= TRIES_AT_THE_FRONT) {
            queue.messages.remove(queued);
            queue.messages.add(queued);
        }
        return true;
    }

    synchronized void tidy(Instant now) {
        for (var pending : List.copyOf(regrouping.values())) {
            if (now.isAfter(pending.lastAdded.plus(WAIT_FOR_MEMBERS))) {
                release(pending);
            }
        }
        if (regrouping.isEmpty()) {
            queues.values().removeIf(queue -> queue.canBeForgotten(now));
        }
    }

    synchronized boolean isFull() {
        return bytes >= limits.memory();
    }

    synchronized boolean holds(long offset) {
        return open.contains(offset);
    }

    synchronized int size() {
        return open.size();
    }

    synchronized long backingOff() {
        return turns.stream().filter(queue -> queue.deferrals > 0).count();
    }

    synchronized List<QueuePosition> waiting(Set<String> outgoingIds, Instant now) {
        var found = new ArrayList<QueuePosition>();
        for (RecipientQueue queue : turns) {
            int ahead = 0;
            Instant retry = queue.notBefore.isAfter(now) ? queue.notBefore : null;
            for (QueuedMessage queued : queue.messages) {
                describe(queued, outgoingIds, ahead++, retry, now, found);
            }
            if (queue.nextDigest != null) {
                describe(queue.nextDigest, outgoingIds, ahead, queue.due(queue.nextDigest), now, found);
            }
        }
        return found;
    }

    private void describe(
            QueuedMessage queued,
            Set<String> outgoingIds,
            int ahead,
            @Nullable Instant notBefore,
            Instant now,
            List<QueuePosition> found) {
        boolean digest = queued instanceof QueuedMessage.PendingDigest;
        List<String> ids = queued instanceof QueuedMessage.PendingDigest pending
                ? pending.entries.stream().map(DigestEntry::outgoingId).toList()
                : List.of(((QueuedMessage.Single) queued).outgoingId);
        for (String id : ids) {
            if (outgoingIds.contains(id)) {
                found.add(new QueuePosition(
                        id,
                        queued.queue.recipient,
                        digest,
                        ahead,
                        aheadInAll(queued.queue, ahead, now),
                        notBefore,
                        queued.queue.lastAnswer));
            }
        }
    }

    /** Each other recipient gets a turn for each of this one's, and one more if it comes first. */
    private long aheadInAll(RecipientQueue own, int ahead, Instant now) {
        double messages = 0;
        int turnsFirst = ahead + 1;
        for (RecipientQueue queue : turns) {
            if (queue.equals(own)) {
                turnsFirst = ahead;
            } else if (now.isBefore(queue.notBefore)) {
                continue;
            }
            for (QueuedMessage queued : Iterables.limit(queue.messages, turnsFirst)) {
                messages += shared && queued instanceof QueuedMessage.Single single ? 1.0 / single.siblings.size() : 1;
            }
        }
        return Math.max(ahead, (long) messages);
    }

    private @Nullable QueuedMessage peek(Instant now) {
        for (RecipientQueue queue : turns) {
            QueuedMessage queued = queue.ready(now, isFull());
            if (queued != null && !awaitsAnotherRecipient(queued, now)) {
                return queued;
            }
        }
        return null;
    }

    /** It waits only for older notices, so no two wait for each other. */
    private boolean awaitsAnotherRecipient(QueuedMessage queued, Instant now) {
        return shared
                && queued instanceof QueuedMessage.Single single
                && single.siblings.stream()
                        .anyMatch(other -> !now.isBefore(other.queue.notBefore)
                                && other.queue.first() instanceof QueuedMessage.Single first
                                && first.offset < single.offset
                                && Iterables.contains(Iterables.limit(other.queue.messages, WORTH_WAITING), other));
    }

    private void fold(QueuedMessage.PendingDigest pending, long offset, Outgoing outgoing, Instant now) {
        pending.add(offset, DigestEntry.of(outgoing), now);
        open.add(offset);
        bytes += QueuedMessage.PendingDigest.BYTES_PER_ENTRY;
    }

    private void release(QueuedMessage.PendingDigest pending) {
        regrouping.remove(pending.messageId);
        pending.queue.messages.add(pending);
        turns.add(pending.queue);
    }

    private RecipientQueue queue(String recipient) {
        return queues.computeIfAbsent(recipient, name -> new RecipientQueue(name, limits));
    }
}
