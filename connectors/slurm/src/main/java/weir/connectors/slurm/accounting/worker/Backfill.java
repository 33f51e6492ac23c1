package weir.connectors.slurm.accounting.worker;

import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.pace.LoadPace;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Retry;
import weir.connectors.runtime.text.Secrets;
import weir.connectors.slurm.accounting.AccountingException;
import weir.connectors.slurm.accounting.LiveAccounting;
import weir.schemas.avro.Event;

/** One load of history from accounting. If it is cut short, the next goes on from its checkpoints. */
public final class Backfill {
    private static final Backoff BACKOFF = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(30));
    private static final int MOST_FAILURES = 10;

    /** Several pages' worth. Only a list of the unfinished, or one minute's ends, can hold more. */
    private static final int MOST_HELD = 20_000;

    /** Hears how it goes, and ends the backfill by throwing. Times are in epoch seconds. */
    public interface Listener {
        void resuming(String cluster, long reached);

        void progress(String cluster, double share, long reached, long runs, long steps);

        void retrying(String reason, Duration delay);
    }

    private final AccountingHistory source;
    private final long since;
    private final Listener listener;
    private final LoadPace pace;
    private final TopicLog log;
    private final Clock clock;
    private final Checkpoints checkpoints;
    private final List<Event> held = new ArrayList<>();
    private long runs;
    private long steps;
    private boolean answered;

    public Backfill(AccountingHistory source, long since, Listener listener, LoadPace pace, TopicLog log, Clock clock) {
        this.source = source;
        this.since = since;
        this.listener = listener;
        this.pace = pace;
        this.log = log;
        this.clock = clock;
        this.checkpoints = new Checkpoints(log, Checkpoint.ofBackfills(source.name()));
    }

    public void run(List<String> clusters, boolean restart) throws AccountingException {
        boolean interrupted =
                !restart && clusters.stream().map(checkpoints::get).anyMatch(last -> covers(last) && !last.done());
        for (String cluster : clusters) {
            Checkpoint last = checkpoints.get(cluster);
            boolean resume = interrupted && covers(last);
            if (resume) {
                listener.resuming(cluster, last.reached());
            }
            load(cluster, resume ? last.cursor() : Map.of());
            source.coverage().backfilled(cluster, new Coverage.Reach(since, clock.instant()));
        }
    }

    public long runs() {
        return runs;
    }

    public long steps() {
        return steps;
    }

    /** A time such as now-30days has moved on by the second try, so any earlier start will do. */
    private boolean covers(Checkpoint last) {
        Long began = last.since();
        return began != null
                && began <= since
                && since - last.reached() < Duration.ofDays(1).toSeconds();
    }

    private void load(String cluster, Map<String, String> from) throws AccountingException {
        Map<String, String> cursor = from;
        for (boolean done = false; !done; ) {
            LiveAccounting.Progress progress = page(cluster, cursor);
            cursor = progress.mark();
            done = progress.done();
            // Not while the page is read, when live lookups would wait too.
            for (Event event : held) {
                pace.awaitTurn();
                log.append(event);
            }
            log.flush();
            checkpoints.put(cluster, new Checkpoint(cursor, since, progress.reached(), done));
            long now = clock.instant().getEpochSecond();
            double share = done ? 1 : (double) (progress.reached() - since) / Math.max(1, now - since);
            listener.progress(cluster, Math.min(1, share), Math.min(now, progress.reached()), runs, steps);
        }
    }

    private LiveAccounting.Progress page(String cluster, Map<String, String> cursor) throws AccountingException {
        long runsBefore = runs;
        long stepsBefore = steps;
        LiveAccounting.Progress progress = Retry.call(
                () -> source.gate().ask(AccountingGate.Purpose.BACKFILL, now -> {
                    runs = runsBefore;
                    steps = stepsBefore;
                    held.clear();
                    return source.accounting().history(cluster, since, cursor, job -> {
                        job.events(now, true).forEach(this::hold);
                        runs++;
                        steps += job.row().getSteps().size();
                    });
                }),
                this::pauseAfter);
        answered = true;
        return progress;
    }

    private void hold(Event event) {
        if (held.size() < MOST_HELD) {
            held.add(event);
        } else {
            pace.spend(1);
            log.append(event);
        }
    }

    private @Nullable Duration pauseAfter(Exception failure, int failures) {
        // What never worked is more likely set up wrongly than down.
        if (!(failure instanceof AccountingException outage)
                || outage.isRefusal()
                || failures >= (answered ? MOST_FAILURES : 2)) {
            return null;
        }
        listener.retrying(Secrets.mask(String.valueOf(failure.getMessage())), BACKOFF.delay(failures));
        return BACKOFF.delay(failures);
    }
}
