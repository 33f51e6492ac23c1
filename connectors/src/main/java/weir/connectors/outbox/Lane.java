package weir.connectors.outbox;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What waits for one recipient, and what that recipient has had lately. */
final class Lane {
    final String recipient;
    final Set<Ticket> queue = new LinkedHashSet<>();
    Ticket.@Nullable Bundle folded;
    Instant notBefore = Instant.EPOCH;
    int deferrals;

    @Nullable
    String lastAnswer;

    private final Pacing pacing;
    private final Deque<Instant> sent = new ArrayDeque<>();
    private Instant lastDigest = Instant.EPOCH;

    Lane(String recipient, Pacing pacing) {
        this.recipient = recipient;
        this.pacing = pacing;
    }

    /** What waits counts too, or the end of a long outage would be a flood. */
    boolean hasHadEnough(Instant now) {
        forgetBefore(now.minus(pacing.window()));
        return pacing.threshold() > 0 && sent.size() + queue.size() >= pacing.threshold();
    }

    void received(boolean digest, Instant time) {
        if (digest) {
            lastDigest = time;
        } else if (pacing.threshold() > 0) {
            sent.add(time);
            if (sent.size() > pacing.threshold()) {
                sent.removeFirst();
            }
        }
    }

    /** @param cramped whether memory has run out, which waiting for the window would not mend */
    @Nullable
    Ticket ready(Instant now, boolean cramped) {
        if (now.isBefore(notBefore)) {
            return null;
        }
        Ticket first = queue.isEmpty() ? null : queue.iterator().next();
        if (folded == null || first instanceof Ticket.Bundle) {
            return first;
        }
        // A digest follows the mails before it, unless those never stop coming.
        boolean itsTurn = first == null || !now.isBefore(folded.opened.plus(pacing.window()));
        return (itsTurn && !now.isBefore(due(folded))) || (cramped && first == null) ? folded : first;
    }

    Instant due(Ticket.Bundle bundle) {
        Instant complete =
                Collections.min(List.of(bundle.lastAdded.plus(pacing.quiet()), bundle.opened.plus(pacing.window())));
        return Collections.max(List.of(complete, lastDigest.plus(pacing.window())));
    }

    boolean isEmpty() {
        return queue.isEmpty() && folded == null;
    }

    boolean canBeForgotten(Instant now) {
        Instant horizon = now.minus(pacing.window());
        forgetBefore(horizon);
        return isEmpty() && sent.isEmpty() && lastDigest.isBefore(horizon);
    }

    private void forgetBefore(Instant horizon) {
        while (!sent.isEmpty() && !sent.getFirst().isAfter(horizon)) {
            sent.removeFirst();
        }
    }
}
