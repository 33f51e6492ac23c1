package weir.connectors.slurm.accounting.worker;

import com.google.common.util.concurrent.AtomicLongMap;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.concurrent.locks.ReentrantLock;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.slurm.accounting.AccountingException;

/** Lets lookups, the poll and a backfill ask accounting one at a time, in turn, under one throttle. */
public final class AccountingGate {
    private static final Backoff BACKOFF = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(15));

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
    private final AtomicLongMap<Purpose> queries = AtomicLongMap.create();
    private final Throttle throttle;

    /** A page of history is long by nature, so only the next page rests after it, and no live lookup does. */
    private final Throttle pages;

    private final Upstream upstream;
    private final Clock clock;
    private Instant lastAsked = Instant.EPOCH;

    /** @param source what the status calls it */
    public AccountingGate(String source, Rate rate, Clock clock, Monitoring monitoring) {
        this.throttle = monitoring.throttle("accounting", rate);
        this.upstream = monitoring.upstream("accounting", BACKOFF);
        this.pages = new Throttle(rate, clock);
        this.clock = clock;
        monitoring.counters(
                "weir_accounting_queries_total",
                "Batches asked of accounting.",
                values -> {
                    for (Purpose purpose : Purpose.values()) {
                        values.add((double) queries(purpose), purpose.name().toLowerCase(Locale.ROOT));
                    }
                },
                "purpose");
        monitoring.counter(
                "weir_accounting_failures_total", "Batches that accounting did not answer.", upstream::failures);
        monitoring.gauge(
                "weir_accounting_up", "0 if accounting did not answer the last batch.", () -> upstream.isUp() ? 1 : 0);
        monitoring.status(
                "accounting",
                () -> source
                        + upstream.trouble()
                                .map(reason -> ", failing since " + upstream.since() + ": " + reason)
                                .orElse(""));
    }

    /** Asks, and notes that accounting answered. A failure is for a caller that will try again to report. */
    <T> T ask(Purpose purpose, Question<T> question) throws AccountingException, InterruptedException {
        T answer = inTurn(purpose, question);
        upstream.answered();
        return answer;
    }

    /** Asks for a caller that reports to {@link #upstream} itself. */
    <T> T inTurn(Purpose purpose, Question<T> question) throws AccountingException, InterruptedException {
        while (true) {
            try {
                return once(purpose, question);
            } catch (AccountingException e) {
                if (!e.isOutdated()) {
                    throw e;
                }
            }
        }
    }

    private <T> T once(Purpose purpose, Question<T> question) throws AccountingException, InterruptedException {
        if (purpose == Purpose.BACKFILL) {
            pages.acquire();
        }
        lock.lockInterruptibly();
        try {
            throttle.acquire();
            Instant now = clock.instant();
            // A later answer must win even if the clock was set back.
            lastAsked = now.isAfter(lastAsked) ? now : lastAsked.plus(1, ChronoUnit.MICROS);
            queries.incrementAndGet(purpose);
            try {
                return question.ask(lastAsked);
            } finally {
                (purpose == Purpose.BACKFILL ? pages : throttle).observe(Duration.between(now, clock.instant()));
            }
        } finally {
            lock.unlock();
        }
    }

    /** Holds the lock but does not wait for the throttle, for a call that is cheap or has a rate of its own. */
    <T> T peek(Question<T> question) throws AccountingException, InterruptedException {
        lock.lockInterruptibly();
        try {
            return question.ask(clock.instant());
        } finally {
            lock.unlock();
        }
    }

    long queries(Purpose purpose) {
        return queries.get(purpose);
    }

    Upstream upstream() {
        return upstream;
    }
}
