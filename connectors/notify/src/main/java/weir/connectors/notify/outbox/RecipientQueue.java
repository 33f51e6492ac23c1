package weir.connectors.notify.outbox;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What waits for one recipient, and what that recipient has had lately. */
final class RecipientQueue {
    final String recipient;
    final Set<QueuedMessage> messages = new LinkedHashSet<>();
    QueuedMessage.@Nullable PendingDigest nextDigest;
    /** Whether its first message is in flight. No other goes meanwhile, which keeps their order. */
    boolean busy;

    Instant notBefore = Instant.EPOCH;

    int deferrals;

    @Nullable
    String lastAnswer;

    private final OutboxSettings limits;
    private final Deque<Instant> sent = new ArrayDeque<>();
    private Instant lastDigest = Instant.EPOCH;

    RecipientQueue(String recipient, OutboxSettings limits) {
        this.recipient = recipient;
        this.limits = limits;
    }

    /** What waits counts too, or the end of a long outage would be a flood. */
    boolean hasHadEnough(Instant now) {
        forgetBefore(now.minus(limits.window()));
        return limits.threshold() > 0 && sent.size() + messages.size() >= limits.threshold();
    }

    void received(boolean digest, Instant time) {
        if (digest) {
            lastDigest = time;
        } else if (limits.threshold() > 0) {
            sent.add(time);
            if (sent.size() > limits.threshold()) {
                sent.removeFirst();
            }
        }
    }

    /** @param outOfMemory whether memory has run out, which waiting for the window would not mend */
    @Nullable
    QueuedMessage ready(Instant now, boolean outOfMemory) {
        if (busy || now.isBefore(notBefore)) {
            return null;
        }
        QueuedMessage first = first();
        if (nextDigest == null || first instanceof QueuedMessage.PendingDigest) {
            return first;
        }
        // A digest follows the mails before it, unless those never stop coming.
        boolean itsTurn = first == null || !now.isBefore(nextDigest.opened.plus(limits.window()));
        return (itsTurn && !now.isBefore(due(nextDigest))) || (outOfMemory && first == null) ? nextDigest : first;
    }

    @Nullable
    QueuedMessage first() {
        return messages.isEmpty() ? null : messages.iterator().next();
    }

    Instant due(QueuedMessage.PendingDigest pending) {
        Instant complete =
                Collections.min(List.of(pending.lastAdded.plus(limits.quiet()), pending.opened.plus(limits.window())));
        return Collections.max(List.of(complete, lastDigest.plus(limits.window())));
    }

    boolean isEmpty() {
        return messages.isEmpty() && nextDigest == null;
    }

    boolean canBeForgotten(Instant now) {
        Instant horizon = now.minus(limits.window());
        forgetBefore(horizon);
        return isEmpty() && !now.isBefore(notBefore) && sent.isEmpty() && lastDigest.isBefore(horizon);
    }

    private void forgetBefore(Instant horizon) {
        while (!sent.isEmpty() && !sent.getFirst().isAfter(horizon)) {
            sent.removeFirst();
        }
    }
}
