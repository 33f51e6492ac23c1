package weir.deploy.standins.efficiency;

import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;

/**
 * The index as one caller sees it. A job that is hidden from them is one that does not exist.
 *
 * @param version of the cluster's Slurm, if known
 */
record VisibleJobs(
        Supplier<RunIndex> index,
        Predicate<Run> visible,
        @Nullable String version) {
    private static final Pattern ONE_JOB = Pattern.compile("[1-9]\\d{0,8}(?:_[0-3]?\\d{1,6}|\\+\\d{1,4})?");

    static boolean namesOneJob(String id) {
        return ONE_JOB.matcher(id).matches();
    }

    /**
     * The last attempt of a job. A bare id is a raw one, also if it is an array's.
     *
     * @param cluster empty for any
     */
    Optional<Run> latest(String id, String cluster) {
        if (!namesOneJob(id)) {
            return Optional.empty();
        }
        var byCluster = new HashMap<String, Run>();
        Consumer<Run> consider = run -> {
            if ((cluster.isEmpty() || cluster.equals(run.getCluster())) && visible.test(run)) {
                byCluster.merge(run.getCluster(), run, BinaryOperator.maxBy(Runs.BY_AGE));
            }
        };
        JobRef job = JobRef.parse(id);
        if (job.tasks() == null && job.hetOffset() == null) {
            index.get().forEachAttempt(job.id(), consider);
        } else {
            index.get().query(RunQuery.of(List.of(job)).where(job::names)).forEachRemaining(consider);
        }
        if (byCluster.size() > 1) {
            throw new HandOver(Reason.CLUSTER, "several clusters have a job " + id + "; name one in WEIR_CLUSTER");
        }
        return byCluster.values().stream().findFirst();
    }

    /** The same, but only once accounting's row of it can change no more. Otherwise it hands over. */
    Run settled(String id, String cluster) {
        Run run = latest(id, cluster)
                .orElseThrow(() -> new HandOver(Reason.UNKNOWN_JOB, "Weir knows no job " + id + " to show"));
        if (!Runs.ended(run) || Runs.state(run).continues()) {
            throw new HandOver(Reason.FIELD, "job " + id + " has not ended");
        }
        if (run.getProvisional() || !run.getComplete()) {
            throw new HandOver(Reason.BEHIND, "Weir does not yet know all that job " + id + " used");
        }
        return run;
    }

    List<Step> steps(Run run) {
        return index.get().steps(run.getRunKey());
    }
}
