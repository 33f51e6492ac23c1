package weir.connectors.outbox;

import com.google.common.collect.HashMultiset;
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
import weir.schemas.avro.Outgoing;

/**
 * Decides whose message goes next. Recipients take turns, each with a queue and a retry deadline of their own, and
 * what exceeds a recipient's threshold is folded into a digest. It does no I/O, and other threads may look at it.
 */
final class Pacer {
    /** After so many refusals a message lets the others of its recipient go first: the fault may be its own. */
    private static final int TRIES_AT_THE_FRONT = 3;

    /** How long a digest from before a restart waits for members that the outbox no longer holds. */
    private static final Duration STRAGGLERS = Duration.ofMinutes(1);

    private final Pacing pacing;
    private final Map<String, Lane> lanes = new HashMap<>();
    private final Set<Lane> turns = new LinkedHashSet<>();
    private final Map<String, Ticket.Bundle> regrouping = new HashMap<>();
    private final Multiset<Long> open = HashMultiset.create();
    private final LongConsumer finished;
    private long bytes;

    /** @param finished told the outbox offset of each notice once all its recipients are settled */
    Pacer(Pacing pacing, LongConsumer finished) {
        this.finished = finished;
        this.pacing = pacing;
    }

    synchronized void add(
            long offset, Outgoing outgoing, List<String> recipients, Predicate<String> takesDigests, Instant now) {
        var siblings = new ArrayList<Ticket.Single>(recipients.size());
        for (String recipient : recipients) {
            Lane lane = lane(recipient);
            if (takesDigests.test(recipient) && lane.hasHadEnough(now)) {
                if (lane.folded == null) {
                    String messageId = MessageIds.of("digest", outgoing.getId() + "\n" + recipient);
                    lane.folded = new Ticket.Bundle(lane, messageId, now);
                }
                fold(lane.folded, offset, outgoing, now);
            } else {
                var ticket = new Ticket.Single(lane, offset, outgoing, siblings);
                siblings.add(ticket);
                lane.queue.add(ticket);
                open.add(offset);
                bytes += ticket.bytes();
            }
            turns.add(lane);
        }
    }

    /** Puts a notice back into the digest that was sealed, and perhaps sent, just before a restart. */
    synchronized void regroup(long offset, Outgoing outgoing, String recipient, Receipts.Seal seal, Instant now) {
        var bundle = regrouping.computeIfAbsent(seal.digestId(), id -> new Ticket.Bundle(lane(recipient), id, now));
        bundle.sealed = true;
        fold(bundle, offset, outgoing, now);
        if (bundle.mentions.size() >= seal.members()) {
            release(bundle);
        }
    }

    /** Counts a message from before a restart against its recipient's threshold. */
    synchronized void remember(String recipient, boolean digest, Instant time) {
        lane(recipient).received(digest, time);
    }

    synchronized boolean hasReady(Instant now) {
        return peek(now) != null;
    }

    /**
     * The tickets to serve with one message: a digest, or a notice for those of its recipients who can have it now.
     * Each stays until it is {@linkplain #settle settled}.
     */
    synchronized List<Ticket> take(Instant now, boolean shared) {
        Ticket next = peek(now);
        if (next == null) {
            return List.of();
        }
        List<Ticket> tickets = List.of(next);
        if (next.equals(next.lane.folded)) {
            var behind = List.copyOf(next.lane.queue);
            next.lane.folded = null;
            next.lane.queue.clear();
            next.lane.queue.add(next);
            next.lane.queue.addAll(behind);
        } else if (shared && next instanceof Ticket.Single single) {
            tickets = single.siblings.stream()
                    .filter(it -> it.lane.queue.contains(it) && !now.isBefore(it.lane.notBefore))
                    .map(Ticket.class::cast)
                    .toList();
        }
        for (Ticket ticket : tickets) {
            ticket.attempts++;
            turns.remove(ticket.lane);
            turns.add(ticket.lane);
        }
        return tickets;
    }

    synchronized void settle(Ticket ticket, boolean delivered, Instant now) {
        Lane lane = ticket.lane;
        lane.queue.remove(ticket);
        lane.deferrals = 0;
        lane.lastAnswer = null;
        if (delivered) {
            lane.received(ticket instanceof Ticket.Bundle, now);
        }
        if (lane.isEmpty()) {
            turns.remove(lane);
        }
        for (long offset : ticket.offsets()) {
            if (open.remove(offset, 1) == 1) {
                finished.accept(offset);
            }
        }
        bytes -= ticket.bytes();
    }

    /** Backs off for the ticket's recipient. Returns false instead if it has been refused for too long. */
    synchronized boolean defer(Ticket ticket, String answer, Instant now) {
        if (ticket.firstDeferred == null) {
            ticket.firstDeferred = now;
        } else if (!now.isBefore(ticket.firstDeferred.plus(pacing.giveUpAfter()))) {
            return false;
        }
        Lane lane = ticket.lane;
        lane.lastAnswer = answer;
        lane.notBefore = now.plus(pacing.retry().delay(++lane.deferrals));
        if (ticket.attempts >= TRIES_AT_THE_FRONT) {
            lane.queue.remove(ticket);
            lane.queue.add(ticket);
        }
        return true;
    }

    synchronized void tidy(Instant now) {
        for (var bundle : List.copyOf(regrouping.values())) {
            if (now.isAfter(bundle.lastAdded.plus(STRAGGLERS))) {
                release(bundle);
            }
        }
        if (regrouping.isEmpty()) {
            lanes.values().removeIf(lane -> lane.canBeForgotten(now));
        }
    }

    synchronized boolean isFull() {
        return bytes >= pacing.memory();
    }

    synchronized boolean holds(long offset) {
        return open.contains(offset);
    }

    synchronized int size() {
        return open.size();
    }

    synchronized long backingOff() {
        return turns.stream().filter(lane -> lane.deferrals > 0).count();
    }

    synchronized List<Waiting> waiting(Set<String> outgoingIds, Instant now) {
        var found = new ArrayList<Waiting>();
        for (Lane lane : turns) {
            int ahead = 0;
            Instant retry = lane.notBefore.isAfter(now) ? lane.notBefore : null;
            for (Ticket ticket : lane.queue) {
                describe(ticket, outgoingIds, ahead++, retry, found);
            }
            if (lane.folded != null) {
                describe(lane.folded, outgoingIds, ahead, lane.due(lane.folded), found);
            }
        }
        return found;
    }

    private static void describe(
            Ticket ticket, Set<String> outgoingIds, int ahead, @Nullable Instant notBefore, List<Waiting> found) {
        boolean digest = ticket instanceof Ticket.Bundle;
        List<String> ids = ticket instanceof Ticket.Bundle bundle
                ? bundle.mentions.stream().map(Mention::outgoingId).toList()
                : List.of(((Ticket.Single) ticket).outgoingId);
        for (String id : ids) {
            if (outgoingIds.contains(id)) {
                found.add(new Waiting(id, ticket.lane.recipient, digest, ahead, notBefore, ticket.lane.lastAnswer));
            }
        }
    }

    private @Nullable Ticket peek(Instant now) {
        for (Lane lane : turns) {
            Ticket ticket = lane.ready(now, isFull());
            if (ticket != null) {
                return ticket;
            }
        }
        return null;
    }

    private void fold(Ticket.Bundle bundle, long offset, Outgoing outgoing, Instant now) {
        bundle.add(offset, Mention.of(outgoing), now);
        open.add(offset);
        bytes += Ticket.Bundle.BYTES_PER_MENTION;
    }

    private void release(Ticket.Bundle bundle) {
        regrouping.remove(bundle.messageId);
        bundle.lane.queue.add(bundle);
        turns.add(bundle.lane);
    }

    private Lane lane(String recipient) {
        return lanes.computeIfAbsent(recipient, name -> new Lane(name, pacing));
    }
}
