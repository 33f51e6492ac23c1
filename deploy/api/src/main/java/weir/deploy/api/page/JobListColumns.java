package weir.deploy.api.page;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.layout.JobsLink;
import weir.deploy.api.layout.PageTable;
import weir.deploy.api.layout.StateLabel;
import weir.deploy.api.usage.UsageColumn;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.PendingReason;
import weir.schemas.slurm.TaskSet;
import weir.streams.views.report.Efficiency;
import weir.streams.views.waste.Waste;

/** The columns of the job list. */
final class JobListColumns {
    static final String USUAL_ORDER = "-submitted";

    private JobListColumns() {}

    /** @param rows decide only which columns and notes are shown */
    static PageTable<ListedRun> of(List<ListedRun> rows, Predicate<Run> earlierAttempt, long now) {
        boolean severalClusters =
                rows.stream().map(row -> row.run().getCluster()).distinct().count() > 1;
        boolean anyGpus = rows.stream().anyMatch(row -> row.usage().getGpuSeconds() > 0);
        Function<ListedRun, @Nullable String> remark =
                row -> earlierAttempt.test(row.run()) ? "earlier attempt" : waiting(row.run());
        return new PageTable<ListedRun>("jobs", "Jobs")
                .text("job", "Job", row -> row.run().getDisplayId())
                .rankedBy(row -> place(row.run()))
                .link(row -> JobsLink.of(row.run()))
                .note(row -> severalClusters ? row.run().getCluster() : null)
                .text("name", "Name", row -> row.run().getJobName())
                .text("user", "User", row -> ListedRun.owner(row.run()))
                .note(row -> row.run().getAccount())
                .text("partition", "Partition", row -> row.run().getPartition())
                .text("state", "State", row -> StateLabel.text(row.run().getState()))
                .tone(row -> earlierAttempt.test(row.run())
                        ? "unknown"
                        : StateLabel.tone(row.run().getState()))
                .note(remark)
                .time("submitted", "Submitted", row -> Runs.since(row.run()))
                .rankedBy(row -> ListedRun.began(row.run()))
                .duration("wait", "Wait", row -> row.waitSeconds(now))
                .onRequest()
                .duration("elapsed", "Run time", ifStarted(row -> Runs.elapsedSeconds(row.run(), now)))
                .count("cpus", "CPUs", row -> ListedRun.cpus(row.run()))
                .hours("core_hours", "Core-hours", hours(UsageColumn.CORE_HOURS, Run::getCpus))
                .hours(
                        "idle_core_hours",
                        "Idle core-hours",
                        row -> idle(row.waste().get().cores()))
                .hours("gb_hours", "GB-hours", hours(UsageColumn.GB_HOURS, Run::getMemoryBytes))
                .onRequest()
                .hours(
                        "idle_gb_hours",
                        "Idle GB-hours",
                        row -> idle(row.waste().get().memory()))
                .onRequest()
                .hours("gpu_hours", "GPU-hours", hours(UsageColumn.GPU_HOURS, Run::getGpus))
                .shownIf(anyGpus)
                .hours(
                        "idle_gpu_hours",
                        "Idle GPU-hours",
                        row -> idle(row.gpuWaste().get().gpus()))
                .onRequest()
                .hours(
                        "unused_gpu_hours",
                        "Unused GPU-hours",
                        row -> unused(row.gpuWaste().get()))
                .onRequest()
                .hours("billing_hours", "Billing-hours", hours(UsageColumn.BILLING_HOURS, Run::getAllocTres))
                .onRequest()
                .rated("cpu_efficiency", "CPU use", row -> Efficiency.cpu(row.run()))
                .rated("memory_efficiency", "Memory use", row -> Efficiency.memory(row.run()))
                .tone(row -> lackedMemory(row) ? "poor" : null)
                .text("cluster", "Cluster", row -> row.run().getCluster())
                .shownIf(false)
                .text("account", "Account", row -> row.run().getAccount())
                .shownIf(false)
                .text("qos", "QOS", row -> row.run().getQos())
                .shownIf(false)
                .text("remark", "Remark", remark)
                // Sorting by it would ask the index at every comparison.
                .rankedBy(row -> null)
                .shownIf(false)
                .usually(USUAL_ORDER);
    }

    /** Using all of the memory is good only if it was enough. */
    private static boolean lackedMemory(ListedRun row) {
        Double percent = Efficiency.memory(row.run());
        return Runs.state(row.run()) == JobState.OUT_OF_MEMORY || (percent != null && percent > 100);
    }

    private static long place(Run run) {
        long member = requireNonNullElse(run.getArrayTaskId(), requireNonNullElse(run.getHetJobOffset(), 0L));
        return Runs.leader(run) * (TaskSet.LARGEST_ID + 1) + member;
    }

    /** How many tasks the row stands for, and why they wait. */
    private static @Nullable String waiting(Run run) {
        Integer tasks = ListedRun.tasks(run);
        boolean explained = Runs.state(run) == JobState.PENDING && !PendingReason.NONE.equals(run.getReason());
        String words = Stream.of(
                        tasks == null || tasks == 1 ? null : Words.count(tasks, "task"),
                        explained ? run.getReason() : null)
                .filter(Objects::nonNull)
                .collect(joining(", "));
        return words.isEmpty() ? null : words;
    }

    /** Usage counts what is not known as nothing, which a single run should not be said to have held. */
    private static Function<ListedRun, @Nullable Number> hours(
            UsageColumn column, Function<Run, @Nullable Object> held) {
        return ifStarted(row -> held.apply(row.run()) == null ? null : column.of(row.usage()));
    }

    private static Function<ListedRun, @Nullable Number> ifStarted(Function<ListedRun, @Nullable Number> figure) {
        return row -> row.run().getStartTime() == null ? null : figure.apply(row);
    }

    private static @Nullable Double idle(Waste.Hours hours) {
        return hours.rated() == 0 ? null : hours.idle();
    }

    private static @Nullable Double unused(Waste waste) {
        return waste.gpus().rated() == 0 ? null : waste.unusedGpuHours();
    }
}
