package weir.streams.views.report;

import static weir.schemas.slurm.SlurmTime.formatDuration;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.FailureCause;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.Tres;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;

/** The facts of one run, for advice rules. One that is unknown is absent. */
final class AdviceFacts extends FactTable {
    /** Below this, a job's start-up outweighs its work and its efficiency says nothing. */
    private static final long SHORTEST_JUDGED_SECONDS = 60;

    private static final double HEADROOM = 1.2;
    private static final long TIME_STEP_SECONDS = 300;
    /** Slurm gives whole cores and counts each of their threads as a CPU, so it can double a request. */
    private static final int THREADS_PER_CORE = 2;

    private static final double WELL_USED = 0.8;

    private AdviceFacts(Run run, String source, @Nullable Long seconds) {
        super(null);
        String name = Objects.requireNonNullElse(run.getJobName(), "");
        boolean interactive = name.equals("interactive") || name.startsWith("sys/dashboard/sys/");
        putText(AdviceFact.CLUSTER, run.getCluster());
        putText(AdviceFact.PARTITION, run.getPartition());
        putText(AdviceFact.QOS, run.getQos());
        putText(AdviceFact.ACCOUNT, run.getAccount());
        putText(AdviceFact.USER, run.getUserName());
        putText(AdviceFact.JOB_NAME, run.getJobName());
        putText(AdviceFact.STATE, run.getState());
        putText(
                AdviceFact.CAUSE,
                FailureCause.of(run).map(cause -> cause.kind().word()).orElse(null));
        putText(AdviceFact.SOURCE, source);
        putText(AdviceFact.INTERACTIVE, String.valueOf(interactive));
        put(AdviceFact.JOB_ID, run.getJobId());
        put(AdviceFact.START, run.getStartTime());
        put(AdviceFact.END, run.getEndTime());
        put(AdviceFact.NODES, run.getNodes());
        put(AdviceFact.CORES, run.getCpus());
        Long limit = run.getTimeLimitMinutes();
        if (seconds != null) {
            put(AdviceFact.SECONDS, seconds);
            put(AdviceFact.TIME, Reporter.timePercent(run, seconds));
            putText(AdviceFact.ELAPSED, formatDuration(seconds));
            double steps = Math.ceil(seconds * HEADROOM / TIME_STEP_SECONDS);
            long enough = Math.max(1, (long) steps) * TIME_STEP_SECONDS;
            if (limit == null || enough < limit * 60) {
                putText(AdviceFact.LESS_TIME, formatDuration(enough));
            }
        }
        if (limit != null && limit > 0) {
            putText(AdviceFact.TIME_LIMIT, formatDuration(limit * 60));
            putText(AdviceFact.MORE_TIME, formatDuration(limit * 120));
        }
    }

    static AdviceFacts sampled(Run run, JobSummary summary) {
        // A summary spans the time for which the run was suspended, which its limit does not count.
        var facts = new AdviceFacts(run, "jobstats", Math.max(0, summary.seconds() - run.getSuspendedSeconds()));
        facts.putGpus(summary);
        if (summary.hasOnlyGpus()) {
            facts.putAccounted(run, gpus(run, summary), !run.getSharesUsage());
            return facts;
        }
        if (run.getNodes() == null) {
            facts.put(AdviceFact.NODES, summary.nodes().size());
        }
        if (run.getCpus() == null) {
            facts.put(AdviceFact.CORES, summary.total(Measure.CPUS));
        }
        facts.put(AdviceFact.CPU, summary.cpuPercent());
        facts.put(AdviceFact.MEMORY, summary.memoryPercent());

        long idleNodes = 0;
        double fullestNode = 0;
        for (var node : summary.nodes().values()) {
            idleNodes += isZero(node.get(Measure.CPU_SECONDS)) ? 1 : 0;
            fullestNode = Math.max(fullestNode, Objects.requireNonNullElse(node.get(Measure.USED_MEMORY), 0.0));
        }
        facts.put(AdviceFact.IDLE_NODES, idleNodes);
        if (idleNodes > 0 && idleNodes < summary.nodes().size()) {
            facts.put(AdviceFact.FEWER_NODES, summary.nodes().size() - idleNodes);
        }
        facts.derive(run, gpus(run, summary), summary.total(Measure.TOTAL_MEMORY), summary.total(Measure.USED_MEMORY));
        // --mem is per node, so the fullest node decides.
        facts.suggestLessMemory(run, fullestNode);
        return facts;
    }

    /** Accounting sees no single node or GPU, so none counts as idle. */
    static AdviceFacts accounted(Run run) {
        var facts = new AdviceFacts(run, "accounting", run.getElapsedSeconds());
        facts.put(AdviceFact.IDLE_GPUS, 0);
        facts.putAccounted(run, gpusAreUnknown(run) ? null : Long.valueOf(gpus(run, null)), true);
        return facts;
    }

    /** @param withPercentages whether the CPU and memory percentages may lead to advice */
    private void putAccounted(Run run, @Nullable Long gpus, boolean withPercentages) {
        Long elapsed = run.getElapsedSeconds();
        if (withPercentages
                && elapsed != null
                && elapsed >= SHORTEST_JUDGED_SECONDS
                && Runs.state(run) != JobState.COMPLETING) {
            put(AdviceFact.CPU, run.getCpuEfficiency());
            put(AdviceFact.MEMORY, run.getMemoryEfficiency());
        }
        put(AdviceFact.IDLE_NODES, 0);
        derive(run, gpus, run.getMemoryBytes(), run.getMemoryUsedBytes());
        Long used = run.getMemoryUsedBytes();
        // Of several nodes, accounting does not say which was the fullest.
        if (used != null && Long.valueOf(1).equals(run.getNodes())) {
            suggestLessMemory(run, (double) used);
        }
    }

    private void putGpus(JobSummary summary) {
        put(AdviceFact.GPU, summary.gpuPercent());
        put(AdviceFact.GPU_MEMORY, summary.gpuMemoryPercent());
        put(AdviceFact.GPU_MEMORY_USED_GIB, ratio(summary.gpuMemory(Measure.GPU_USED_MEMORY), Size.GIB));
        long idleGpus = 0;
        long mostBusyGpus = 0;
        long mostGpus = 0;
        for (var node : summary.nodes().values()) {
            long idle = node.gpuNames().stream()
                    .filter(gpu -> isZero(node.get(gpu, Measure.GPU_UTILIZATION)))
                    .count();
            idleGpus += idle;
            mostGpus = Math.max(mostGpus, node.gpus().size());
            mostBusyGpus = Math.max(mostBusyGpus, node.gpus().size() - idle);
        }
        put(AdviceFact.IDLE_GPUS, idleGpus);
        if (mostBusyGpus > 0 && mostBusyGpus < mostGpus) {
            put(AdviceFact.FEWER_GPUS_PER_NODE, mostBusyGpus);
        }
    }

    /** The run may hold GPUs that its allocation does not list. A source without allocations says nothing of the kind. */
    static boolean gpusAreUnknown(Run run) {
        return run.getGpus() == null && run.getAllocTres() != null;
    }

    static long gpus(Run run, @Nullable JobSummary summary) {
        if (run.getGpus() != null || summary == null) {
            return Objects.requireNonNullElse(run.getGpus(), 0L);
        }
        Long stored = summary.gpus();
        return stored != null
                ? stored
                : summary.nodes().values().stream()
                        .mapToLong(node -> node.gpus().size())
                        .sum();
    }

    /** Whole GiB, rounded up to a number that a person would write. */
    static String memoryRequest(double bytes) {
        long gib = Math.max(1, (long) Math.ceil(bytes / Size.GIB));
        long step = gib > 1000 ? 100 : gib > 100 ? 10 : gib > 30 ? 5 : 1;
        return (gib + step - 1) / step * step + "G";
    }

    private void derive(Run run, @Nullable Long gpus, @Nullable Number memory, @Nullable Number usedMemory) {
        Double cores = number(AdviceFact.CORES);
        Double nodes = number(AdviceFact.NODES);

        put(AdviceFact.GPUS, gpus);
        put(AdviceFact.CORES_PER_NODE, ratio(cores, nodes));
        put(AdviceFact.CORES_PER_GPU, ratio(cores, gpus));
        put(AdviceFact.MEMORY_GIB, ratio(memory, Size.GIB));
        put(AdviceFact.MEMORY_USED_GIB, ratio(usedMemory, Size.GIB));
        put(AdviceFact.MEMORY_PER_CORE_GB, ratio(ratio(memory, cores), 1e9));
        put(AdviceFact.MEMORY_PER_GPU_GIB, ratio(number(AdviceFact.MEMORY_GIB), gpus));
        Double perNode = ratio(memory, nodes);
        if (perNode != null && perNode > 0) {
            // Without cgroups, a job can be far above its limit before Slurm notices.
            Double peak = ratio(usedMemory, nodes);
            putText(AdviceFact.MORE_MEMORY, memoryRequest(2 * (peak == null ? perNode : Math.max(perNode, peak))));
        }
        if (cores != null) {
            deriveCores(cores, run.getReqCpus());
        }
    }

    private void deriveCores(double cores, @Nullable Long asked) {
        double requested = asked == null || asked <= 0 ? cores : Math.min(cores, (double) asked);
        boolean onlyRoundedUp = cores <= THREADS_PER_CORE * requested;
        put(AdviceFact.REQUESTED_CORES, requested);
        put(AdviceFact.UNASKED_CORES, onlyRoundedUp ? null : Double.valueOf(cores - requested));
        Double busy = ratio(number(AdviceFact.CPU), ratio(100, cores));
        if (busy == null) {
            return;
        }
        put(AdviceFact.BUSY_CORES, busy);
        putText(
                AdviceFact.REQUEST_FILLED,
                String.valueOf(requested < cores && onlyRoundedUp && busy > WELL_USED * requested));
        // A serial program can measure slightly above one core.
        double enough = Math.max(1, Math.ceil(busy - 0.05));
        if (enough < requested && Double.valueOf(1).equals(number(AdviceFact.NODES))) {
            put(AdviceFact.FEWER_CORES, enough);
        }
    }

    /** Only if, once rounded up, it is less than what the job asked of a node. */
    private void suggestLessMemory(Run run, double peakBytes) {
        String request = memoryRequest(peakBytes * HEADROOM);
        Long asked = Tres.parse(run.getReqTres()).memoryBytes();
        Double gib = asked != null && asked > 0 ? ratio(asked, Size.GIB) : number(AdviceFact.MEMORY_GIB);
        Double perNode = ratio(gib, number(AdviceFact.NODES));
        if (perNode == null || Size.parse(request, 1) < perNode * Size.GIB) {
            putText(AdviceFact.LESS_MEMORY, request);
        }
    }

    private static boolean isZero(@Nullable Double value) {
        return value != null && value == 0;
    }
}
