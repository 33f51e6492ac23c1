package weir.deploy.accounting;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.accounting.AccountingException;
import weir.connectors.log.Throttle;
import weir.deploy.config.Secrets;

/** Lets lookups, the poll and a backfill ask accounting one at a time, in turn, under one throttle. */
final class Turns {
    private static final Logger logger = LoggerFactory.getLogger(Turns.class);

    /** What a question is for, as the metrics label it. */
    enum Purpose {
        LOOKUP,
        POLL,
        BACKFILL
    }

    interface Question<T> {
        /** @param asked stamps the answer */
        T ask(Instant asked) throws AccountingException, InterruptedException;
    }

    private final ReentrantLock lock = new ReentrantLock(true);
    private final Throttle throttle;
    private final Clock clock;
    private final Map<Purpose, AtomicLong> queries = new EnumMap<>(Purpose.class);
    private final AtomicLong failures = new AtomicLong();
    private volatile @Nullable String trouble;
    private Instant troubleSince = Instant.EPOCH;
    private Instant lastAsked = Instant.EPOCH;

    Turns(Throttle throttle, Clock clock) {
        this.throttle = throttle;
        this.clock = clock;
        for (var purpose : Purpose.values()) {
            queries.put(purpose, new AtomicLong());
        }
    }

    <T> T take(Purpose purpose, Question<T> question) throws AccountingException, InterruptedException {
        lock.lockInterruptibly();
        try {
            throttle.acquire();
            Instant now = clock.instant();
            // A later answer must win even if the clock was set back.
            lastAsked = now.isAfter(lastAsked) ? now : lastAsked.plus(1, ChronoUnit.MICROS);
            queries.computeIfAbsent(purpose, key -> new AtomicLong()).incrementAndGet();
            try {
                T answer = question.ask(lastAsked);
                recovered();
                return answer;
            } catch (AccountingException e) {
                failed(e, now);
                throw e;
            } finally {
                throttle.observe(Duration.between(now, clock.instant()));
            }
        } finally {
            lock.unlock();
        }
    }

    /** For what the source knows without asking. */
    <T> T peek(Question<T> question) throws AccountingException, InterruptedException {
        lock.lockInterruptibly();
        try {
            return question.ask(clock.instant());
        } catch (AccountingException e) {
            failed(e, clock.instant());
            throw e;
        } finally {
            lock.unlock();
        }
    }

    long queries(Purpose purpose) {
        return queries.getOrDefault(purpose, new AtomicLong()).get();
    }

    long failures() {
        return failures.get();
    }

    /** Null unless the last question failed. */
    @Nullable
    String trouble() {
        return trouble;
    }

    private void failed(AccountingException failure, Instant now) {
        if (failure.isRefusal()) {
            return;
        }
        failures.incrementAndGet();
        String reason = Secrets.mask(String.valueOf(failure.getMessage()));
        if (trouble == null) {
            troubleSince = now.truncatedTo(ChronoUnit.SECONDS);
            logger.warn("Accounting does not answer, and lookups wait for it: {}", reason);
        }
        trouble = "since " + troubleSince + ": " + reason;
    }

    private void recovered() {
        if (trouble != null) {
            logger.info("Accounting answers again");
            trouble = null;
        }
    }
}
