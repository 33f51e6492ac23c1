package weir.deploy.accounting;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import weir.connectors.accounting.Accounting;
import weir.connectors.accounting.AccountingException;
import weir.connectors.log.Backoff;
import weir.connectors.log.Inbox;
import weir.connectors.log.Log;
import weir.schemas.avro.Lookup;

/** Answers the topic accounting-requests in batches. It has one partition, so one instance at a time holds it. */
final class LookupWorker {
    private static final Backoff BACKOFF = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(15));
    private static final Duration TICK = Duration.ofMillis(200);
    private static final Duration DOZE = Duration.ofSeconds(2);
    private static final int MOST_IN_HAND = 10_000;

    private final Accounting accounting;
    private final Turns turns;
    private final Answers answers;
    private final Log log;
    private final Clock clock;
    private final int batchSize;
    private final Burst burst;
    private final WaitingLookups waiting = new WaitingLookups();
    private final AtomicLong asked = new AtomicLong();
    private final AtomicLong answered = new AtomicLong();
    private final AtomicLong refused = new AtomicLong();
    private volatile int inHand;
    private volatile boolean serving;
    private int failuresInRow;
    private Instant retryAt = Instant.MIN;

    /** @param linger how long, during a burst, a batch that is not full waits for more */
    LookupWorker(
            Accounting accounting, Turns turns, Answers answers, Log log, Clock clock, int batchSize, Duration linger) {
        this.accounting = accounting;
        this.turns = turns;
        this.answers = answers;
        this.log = log;
        this.clock = clock;
        this.batchSize = batchSize;
        this.burst = new Burst(linger);
    }

    void run() throws InterruptedException {
        waiting.clear();
        try (var inbox = log.inbox(log.topics().accountingRequests(), "accounting")) {
            while (!Thread.currentThread().isInterrupted()) {
                boolean idle = serving && waiting.size() == 0;
                gather(inbox, isDue() ? Duration.ZERO : idle ? DOZE : TICK);
                if (isDue()) {
                    serve(inbox);
                }
            }
        } finally {
            serving = false;
        }
    }

    /** Whether this instance is the one that talks to accounting. */
    boolean isServing() {
        return serving;
    }

    long asked() {
        return asked.get();
    }

    long answered() {
        return answered.get();
    }

    long refused() {
        return refused.get();
    }

    int waiting() {
        return inHand;
    }

    private boolean isDue() {
        Instant now = clock.instant();
        return waiting.size() > 0 && !now.isBefore(retryAt) && (waiting.size() >= batchSize || !burst.isFilling(now));
    }

    private void gather(Inbox<Lookup> inbox, Duration wait) {
        if (waiting.size() >= MOST_IN_HAND) {
            inbox.idle(wait);
            if (inbox.wasRevoked()) {
                waiting.clear();
            }
        }
        for (Duration next = wait; waiting.size() < MOST_IN_HAND; next = Duration.ZERO) {
            var entries = inbox.poll(MOST_IN_HAND, next);
            if (inbox.wasRevoked()) {
                waiting.clear();
            }
            entries.forEach(waiting::add);
            asked.addAndGet(entries.size());
            if (entries.isEmpty()) {
                break;
            }
        }
        Instant now = clock.instant();
        var repeats = waiting.matching(lookup -> burst.hasAnswered(lookup, now));
        if (!repeats.isEmpty()) {
            waiting.finish(repeats).ifPresent(inbox::commit);
        }
        serving = !inbox.partitions().isEmpty();
        inHand = waiting.size();
    }

    private void serve(Inbox<Lookup> inbox) throws InterruptedException {
        // Smaller and smaller batches leave a job that cannot be read on its own.
        var batch = waiting.batch(Math.max(1, batchSize >> Math.min(failuresInRow, Integer.SIZE - 2)));
        try {
            turns.take(Turns.Purpose.LOOKUP, now -> {
                burst.beginBatch(now);
                accounting.lookUp(batch.get(0).getCluster(), batch, row -> {
                    answers.lookedUp(row, now);
                    burst.saw(row);
                });
                return batch;
            });
            answered.addAndGet(batch.size());
        } catch (AccountingException e) {
            if (!e.isRefusal()) {
                waiting.putOff(batch);
                retryAt = clock.instant().plus(BACKOFF.delay(++failuresInRow));
                return;
            }
            refuse(batch, e);
        }
        failuresInRow = 0;
        answers.flush();
        burst.endBatch(batch.size(), clock.instant());
        waiting.finish(batch).ifPresent(inbox::commit);
        inHand = waiting.size();
    }

    private void refuse(List<Lookup> batch, AccountingException refusal) {
        refused.addAndGet(batch.size());
        log.reject(
                log.topics().accountingRequests().name(),
                String.valueOf(refusal.getMessage()),
                batch.toString().getBytes(UTF_8));
    }
}
