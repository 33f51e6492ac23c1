package weir.connectors.notify.outbox;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import weir.connectors.notify.outbox.SendResult.Blame;
import weir.connectors.notify.outbox.SendResult.Verdict;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Upstream;

/**
 * What the answers on all connections say of the route, and so when each may send. Thread-safe.
 *
 * <p>A connection that fails rests alone, since a server may allow fewer than Weir opens. Once all have failed the route
 * is down, and one message at a time tries it.
 */
final class RouteState {
    static final Backoff OUTAGE = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(30));
    /** So many recipients refused in a row, for no clear reason, are taken for everybody. */
    private static final int EVERYBODY = 5;
    /** The mean time of a try follows about this many of the latest. */
    private static final int TRIES_IN_MEAN = 16;

    private final Rate rate;
    private final boolean oneServer;
    private final RouteLimiter limiter;
    private final Upstream upstream;
    private final Clock clock;
    private final int[] failures;
    private final Instant[] restUntil;
    private final Set<String> refusedInRow = new HashSet<>();
    private int inFlight;
    private long accepted;
    private Duration usualTry = Duration.ZERO;

    RouteState(Rate rate, int connections, boolean oneServer, Upstream upstream, Clock clock) {
        this.rate = rate;
        this.oneServer = oneServer;
        this.limiter = new RouteLimiter(rate, clock);
        this.upstream = upstream;
        this.clock = clock;
        failures = new int[connections];
        restUntil = new Instant[connections];
        Arrays.fill(restUntil, Instant.EPOCH);
    }

    /** Takes a turn, which must end in {@link #judge}, and returns zero; or returns the time to wait. */
    synchronized Duration tryAcquire(int connection) {
        Duration rest = Duration.between(clock.instant(), restUntil[connection]);
        // A longer rest means that the clock was set back.
        if (rest.compareTo(Duration.ZERO) > 0 && rest.compareTo(OUTAGE.longest()) <= 0) {
            return rest;
        }
        Duration wait = isDown() && inFlight > 0 ? OUTAGE.first() : limiter.tryAcquire();
        if (wait.isZero()) {
            inFlight++;
        }
        return wait;
    }

    /** Ends a turn. Returns the answers as they are to be acted on, in the light of the others. */
    synchronized SendAttempt judge(int connection, List<QueuedMessage> messages, SendAttempt attempt) {
        inFlight--;
        if (!oneServer) {
            limiter.answered();
            return attempt;
        }
        if (first(attempt.answers().values(), Verdict.ACCEPTED).isPresent()) {
            accepted++;
            refusedInRow.clear();
        } else if (refusedInRow.size() < EVERYBODY
                && attempt.answers().values().stream().anyMatch(answer -> answer.blame() == Blame.UNCLEAR)) {
            refusedInRow.add(messages.get(0).queue.recipient);
        }
        var answers = new LinkedHashMap<String, SendResult>();
        for (QueuedMessage queued : messages) {
            answers.put(queued.queue.recipient, judge(queued, attempt.answer(queued.queue.recipient)));
        }
        if (answers.values().stream().allMatch(answer -> answer.verdict() == Verdict.DEFERRED)) {
            limiter.pushedBack();
        } else {
            limiter.answered();
        }
        first(answers.values(), Verdict.UNREACHABLE)
                .ifPresentOrElse(answer -> failed(connection, answer), () -> answered(connection, answers.values()));
        return new SendAttempt(attempt.subject(), answers);
    }

    /** Reports the time from a message's turn until its receipt was stored. */
    synchronized void observe(Duration tryTime) {
        if (!isDown()) {
            usualTry = usualTry.isZero()
                    ? tryTime
                    : usualTry.plus(tryTime.minus(usualTry).dividedBy(TRIES_IN_MEAN));
        }
    }

    /** About how long the messages before one will take: by the rate, the connections, or its recipient's own queue. */
    synchronized Duration timeFor(QueuePosition position) {
        long working = isDown() ? failures.length : failures.length - failing();
        return Collections.max(List.of(
                rate.period().plus(usualTry).dividedBy(rate.count()).multipliedBy(position.aheadInAll()),
                usualTry.multipliedBy(position.aheadInAll()).dividedBy(working),
                usualTry.multipliedBy(position.ahead())));
    }

    private SendResult judge(QueuedMessage queued, SendResult answer) {
        if (answer.blame() == Blame.ROUTE) {
            // Whatever the words say, the route is not at fault if it has taken other messages between two refusals.
            boolean alone = queued.acceptedWhenHeld >= 0 && queued.acceptedWhenHeld != accepted;
            queued.acceptedWhenHeld = accepted;
            if (alone) {
                return answer.judged(Verdict.DEFERRED, Blame.MESSAGE);
            }
            return answer.judged(Verdict.UNREACHABLE, Blame.ROUTE);
        }
        if (answer.blame() == Blame.UNCLEAR && refusedInRow.size() >= EVERYBODY) {
            // Only the recipient waits, since the next one's message may show that the route works.
            queued.firstDeferred = null;
            return answer.judged(Verdict.DEFERRED, Blame.ROUTE);
        }
        return answer;
    }

    private void failed(int connection, SendResult answer) {
        restUntil[connection] = clock.instant().plus(OUTAGE.jittered(++failures[connection]));
        if (isDown()) {
            Arrays.fill(restUntil, clock.instant().plus(upstream.failed(answer.detail())));
        }
    }

    private void answered(int connection, Collection<SendResult> answers) {
        if (answers.stream().allMatch(answer -> answer.verdict() == Verdict.SKIPPED)) {
            return;
        }
        failures[connection] = 0;
        answers.stream()
                .filter(answer -> answer.blame() == Blame.ROUTE)
                .findFirst()
                .ifPresentOrElse(
                        answer -> upstream.failed("every recipient is refused, the last with: " + answer.detail()),
                        upstream::answered);
    }

    /** The connections whose last try failed. */
    synchronized long failing() {
        return Arrays.stream(failures).filter(count -> count > 0).count();
    }

    private boolean isDown() {
        return failing() == failures.length;
    }

    private static Optional<SendResult> first(Collection<SendResult> answers, Verdict verdict) {
        return answers.stream().filter(answer -> answer.verdict() == verdict).findFirst();
    }
}
