package weir.deploy.api.page;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.RequestMemory;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.PageVisit;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.PeriodRuns;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Usage;
import weir.streams.fold.usage.UsageTotals;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.RunScan;
import weir.streams.views.index.RunSize;
import weir.streams.views.index.TimeRange;
import weir.streams.views.report.Reporter;
import weir.streams.views.usage.RunUsage;

/**
 * Finds the first runs of a selection in some order, and keeps no others. A period is read whole. Without one it looks
 * further and further back, until it has enough or has read too much.
 *
 * @param mostExamined entries of the index, after which it looks no further back
 */
record JobSearch(
        RunIndex index, Reporter reporter, Caller caller, Formats formats, RequestMemory memory, long mostExamined) {
    /** Keeps one search to a second or two, however large the history. */
    static final long MOST_EXAMINED = 150_000;

    static final Comparator<ListedRun> NEWEST_FIRST = Comparator.comparingLong(
                    (ListedRun row) -> ListedRun.began(row.run()))
            .thenComparingLong(row -> row.run().getJobId())
            .reversed();

    private static final long FIRST_SPAN = 900;
    private static final int GROWTH = 4;
    private static final int BYTES_BESIDE_RUN = 500;

    /** What a search has found. */
    static final class Found {
        private final PriorityQueue<ListedRun> kept;
        private final Comparator<ListedRun> order;
        private final int most;

        final Usage total = new Usage();
        long runs;
        /** With each waiting task of an array counted; negative if that cannot be done. */
        long tasks;
        /** Those that match, but after which their job went on. */
        long earlierAttempts;
        /** Whether the counts and the total are those of the whole selection. */
        boolean complete = true;
        /** 0 unless the search gave up there, with older runs unread. */
        long searchedFrom;
        /** The job that the search names is shown although none of its runs passes the filters. */
        boolean unfiltered;

        private Found(Comparator<ListedRun> order, int most) {
            this.order = order.thenComparing(NEWEST_FIRST);
            this.kept = new PriorityQueue<>(this.order.reversed());
            this.most = most;
        }

        List<ListedRun> rows() {
            return kept.stream().sorted(order).toList();
        }
    }

    /** @param order {@link #NEWEST_FIRST} itself lets it stop early */
    Found find(JobSelection selection, Comparator<ListedRun> order, int most) {
        var found = new Found(order, most);
        JobRef job = selection.job();
        if (job != null && findJob(job, selection, found)) {
            return found;
        }
        Predicate<Run> wanted = selection.words().and(selection::admits);
        if (PageVisit.holdsOnlyALink(caller)) {
            List<JobRef> linked = Objects.requireNonNull(caller.link())
                    .withOthers()
                    .map(link -> JobRef.of(link.jobId()))
                    .toList();
            read(RunQuery.of(linked).where(wanted), selection, found);
        } else if (selection.isOnlyUnfinished()) {
            // Only a run without an end reaches into the far future.
            read(during(Long.MAX_VALUE / 2, Long.MAX_VALUE).where(wanted), selection, found);
        } else if (selection.period() != null) {
            read(RunQuery.during(selection.period()).withIneligible().where(wanted), selection, found);
        } else {
            readBackwards(wanted, NEWEST_FIRST.equals(order), selection, found);
        }
        return found;
    }

    /** Ids come round again, so the later run must have the same owner. */
    boolean isEarlierAttempt(Run run) {
        return Runs.ended(run)
                && index.attemptsUntil(run.getCluster(), run.getJobId(), Long.MAX_VALUE / 2, 1).stream()
                        .anyMatch(last -> Runs.since(last) > Runs.since(run)
                                && agree(last.getUid(), run.getUid())
                                && agree(last.getUserName(), run.getUserName()));
    }

    /** Returns whether the caller may see such a job. */
    private boolean findJob(JobRef job, JobSelection selection, Found found) {
        forEachRun(job, run -> {
            if (selection.admits(run) && selection.filter().passes(run, caller.accounts())) {
                add(run, selection, found);
            }
        });
        if (found.runs == 0 && found.earlierAttempts == 0) {
            forEachRun(job, run -> add(run, JobSelection.ALL, found));
            found.unfiltered = found.runs > 0;
        }
        return found.runs > 0 || found.earlierAttempts > 0;
    }

    private void forEachRun(JobRef job, Consumer<Run> action) {
        index.query(RunQuery.of(List.of(job)).where(caller::maySee)).forEachRemaining(action);
        if (job.tasks() != null) {
            // A task that has not started has no run of its own.
            index.forEachAttempt(job.id(), run -> {
                if (!job.names(run) && job.covers(run) && caller.maySee(run)) {
                    action.accept(run);
                }
            });
        }
    }

    private void readBackwards(Predicate<Run> wanted, boolean newestFirst, JobSelection selection, Found found) {
        long examined = 0;
        long until = Long.MAX_VALUE;
        for (long span = FIRST_SPAN; until > 0; span *= GROWTH) {
            long from = Math.max(0, formats.now() - span);
            // A window also holds older runs that reach into it. They come in their own turn.
            RunQuery window = during(from, until).where(run -> ListedRun.began(run) >= from);
            examined += read(window.where(wanted), selection, found);
            until = from;
            boolean enough = newestFirst && found.runs >= found.most;
            if (enough || examined > mostExamined) {
                found.complete = from == 0 || !index.query(during(0, from)).hasNext();
                found.searchedFrom = enough || found.complete ? 0 : from;
                return;
            }
        }
    }

    /** Returns how many entries it examined. */
    private long read(RunQuery query, JobSelection selection, Found found) {
        var always = new AskedPeriod(0, Long.MAX_VALUE, false, null, formats.zone(), formats.now());
        RunScan scan = new PeriodRuns(index, caller, always, selection.filter()).scan(query);
        scan.forEachRemaining(run -> add(run, selection, found));
        return scan.examined();
    }

    private void add(Run run, JobSelection selection, Found found) {
        TimeRange counted = requireNonNullElse(selection.isOfUsage() ? selection.period() : null, TimeRange.ALWAYS);
        Usage usage = RunUsage.within(run, counted, selection.filter(), formats.now());
        if (selection.isOfUsage() && UsageTotals.isZero(usage)) {
            return;
        }
        if (selection.lastAttempts() && isEarlierAttempt(run)) {
            found.earlierAttempts++;
            return;
        }
        Integer tasks = ListedRun.tasks(run);
        found.tasks = tasks == null || found.tasks < 0 ? -1 : found.tasks + tasks;
        found.runs++;
        UsageTotals.add(found.total, usage);
        found.kept.add(ListedRun.of(run, usage, reporter));
        if (found.kept.size() > found.most) {
            found.kept.remove();
        } else {
            memory.reserve(RunSize.of(run) + BYTES_BESIDE_RUN, "choose a shorter period");
        }
    }

    private static RunQuery during(long from, long until) {
        return RunQuery.during(new TimeRange(from, until)).withIneligible();
    }

    private static boolean agree(@Nullable Object one, @Nullable Object other) {
        return one == null || other == null || one.equals(other);
    }
}
