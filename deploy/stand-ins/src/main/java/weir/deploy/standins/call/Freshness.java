package weir.deploy.standins.call;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets an answer be made from the index only if that shows what Weir had heard of Slurm a second before the call, or
 * later. Calls share the checks, which run one at a time and only while there are calls. Thread-safe.
 */
public final class Freshness {
    /** A busy ledger takes some tenths of a second over each event, for which no call should have to wait. */
    static final Duration TOLERANCE = Duration.ofSeconds(1);

    private static final Duration CHECK_AGAIN_AFTER = Duration.ofMillis(300);

    /** For this long after a check has failed, calls do not wait for the next. */
    private static final Duration FAILURE_LASTS = Duration.ofSeconds(5);

    /** Waits until the index is up to date as of the moment of the call. */
    public interface Check {
        /** @throws HandOver if that does not happen soon */
        void await() throws InterruptedException;
    }

    private record Failure(Answer.HandedOver why, Instant until) {}

    private final Check check;
    private final InstantSource clock;
    private Instant confirmed = Instant.EPOCH;
    private Instant lastBegun = Instant.EPOCH;
    private @Nullable Failure failure;
    private @Nullable CompletableFuture<Optional<Answer>> running;
    private @Nullable CompletableFuture<Optional<Answer>> wanted;

    public Freshness(Check check, InstantSource clock) {
        this.check = check;
        this.clock = clock;
    }

    public Answer whenCurrent(Invocation call, Supplier<Answer> then) {
        return whenShown(shownUntil(call), then);
    }

    /** The moment up to which {@link #whenCurrent} makes sure of the index. */
    public static Instant shownUntil(Invocation call) {
        return call.received().minus(TOLERANCE);
    }

    /** Goes on once the index shows all that Weir had heard at that moment. */
    public Answer whenShown(Instant moment, Supplier<Answer> then) {
        CompletableFuture<Optional<Answer>> handOver = handOver(moment.plus(TOLERANCE));
        Supplier<Answer> answer = () -> handOver.join().orElseGet(then);
        return handOver.isDone() ? answer.get() : new Answer.Later(handOver, "the latest news of Slurm", answer);
    }

    /** Runs until interrupted. */
    public void run() throws InterruptedException {
        while (!Thread.currentThread().isInterrupted()) {
            checkWhenWanted();
        }
    }

    void checkWhenWanted() throws InterruptedException {
        CompletableFuture<Optional<Answer>> result = begin();
        Optional<Answer.HandedOver> why =
                Optional.of(new Answer.HandedOver(Reason.BEHIND, "Weir cannot tell whether it is up to date"));
        try {
            check.await();
            why = Optional.empty();
        } catch (HandOver behind) {
            why = Optional.of(behind.answer());
        } finally {
            end(why);
            result.complete(why.map(Answer.class::cast));
        }
    }

    private synchronized CompletableFuture<Optional<Answer>> handOver(Instant received) {
        Instant oldest = received.minus(TOLERANCE);
        if (!confirmed.isBefore(oldest)) {
            if (lastBegun.isBefore(received.minus(CHECK_AGAIN_AFTER))) {
                var unused = next();
            }
            return CompletableFuture.completedFuture(Optional.empty());
        }
        CompletableFuture<Optional<Answer>> coming = running != null && !lastBegun.isBefore(oldest) ? running : next();
        return failure != null && received.isBefore(failure.until())
                ? CompletableFuture.completedFuture(Optional.of(failure.why()))
                : coming;
    }

    private synchronized CompletableFuture<Optional<Answer>> next() {
        if (wanted == null) {
            wanted = new CompletableFuture<>();
            notifyAll();
        }
        return wanted;
    }

    private synchronized CompletableFuture<Optional<Answer>> begin() throws InterruptedException {
        while (wanted == null) {
            wait();
        }
        CompletableFuture<Optional<Answer>> begun = wanted;
        running = begun;
        wanted = null;
        lastBegun = clock.instant();
        return begun;
    }

    private synchronized void end(Optional<Answer.HandedOver> why) {
        running = null;
        failure = why.map(found -> new Failure(found, clock.instant().plus(FAILURE_LASTS)))
                .orElse(null);
        if (why.isEmpty()) {
            confirmed = lastBegun;
        }
    }
}
