package weir.connectors.slurm.accounting.worker;

import com.google.common.collect.Comparators;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.text.Secrets;
import weir.connectors.runtime.worker.Lease;
import weir.connectors.slurm.accounting.AccountingException;
import weir.connectors.slurm.accounting.LiveAccounting;
import weir.streams.views.index.IndexFollower;

/** Finds the jobs that no hook reported. Only the instance that answers lookups polls. */
public final class AccountingPoller {
    private static final long NAP_MILLIS = 200;

    /** Between polls that are ahead of their time: this long, or four times what the last one cost accounting. */
    private static final Duration LEAST_REST = Duration.ofSeconds(2);

    private static final int REST_PER_POLL = 4;

    /** @param since the log has every run that ended at or after this epoch second */
    private record Turn(LiveAccounting.Progress progress, long since, WatchedRuns.Round round) {}

    /** A little less than the first poll looks back. */
    private static final long FIRST_REACH_SECONDS = 240;

    private final WatchedRuns watched = new WatchedRuns();
    private final AccountingHistory source;
    private final AnswerWriter answers;
    private final StaleRuns stale;
    private final Duration interval;
    private final TopicLog log;
    private final Clock clock;
    private volatile String state = "waiting for its turn";
    private volatile long lastSuccess;
    private volatile Instant completeUntil = Instant.EPOCH;
    private volatile boolean hurried;
    private Duration cost = Duration.ZERO;

    public AccountingPoller(
            AccountingHistory source,
            AnswerWriter answers,
            IndexFollower index,
            Duration interval,
            TopicLog log,
            Clock clock,
            Monitoring monitoring) {
        this.source = source;
        this.answers = answers;
        this.stale = new StaleRuns(source, index, log, clock);
        this.interval = interval;
        this.log = log;
        this.clock = clock;
        monitoring.counter(
                "weir_accounting_poll_news_total", "New or changed rows that the poll found.", answers::polledNews);
        monitoring.gauge(
                "weir_accounting_poll_success_timestamp_seconds",
                "When the poll last succeeded here; 0 if never.",
                () -> lastSuccess);
        monitoring.status("accounting poll", () -> state);
    }

    /** Asks for the next poll ahead of its time. */
    public void hurry() {
        hurried = true;
    }

    /** When the last poll began whose news is all in the log. */
    public Instant completeUntil() {
        return completeUntil;
    }

    public Coverage coverage() {
        return source.coverage();
    }

    public WatchedRuns watched() {
        return watched;
    }

    /** Polls while this instance holds the lease. */
    public void run(Lease lease) throws InterruptedException {
        Instant last = Instant.EPOCH;
        while (true) {
            state = "waiting for its turn";
            lease.await();
            var checkpoints = new Checkpoints(log, Checkpoint.ofPolls(source.name()));
            for (; lease.isHeld(); Thread.sleep(NAP_MILLIS)) {
                Duration waited = Duration.between(last, clock.instant()).abs();
                Duration rest = Comparators.max(LEAST_REST, cost.multipliedBy(REST_PER_POLL));
                if (waited.compareTo(interval) >= 0 || (hurried && waited.compareTo(rest) >= 0)) {
                    hurried = false;
                    cost = Duration.ZERO;
                    poll(checkpoints, lease);
                    last = clock.instant();
                }
            }
        }
    }

    private void poll(Checkpoints checkpoints, Lease lease) throws InterruptedException {
        AccountingException failure = null;
        Instant began = clock.instant();
        try {
            for (String cluster : source.clusters()) {
                try {
                    catchUp(cluster, checkpoints, lease);
                } catch (AccountingException e) {
                    failure = e;
                }
            }
            if (failure == null) {
                if (lease.isHeld()) {
                    completeUntil = began;
                }
                stale.check();
            } else {
                cost = interval;
            }
        } catch (AccountingException e) {
            failure = e;
        }
        if (failure == null) {
            Instant now = clock.instant();
            lastSuccess = now.getEpochSecond();
            state = "every " + interval.toSeconds() + " s, last at " + now.truncatedTo(ChronoUnit.SECONDS);
        } else {
            state = "failing: " + Secrets.mask(String.valueOf(failure.getMessage()));
            if (!failure.isRefusal()) {
                source.gate().upstream().failed(String.valueOf(failure.getMessage()));
            }
        }
    }

    private void catchUp(String cluster, Checkpoints checkpoints, Lease lease)
            throws AccountingException, InterruptedException {
        while (lease.isHeld()) {
            Turn turn =
                    source.gate().ask(AccountingGate.Purpose.POLL, now -> turn(cluster, checkpoints.get(cluster), now));
            answers.flush();
            checkpoints.put(cluster, Checkpoint.ofPoll(turn.progress().mark(), turn.since()));
            if (turn.progress().done()) {
                source.coverage().polled(cluster, new Coverage.Reach(turn.since(), clock.instant()));
                watched.end(turn.round(), clock.instant());
                return;
            }
            state = "catching up, at " + Instant.ofEpochSecond(turn.progress().reached());
        }
    }

    private Turn turn(String cluster, Checkpoint last, Instant now) throws AccountingException, InterruptedException {
        LiveAccounting accounting = source.accounting();
        var progress = accounting.poll(cluster, last.cursor(), row -> answers.polled(row, now));
        WatchedRuns.Round round = watched.begin(cluster, now);
        if (progress.done() && !round.lookups().isEmpty()) {
            accounting.lookUp(cluster, round.lookups(), row -> answers.watched(row, now.plus(1, ChronoUnit.MICROS)));
        }
        cost = cost.plus(Duration.between(now, clock.instant()));
        Long known = last.since();
        long since = known != null ? known : accounting.quietSince(cluster, now.getEpochSecond() - FIRST_REACH_SECONDS);
        return new Turn(
                progress,
                Math.min(
                        since,
                        source.coverage().of(cluster).map(Coverage.Reach::since).orElse(since)),
                round);
    }
}
