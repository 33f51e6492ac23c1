package weir.deploy.api.page;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Suppliers;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Usage;
import weir.schemas.slurm.TaskSet;
import weir.schemas.slurm.Tres;
import weir.streams.views.report.Reporter;
import weir.streams.views.waste.Waste;

/**
 * One run in the job list.
 *
 * @param usage its share of the total that the list stands behind
 * @param waste of the same time, without the GPUs
 * @param gpuWaste is apart because it unpacks the run's statistics
 */
record ListedRun(Run run, Usage usage, Supplier<Waste> waste, Supplier<Waste> gpuWaste) {

    static ListedRun of(Run run, Usage usage, Reporter reporter) {
        long seconds = usage.getRunSeconds();
        return new ListedRun(
                run,
                usage,
                Suppliers.memoize(() -> Waste.of(run, null, seconds)),
                Suppliers.memoize(() -> Waste.of(run, reporter.summary(run).orElse(null), seconds)));
    }

    /** The time by which the index lists it, which is nearly always its submission. */
    static long began(Run run) {
        long first = Math.min(
                requireNonNullElse(run.getStartTime(), Long.MAX_VALUE),
                requireNonNullElse(run.getEndTime(), Long.MAX_VALUE));
        return Math.max(0, Math.min(Runs.since(run), first));
    }

    /** The user's name, or else their uid. */
    static @Nullable String owner(Run run) {
        return run.getUserName() != null || run.getUid() == null ? run.getUserName() : "uid " + run.getUid();
    }

    /** More than one for the record that an array's waiting tasks share, and null if sacct has cut their list short. */
    static @Nullable Integer tasks(Run run) {
        String waiting = run.getArrayTasks();
        try {
            return waiting == null || run.getArrayTaskId() != null
                    ? 1
                    : TaskSet.parse(waiting).cardinality();
        } catch (IllegalArgumentException cutShort) {
            return null;
        }
    }

    /** As allocated, or else as asked for. So are the nodes and the GPUs. */
    static @Nullable Long cpus(Run run) {
        Long known = run.getCpus() != null ? run.getCpus() : run.getReqCpus();
        return known != null || run.getStartTime() != null
                ? known
                : Tres.parse(run.getReqTres()).cpus();
    }

    static @Nullable Long nodes(Run run) {
        return run.getNodes() != null
                ? run.getNodes()
                : Tres.parse(run.getReqTres()).nodes();
    }

    static @Nullable Long gpus(Run run) {
        return run.getGpus() != null || run.getStartTime() != null || run.getReqTres() == null
                ? run.getGpus()
                : Long.valueOf(Tres.parse(run.getReqTres()).gpus());
    }

    /** From when it became eligible, as in {@code weir waits}. */
    @Nullable
    Long waitSeconds(long now) {
        Long start = run.getStartTime();
        Long since = run.getEligibleTime() == null && start != null ? run.getSubmitTime() : run.getEligibleTime();
        if (since == null || (start == null && Runs.ended(run))) {
            return null;
        }
        return Math.max(0, requireNonNullElse(start, now) - since);
    }
}
