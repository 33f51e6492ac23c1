package weir.streams.views.alerts;

import static weir.schemas.slurm.Size.GIB;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import weir.schemas.avro.Run;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.schemas.stats.NodeSummary;
import weir.streams.views.index.SampleRuns;

/** Describes a run with its jobstats summary. Unless told otherwise it wastes nothing, on one node. */
public final class EndedRun {

    private final double hours;
    private double[] cpuPercents = {100};
    private double[] gpuPercents = {};
    private long cores = 1;
    private long memoryGib = 8;
    private double usedGib = 8;
    private double gpuMemoryGib = 40;
    private double limitHours;

    private EndedRun(double hours) {
        this.hours = hours;
        limitHours = hours;
    }

    public static EndedRun of(double hours) {
        return new EndedRun(hours);
    }

    /** So many cores on each of as many nodes as there are percentages. */
    public EndedRun cores(long each, double... percents) {
        cores = each;
        cpuPercents = percents;
        return this;
    }

    /** On each node. NaN is a GPU without samples. */
    public EndedRun gpus(double... percents) {
        gpuPercents = percents;
        return this;
    }

    /** On each node. */
    public EndedRun memory(double used, long allocated) {
        usedGib = used;
        memoryGib = allocated;
        return this;
    }

    public EndedRun gpuMemory(double usedGib) {
        gpuMemoryGib = usedGib;
        return this;
    }

    public EndedRun limit(double newHours) {
        limitHours = newHours;
        return this;
    }

    public Run.Builder ended(long jobId, String user, long end) {
        long seconds = Math.round(3600 * hours);
        long nodes = cpuPercents.length;
        var summaries = new TreeMap<String, NodeSummary>();
        Arrays.stream(cpuPercents)
                .forEach(percent -> summaries.put("c" + (summaries.size() + 1), node(percent, seconds)));
        return SampleRuns.completed(jobId, end - seconds, end)
                .setUserName(user)
                .setQos("normal")
                .setNodeList(String.join(",", summaries.keySet()))
                .setNodes(nodes)
                .setCpus(nodes * cores)
                .setGpus(nodes * gpuPercents.length)
                .setMemoryBytes(nodes * memoryGib * GIB)
                .setTimeLimitMinutes(Math.round(60 * limitHours))
                .setStatsSummary(new JobSummary(seconds, nodes * gpuPercents.length, summaries).encode());
    }

    private NodeSummary node(double cpuPercent, long seconds) {
        var gpus = new TreeMap<String, Map<Measure, BigDecimal>>();
        Arrays.stream(gpuPercents)
                .filter(Double::isFinite)
                .forEach(percent -> gpus.put(
                        String.valueOf(gpus.size()),
                        Map.of(
                                Measure.GPU_UTILIZATION, BigDecimal.valueOf(percent),
                                Measure.GPU_USED_MEMORY, BigDecimal.valueOf(Math.round(gpuMemoryGib * GIB)),
                                Measure.GPU_TOTAL_MEMORY, BigDecimal.valueOf(80 * GIB))));
        return new NodeSummary(
                Map.of(
                        Measure.CPUS, BigDecimal.valueOf(cores),
                        Measure.CPU_SECONDS, BigDecimal.valueOf(cores * seconds * cpuPercent / 100),
                        Measure.TOTAL_MEMORY, BigDecimal.valueOf(memoryGib * GIB),
                        Measure.USED_MEMORY, BigDecimal.valueOf(Math.round(usedGib * GIB))),
                gpus);
    }
}
