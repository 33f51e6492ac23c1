package weir.deploy.accounting;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import weir.connectors.accounting.AccountingException;
import weir.deploy.config.Secrets;
import weir.deploy.service.Service;
import weir.deploy.waiting.UnknownJobs;

/** Finds the jobs that no hook reported. Only the instance that answers lookups polls. */
final class Poller {
    private static final long NAP_MILLIS = 200;
    private static final Duration FOR_A_WAITER = Duration.ofSeconds(10);

    private final Service service;
    private final Walkable source;
    private final Answers answers;
    private final BooleanSupplier serving;
    private final Duration interval;
    private final StaleRuns stale;
    private volatile String state = "waiting for its turn";
    private volatile @Nullable Instant lastSuccess;

    Poller(Service service, Walkable source, Answers answers, BooleanSupplier serving, Duration interval) {
        this.service = service;
        this.source = source;
        this.answers = answers;
        this.serving = serving;
        this.interval = interval;
        this.stale = new StaleRuns(service, source);
    }

    void run() throws InterruptedException {
        Marks marks = null;
        Instant last = Instant.EPOCH;
        while (true) {
            if (!serving.getAsBoolean()) {
                marks = null;
                state = "waiting for its turn";
            } else if (isDue(last)) {
                marks = marks != null ? marks : new Marks(service.log(), "poll-" + source.name());
                poll(marks);
                last = service.clock().instant();
            }
            Thread.sleep(NAP_MILLIS);
        }
    }

    String state() {
        return state;
    }

    @Nullable
    Instant lastSuccess() {
        return lastSuccess;
    }

    private boolean isDue(Instant last) {
        var waited = Duration.between(last, service.clock().instant()).abs();
        return waited.compareTo(interval) >= 0
                || (waited.compareTo(FOR_A_WAITER) >= 0
                        && service.find(UnknownJobs.class)
                                .filter(UnknownJobs::any)
                                .isPresent());
    }

    private void poll(Marks marks) throws InterruptedException {
        AccountingException failure = null;
        try {
            for (String cluster : source.clusters()) {
                try {
                    catchUp(cluster, marks);
                } catch (AccountingException e) {
                    failure = e;
                }
            }
            if (failure == null) {
                stale.check();
            }
        } catch (AccountingException e) {
            failure = e;
        }
        if (failure == null) {
            Instant now = service.clock().instant();
            lastSuccess = now;
            state = "every " + interval.toSeconds() + " s, last at " + now.truncatedTo(ChronoUnit.SECONDS);
        } else {
            state = "failing: " + Secrets.mask(String.valueOf(failure.getMessage()));
        }
    }

    private void catchUp(String cluster, Marks marks) throws AccountingException, InterruptedException {
        while (serving.getAsBoolean()) {
            var progress = source.turns()
                    .take(
                            Turns.Purpose.POLL,
                            now -> source.accounting()
                                    .poll(cluster, marks.get(cluster), row -> answers.polled(row, now)));
            answers.flush();
            marks.put(cluster, progress.mark());
            if (progress.done()) {
                return;
            }
            state = "catching up, at " + Instant.ofEpochSecond(progress.reached());
        }
    }
}
