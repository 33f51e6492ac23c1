package weir.deploy.api.report;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.FailureCause;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.query.GatheredRuns;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.streams.topology.dispatch.ArrayDigests;
import weir.streams.views.report.ArraySummary;

/**
 * The run that a user means by a job id.
 *
 * @param attempt counts from 1
 * @param group the latest run of each task or component, if the id names several; else empty
 * @param array null unless the id names a whole array
 */
public record ReportSubject(
        Run run,
        int attempt,
        int attempts,
        List<Run> group,
        @Nullable ArraySummary array) {
    public static final Comparator<Run> BY_PLACE = Comparator.comparingLong(ReportSubject::place);

    /** @param failuresFirst of several tasks, choose the first that went wrong */
    static ReportSubject find(
            GatheredRuns index,
            JobRef job,
            @Nullable String cluster,
            @Nullable Integer attempt,
            boolean failuresFirst,
            Predicate<Run> visible) {
        Predicate<Run> wanted = visible.and(run -> cluster == null || cluster.equals(run.getCluster()));
        List<Run> runs = index.named(job, wanted);
        if (runs.isEmpty() && job.tasks() != null) {
            // A task that has not started has no row of its own.
            runs = index.attempts(job.id(), wanted.and(job::covers));
        }
        if (runs.isEmpty()) {
            throw ApiException.notFound("Weir knows no job " + job + (cluster == null ? "" : " on cluster " + cluster)
                    + ". For a job from before Weir's time, an administrator can run weir backfill");
        }
        var clusters = runs.stream().map(Run::getCluster).distinct().sorted().toList();
        if (clusters.size() > 1) {
            throw ApiException.badRequest(
                    "job " + job + " exists on " + String.join(" and ", clusters) + "; choose a cluster with -M");
        }
        return of(job, runs, attempt, failuresFirst);
    }

    static ReportSubject of(JobRef job, List<Run> runs, @Nullable Integer attempt, boolean failuresFirst) {
        var byJob = new TreeMap<Long, List<Run>>();
        runs.stream()
                .sorted(Runs.BY_AGE)
                .forEach(run -> byJob.computeIfAbsent(run.getJobId(), id -> new ArrayList<>())
                        .add(run));
        // The id of an array or of a heterogeneous job is also the raw id of one of its members.
        List<Run> attempts = byJob.getOrDefault(job.id(), byJob.lastEntry().getValue());
        if (attempt == null && failuresFirst) {
            attempts = firstFailure(byJob.values(), last(attempts)).orElse(attempts);
        }
        int number = attempt == null ? attempts.size() : attempt;
        if (number > attempts.size()) {
            throw ApiException.notFound("job " + job + " has no attempt " + number + "; Weir knows "
                    + (attempts.size() == 1 ? "only one" : "1 to " + attempts.size()));
        }
        Run run = attempts.get(number - 1);
        // Ids come round again, so an older array of this id is no part of the job.
        boolean leads = run.getArrayJobId() != null || run.getHetJobId() != null;
        List<Run> group = byJob.values().stream()
                .map(ReportSubject::last)
                .filter(member -> leads && Runs.leader(member) == Runs.leader(run))
                .sorted(BY_PLACE)
                .toList();
        boolean wholeArray =
                attempt == null && job.tasks() == null && Long.valueOf(job.id()).equals(run.getArrayJobId());
        List<Run> tasks = wholeArray
                ? runs.stream().filter(task -> isOfTheSameArray(task, run)).toList()
                : List.of();
        return new ReportSubject(
                run,
                number,
                attempts.size(),
                attempt == null && group.size() > 1 ? group : List.of(),
                wholeArray ? new ArraySummary(ArrayDigests.of(job.id(), tasks, null)) : null);
    }

    /** Whether a task went wrong in any way but by being cancelled. */
    public static boolean wentWrong(Run run) {
        return FailureCause.of(run)
                .filter(cause -> cause.kind() != FailureCause.Kind.CANCELLED)
                .isPresent();
    }

    private static Optional<List<Run>> firstFailure(Collection<List<Run>> jobs, Run named) {
        return jobs.stream()
                .filter(attempts -> isOfTheSameArray(last(attempts), named) && wentWrong(last(attempts)))
                .min(Comparator.comparing((List<Run> attempts) -> Runs.state(last(attempts)) == JobState.COMPLETED)
                        .thenComparing(ReportSubject::last, BY_PLACE));
    }

    /** Whether they are parts of one array or heterogeneous job. Its id may have led another's before the counter wrapped. */
    public static boolean areOneJob(Run run, Run other) {
        return Objects.equals(run.getArrayJobId(), other.getArrayJobId())
                && Objects.equals(run.getHetJobId(), other.getHetJobId())
                && (run.getUid() == null
                        || other.getUid() == null
                        || run.getUid().equals(other.getUid()));
    }

    private static boolean isOfTheSameArray(Run run, Run other) {
        return run.getArrayJobId() != null && areOneJob(run, other);
    }

    /** For a caller who may see only some of the tasks, to whom counts of them would look like the whole. */
    ReportSubject alone() {
        return new ReportSubject(run, attempt, attempts, List.of(), null);
    }

    private static Run last(List<Run> attempts) {
        return attempts.get(attempts.size() - 1);
    }

    private static long place(Run run) {
        Long task = run.getArrayTaskId();
        return task != null ? task : Objects.requireNonNullElse(run.getHetJobOffset(), Long.MAX_VALUE);
    }
}
