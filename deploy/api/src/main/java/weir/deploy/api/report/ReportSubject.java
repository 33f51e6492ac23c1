package weir.deploy.api.report;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.query.GatheredRuns;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;

/**
 * The run that a user means by a job id.
 *
 * @param attempt counts from 1
 * @param group the latest run of each task or component, if the id names several; else empty
 */
record ReportSubject(Run run, int attempt, int attempts, List<Run> group) {
    private static final Comparator<Run> BY_PLACE = Comparator.comparingLong(ReportSubject::place);

    static ReportSubject find(
            GatheredRuns index,
            JobRef job,
            @Nullable String cluster,
            @Nullable Integer attempt,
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
        return of(job, runs, attempt);
    }

    static ReportSubject of(JobRef job, List<Run> runs, @Nullable Integer attempt) {
        var byJob = new TreeMap<Long, List<Run>>();
        runs.stream()
                .sorted(Runs.BY_AGE)
                .forEach(run -> byJob.computeIfAbsent(run.getJobId(), id -> new ArrayList<>())
                        .add(run));
        // The id of an array or of a heterogeneous job is also the raw id of one of its members.
        List<Run> attempts = byJob.getOrDefault(job.id(), byJob.lastEntry().getValue());
        int number = attempt == null ? attempts.size() : attempt;
        if (number > attempts.size()) {
            throw ApiException.notFound("job " + job + " has no attempt " + number + "; Weir knows "
                    + (attempts.size() == 1 ? "only one" : "1 to " + attempts.size()));
        }
        Run run = attempts.get(number - 1);
        // Ids come round again, so an older array of this id is no part of the job.
        boolean leads = run.getArrayJobId() != null || run.getHetJobId() != null;
        List<Run> group = byJob.values().stream()
                .map(ofJob -> ofJob.get(ofJob.size() - 1))
                .filter(member -> leads && Runs.leader(member) == Runs.leader(run))
                .sorted(BY_PLACE)
                .toList();
        return new ReportSubject(run, number, attempts.size(), attempt == null && group.size() > 1 ? group : List.of());
    }

    private static long place(Run run) {
        Long task = run.getArrayTaskId();
        return task != null ? task : Objects.requireNonNullElse(run.getHetJobOffset(), Long.MAX_VALUE);
    }
}
