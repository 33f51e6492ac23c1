package weir.deploy.standins.sacct;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.collect.Comparators;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import weir.connectors.slurm.accounting.worker.Coverage;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.Freshness;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.Reason;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.streams.views.index.RunIndex;

/**
 * One call on its way to an answer. It waits only for what was under way when it first read the index, since among many
 * jobs some always are. Its steps follow one another, though not on one thread.
 */
final class SacctCall {
    /** How long accounting may take to hear what a hook has said. Up to 24.05 it gets new jobs every five seconds. */
    private static final long USUAL_LAG_SECONDS = 15;

    private static final long LOOK_AGAIN_MILLIS = 100;

    private final Invocation call;
    private final Supplier<SacctListing> listings;
    private final Freshness freshness;
    private final Supplier<RunIndex> index;
    private final SacctSources sources;
    /** The index shows all that Weir had heard by then. */
    private Instant shownUntil;

    private boolean isFirstReading = true;

    /** @param listings gives a new one, as of the present, that has not been read */
    SacctCall(
            Invocation call,
            Supplier<SacctListing> listings,
            Freshness freshness,
            Supplier<RunIndex> index,
            SacctSources sources) {
        this.call = call;
        this.listings = listings;
        this.freshness = freshness;
        this.index = index;
        this.sources = sources;
        this.shownUntil = Freshness.shownUntil(call);
    }

    Answer begin() {
        // A call that is handed over whatever the index holds does not wait for it.
        var unused = listings.get();
        return freshness.whenCurrent(call, this::read);
    }

    private Answer read() {
        SacctListing listing = listings.get();
        SacctRequest request = listing.request();
        Coverage.Reach reach = sources.reach(call.cluster());
        if (!request.byJob() && request.query().window().start() < reach.since()) {
            throw new HandOver(
                    Reason.HISTORY, "Weir has accounting in full only from " + Instant.ofEpochSecond(reach.since()));
        }
        if (reach.logged().isAfter(shownUntil)) {
            return readWhenShown(reach.logged());
        }
        listing.read(index.get());

        var ending = new ArrayList<Run>();
        var overdue = new ArrayList<Run>();
        for (Run run : listing.ahead()) {
            if (listing.now() - lastChange(run) > USUAL_LAG_SECONDS && couldBeShown(run, request)) {
                overdue.add(requireUnfinished(run));
            } else if (Runs.ended(run)) {
                ending.add(run);
            }
        }
        if (ending.isEmpty() && overdue.isEmpty()) {
            // No waiting would help a job that nobody has heard of.
            listing.requireWhole(reach.since());
        }
        var unpolled = new ArrayList<>(listing.unpolled());
        unpolled.addAll(overdue);
        if (!unpolled.isEmpty()) {
            sources.watch(unpolled);
        }
        boolean waits = isFirstReading && !(ending.isEmpty() && isShown(unpolled));
        isFirstReading = false;
        if (waits) {
            return afterOutcomes(ending, () -> afterLookup(unpolled));
        }
        if (!overdue.isEmpty()) {
            throw behind(overdue.get(0));
        }
        listing.requireWhole(reach.since());
        return Answer.of(listing.output());
    }

    /** Whether the index shows a recent lookup of these runs. */
    private boolean isShown(List<Run> runs) {
        return runs.isEmpty()
                || sources.lookedUp(runs, call.received())
                        .filter(logged -> !logged.isAfter(shownUntil))
                        .isPresent();
    }

    private Answer afterOutcomes(List<Run> ended, Supplier<Answer> then) {
        // A provisional run goes away when it is identified.
        ended.removeIf(run ->
                index.get().run(run.getRunKey()).map(AccountedRun::isCurrent).orElse(true));
        if (ended.isEmpty()) {
            return then.get();
        }
        var pause = new CompletableFuture<Boolean>().completeOnTimeout(true, LOOK_AGAIN_MILLIS, MILLISECONDS);
        return new Answer.Later(
                pause,
                "accounting's word on how job " + ended.get(0).getDisplayId() + " ended",
                () -> afterOutcomes(ended, then));
    }

    private Answer afterLookup(List<Run> runs) {
        if (runs.isEmpty()) {
            return read();
        }
        // Taken first, so that a round that ends just now is not missed.
        CompletableFuture<?> next = sources.nextLookup();
        Optional<Instant> logged = sources.lookedUp(runs, call.received());
        if (logged.isPresent()) {
            return readWhenShown(logged.get());
        }
        sources.watch(runs);
        return new Answer.Later(next, "a lookup of jobs that have not ended", () -> afterLookup(runs));
    }

    private Answer readWhenShown(Instant logged) {
        shownUntil = Comparators.max(shownUntil, logged);
        return freshness.whenShown(shownUntil, this::read);
    }

    /** A window leaves out a job that is held, so it does not matter that only squeue has told of it. */
    private static boolean couldBeShown(Run run, SacctRequest request) {
        return request.byJob() || Runs.state(run) != JobState.PENDING || run.getEligibleTime() != null;
    }

    /** An ended run has had its lookups, or came from a file or an earlier release of Weir. */
    private static Run requireUnfinished(Run run) {
        if (!Runs.ended(run)) {
            return run;
        }
        throw run.getComplete() && !AccountedRun.isKnown(run)
                ? new HandOver(Reason.FIELD, "job " + run.getDisplayId() + " was stored without accounting's own row")
                : behind(run);
    }

    private static long lastChange(Run run) {
        return requireNonNullElse(run.getEndTime(), requireNonNullElse(run.getStartTime(), Runs.since(run)));
    }

    private static HandOver behind(Run run) {
        return new HandOver(Reason.BEHIND, "accounting has not told Weir what became of job " + run.getDisplayId());
    }
}
