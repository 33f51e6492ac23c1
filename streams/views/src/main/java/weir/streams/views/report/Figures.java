package weir.streams.views.report;

import static weir.schemas.slurm.SlurmTime.formatDuration;

import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.SlurmTime;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.schemas.stats.NodeSummary;
import weir.streams.views.report.Report.Figure;
import weir.streams.views.report.Report.Kind;

/** Puts numbers into the words of a report, each to as many places as its source gives. */
final class Figures {
    private static final int SEFF_PLACES = 2;

    private Figures() {}

    static Figure cpu(Run run, @Nullable Long elapsed) {
        Long micros = Runs.cpuMicros(run);
        Long cpus = run.getCpus();
        Double used = micros == null ? null : micros / 1e6;
        Long available = elapsed == null || cpus == null ? null : elapsed * cpus;
        return figure(Kind.CPU, run.getCpuEfficiency(), SEFF_PLACES, coreTime(used, available));
    }

    static Figure memory(Run run) {
        String detail =
                share(run.getMemoryUsedBytes(), run.getSharesUsage() ? null : run.getMemoryBytes(), Size::readable);
        return figure(Kind.MEMORY, run.getMemoryEfficiency(), SEFF_PLACES, detail);
    }

    static Figure cpu(JobSummary summary) {
        return cpu(summary.total(Measure.CPU_SECONDS), summary.total(Measure.CPUS), summary.seconds());
    }

    static Figure memory(JobSummary summary) {
        return bytes(Kind.MEMORY, summary.total(Measure.USED_MEMORY), summary.total(Measure.TOTAL_MEMORY));
    }

    static Figure gpu(@Nullable Double percent, String detail) {
        return figure(Kind.GPU, percent, 0, detail);
    }

    static Figure gpuPeak(Run run, String gpus) {
        Long memory = run.getGpuPeakMemoryBytes();
        String detail = memory == null ? gpus : gpus + ", GPU memory peak " + Size.readable(memory);
        return figure(Kind.GPU_PEAK, run.getGpuPeakPercent(), 0, detail);
    }

    static Figure gpuMemory(@Nullable JobSummary summary) {
        return summary == null
                ? bytes(Kind.GPU_MEMORY, null, null)
                : bytes(
                        Kind.GPU_MEMORY,
                        summary.gpuMemory(Measure.GPU_USED_MEMORY),
                        summary.gpuMemory(Measure.GPU_TOTAL_MEMORY));
    }

    static Figure time(Run run, @Nullable Long elapsed, boolean sampled) {
        Long minutes = run.getTimeLimitMinutes();
        if (minutes == null || minutes <= 0) {
            String ran = elapsed == null ? "" : "ran " + formatDuration(elapsed);
            if (SlurmTime.UNLIMITED.equals(run.getTimeLimitText())) {
                return new Figure(Kind.TIME, null, "none", ran);
            }
            boolean ofPartition = SlurmTime.PARTITION_LIMIT.equals(run.getTimeLimitText());
            return figure(Kind.TIME, null, 0, ofPartition ? (ran + " of the partition's limit").strip() : ran);
        }
        Double percent = sampled ? null : run.getTimeEfficiency();
        if (percent == null && elapsed != null) {
            percent = Math.min(100, 100.0 * elapsed / (60 * minutes));
        }
        String detail = share(elapsed, 60 * minutes, SlurmTime::formatDuration);
        return figure(Kind.TIME, percent, sampled ? 0 : SEFF_PLACES, detail);
    }

    static List<Report.Node> nodes(JobSummary summary) {
        var nodes = new ArrayList<Report.Node>();
        summary.nodes()
                .forEach((name, node) -> nodes.add(new Report.Node(
                        name,
                        cpu(node.get(Measure.CPU_SECONDS), node.get(Measure.CPUS), summary.seconds()),
                        bytes(Kind.MEMORY, node.get(Measure.USED_MEMORY), node.get(Measure.TOTAL_MEMORY)))));
        return nodes;
    }

    static List<Report.Gpu> gpus(JobSummary summary) {
        var gpus = new ArrayList<Report.Gpu>();
        summary.nodes().forEach((name, node) -> {
            for (String gpu : node.gpus().isEmpty() ? List.of("?") : node.gpuNames()) {
                gpus.add(gpu(name, gpu, node));
            }
        });
        return gpus;
    }

    private static Report.Gpu gpu(String nodeName, String gpu, NodeSummary node) {
        return new Report.Gpu(
                nodeName,
                gpu,
                gpu(node.get(gpu, Measure.GPU_UTILIZATION), ""),
                bytes(
                        Kind.GPU_MEMORY,
                        node.get(gpu, Measure.GPU_USED_MEMORY),
                        node.get(gpu, Measure.GPU_TOTAL_MEMORY)));
    }

    private static Figure cpu(@Nullable Double used, @Nullable Double cpus, long seconds) {
        Double available = cpus == null ? null : cpus * seconds;
        return figure(Kind.CPU, JobSummary.percent(used, available, 1), 1, coreTime(used, available));
    }

    private static Figure bytes(Kind kind, @Nullable Double used, @Nullable Double total) {
        return figure(kind, JobSummary.percent(used, total, 0), 0, share(used, total, Size::readable));
    }

    private static String coreTime(@Nullable Number used, @Nullable Number available) {
        String share = share(used, available, SlurmTime::formatDuration);
        return used == null || available == null ? share : share + " core time";
    }

    private static String share(@Nullable Number used, @Nullable Number whole, LongFunction<String> format) {
        if (used == null) {
            return whole == null ? "" : format.apply(whole.longValue()) + " allocated";
        }
        String part = format.apply(Math.round(used.doubleValue()));
        return whole == null ? part + " used" : part + " of " + format.apply(whole.longValue());
    }

    private static Figure figure(Kind kind, @Nullable Double percent, int places, String detail) {
        return new Figure(kind, percent, percent == null ? "unknown" : JobSummary.round(percent, places) + "%", detail);
    }
}
