package weir.deploy.standins.efficiency;

import static java.util.Objects.requireNonNullElse;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.WordUtils;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;
import weir.schemas.avro.Run;
import weir.schemas.slurm.SlurmTime;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.schemas.stats.NodeSummary;
import weir.streams.views.report.Report;

/** One run in the layout of jobstats' report, without colours. The notes are Weir's advice. */
final class JobstatsText {
    private static final int WIDTH = 80;
    static final String RULE = "=".repeat(WIDTH) + "\n";
    static final String NOTES = heading("Notes");

    private static final int METER = 50;
    private static final int LABEL = 15;
    private static final int NOTE_WIDTH = 74;
    private static final int LONGEST_NAME = 64;
    private static final String UNKNOWN = "unknown";
    private static final String MIG = "GPU utilization is unknown for MIG jobs";
    private static final List<String> UNITS = List.of("B", "KB", "MB", "GB", "TB", "PB");
    private static final DateTimeFormatter START =
            DateTimeFormatter.ofPattern("EEE MMM d, uuuu 'at' h:mm a", Locale.US);

    private final Run run;
    private final JobSummary summary;
    private final boolean onMig;
    private final boolean hasGpus;
    private final StringBuilder text = new StringBuilder();
    private boolean isWhole = true;

    /** @param id as the user wrote it */
    JobstatsText(String id, Run run, JobSummary summary, boolean onMig, List<Report.Advice> advice, ZoneId zone) {
        this.run = run;
        this.summary = summary;
        this.onMig = onMig;
        this.hasGpus = requireNonNullElse(summary.gpus(), 0L) > 0;
        text.append('\n').append(RULE).append(heading("Slurm Job Statistics"));
        addJob(id, zone);
        text.append('\n').append(heading("Overall Utilization"));
        addMeters();
        text.append('\n').append(heading("Detailed Utilization"));
        addCpuTime();
        addMemory();
        if (hasGpus) {
            addGpus();
        }
        text.append('\n');
        addNotes(advice);
        text.append('\n');
    }

    String text() {
        return text.toString();
    }

    /** False if a figure is missing or impossible, which jobstats has its own ways of saying. */
    boolean isWhole() {
        return isWhole;
    }

    private void addJob(String id, ZoneId zone) {
        Long minutes = run.getTimeLimitMinutes();
        Long start = run.getStartTime();
        fact("Job ID", id);
        fact("User/Account", known(run.getUserName()) + "/" + known(run.getAccount()));
        fact("Job Name", jobName());
        fact("State", run.getState());
        fact("Nodes", known(run.getNodes()));
        fact("CPU Cores", known(run.getCpus()));
        fact("CPU Memory", requestedMemory());
        if (hasGpus) {
            fact("GPUs", known(summary.gpus()));
        }
        fact("QOS/Partition", known(run.getQos()) + "/" + known(run.getPartition()));
        fact("Cluster", run.getCluster());
        fact(
                "Start Time",
                known(
                        start == null
                                ? null
                                : START.format(Instant.ofEpochSecond(start).atZone(zone))));
        fact(
                "Run Time",
                SlurmTime.formatDuration(summary.seconds())
                        + (run.getState().equals("RUNNING") ? " (in progress)" : ""));
        fact("Time Limit", minutes == null ? known(run.getTimeLimitText()) : SlurmTime.formatDuration(60 * minutes));
    }

    private void fact(String label, String value) {
        String shown = PlainText.line(value);
        isWhole &= shown.equals(value);
        text.append(StringUtils.leftPad(label, LABEL) + ": " + shown + "\n");
    }

    private String jobName() {
        String name = known(run.getJobName());
        // jobstats reads sacct's line as CSV.
        isWhole &= !name.contains("|") && !name.startsWith("\"");
        return name.codePointCount(0, name.length()) > LONGEST_NAME
                ? name.substring(0, name.offsetByCodePoints(0, LONGEST_NAME)) + "..."
                : name;
    }

    /** Here alone jobstats takes sacct's units for powers of 1,000. */
    private String requestedMemory() {
        String asked = known(run.getReqMem());
        if (!asked.matches("\\d{1,15}(\\.\\d{1,2})?[KMGT]")) {
            return asked;
        }
        String total =
                asked.replace("000K", "M")
                                .replace("000M", "G")
                                .replace("000G", "T")
                                .replaceFirst("\\.50([GT])", ".5$1") + "B";
        long cpus = requireNonNullElse(run.getCpus(), 0L);
        if (cpus < 2) {
            return total;
        }
        int last = asked.length() - 1;
        double bytes =
                Double.parseDouble(asked.substring(0, last)) * Math.pow(1000, UNITS.indexOf(asked.charAt(last) + "B"));
        return total + " (" + size(bytes / (double) cpus, 1000).replace(".0", "") + " per CPU-core)";
    }

    private void addMeters() {
        Double cpu = summary.cpuPercent();
        Double gpu = summary.gpuPercent();
        text.append("  CPU utilization  " + meter(cpu == null ? null : Math.floor(cpu)) + "\n");
        text.append("  CPU memory usage " + meter(summary.memoryPercent()) + "\n");
        if (hasGpus) {
            String use =
                    onMig ? "[" + StringUtils.center(MIG, METER) + "]" : meter(gpu == null ? null : Math.rint(gpu));
            text.append("  GPU utilization  " + use + "\n");
            text.append("  GPU memory usage " + meter(summary.gpuMemoryPercent()) + "\n");
        }
    }

    private String meter(@Nullable Double percent) {
        String figure = known(percent == null ? null : percent.intValue() + "%");
        int room = METER - figure.length();
        int bars = percent == null ? 0 : Math.max(0, Math.min(room, percent.intValue() / 2));
        return "[" + StringUtils.rightPad("|".repeat(bars), room) + figure + "]";
    }

    private void addCpuTime() {
        text.append("  CPU utilization per node (CPU time used/run time)\n");
        eachNode((name, node) -> {
            Double used = node.get(Measure.CPU_SECONDS);
            line(name, cpuTime(used, node.get(Measure.CPUS), "%s/%s (efficiency=%s)") + unused(used, "CPU node"));
        });
        if (hasSeveralNodes()) {
            String all =
                    cpuTime(summary.total(Measure.CPU_SECONDS), summary.total(Measure.CPUS), "%s/%s, efficiency=%s");
            text.append("  Total used/runtime: " + all + "\n");
        }
    }

    private String cpuTime(@Nullable Double used, @Nullable Double cpus, String form) {
        if (used == null || cpus == null) {
            return known(null);
        }
        double held = cpus * (double) summary.seconds();
        return String.format(
                form,
                SlurmTime.formatDuration(used.longValue()),
                SlurmTime.formatDuration((long) held),
                percent(used, held));
    }

    private void addMemory() {
        text.append("\n  CPU memory usage per node - used/allocated\n");
        eachNode((name, node) -> {
            Double used = node.get(Measure.USED_MEMORY);
            Double held = node.get(Measure.TOTAL_MEMORY);
            boolean isSerial = Long.valueOf(1).equals(run.getCpus());
            line(
                    name,
                    size(used) + "/" + roundSize(held) + " "
                            + (isSerial ? "" : perCore(used, held, node.get(Measure.CPUS))));
        });
        if (hasSeveralNodes()) {
            Double used = summary.total(Measure.USED_MEMORY);
            Double held = summary.total(Measure.TOTAL_MEMORY);
            text.append("  Total used/allocated: " + size(used) + "/" + size(held) + " "
                    + perCore(used, held, summary.total(Measure.CPUS)) + "\n");
        }
    }

    private String perCore(@Nullable Double used, @Nullable Double held, @Nullable Double cpus) {
        if (used == null || held == null || cpus == null || cpus < 1) {
            isWhole = false;
            return "";
        }
        return "(" + size(used / cpus) + "/" + roundSize(held / cpus) + " per core of " + cpus.longValue() + ")";
    }

    private void addGpus() {
        text.append("\n  GPU utilization per node\n");
        eachGpu(Measure.GPU_UTILIZATION, (name, gpu) -> {
            BigDecimal use = gpu.get(Measure.GPU_UTILIZATION);
            if (use == null) {
                line(name, onMig ? MIG : known(null));
            } else {
                line(name, (use.signum() == 0 ? "0" : use.toPlainString()) + "%" + unused(use.doubleValue(), "GPU"));
            }
        });
        text.append("\n  GPU memory usage per node - maximum used/total\n");
        eachGpu(Measure.GPU_TOTAL_MEMORY, (name, gpu) -> {
            BigDecimal used = gpu.get(Measure.GPU_USED_MEMORY);
            BigDecimal held = gpu.get(Measure.GPU_TOTAL_MEMORY);
            line(
                    name,
                    used == null || held == null
                            ? known(null)
                            : size(used.doubleValue()) + "/" + roundSize(held.doubleValue()) + " ("
                                    + percent(used.doubleValue(), held.doubleValue()) + ")");
        });
    }

    private void eachNode(BiConsumer<String, NodeSummary> action) {
        summary.nodes().forEach(action);
    }

    /** A node on which no GPU has the measure gets one line, for a GPU without any. */
    private void eachGpu(Measure measure, BiConsumer<String, Map<Measure, BigDecimal>> action) {
        eachNode((name, node) -> {
            var measured = new TreeMap<>(node.gpus());
            measured.values().removeIf(gpu -> !gpu.containsKey(measure));
            if (measured.isEmpty()) {
                measured.put("#", Map.of());
            }
            measured.forEach((number, gpu) -> action.accept(name + " (GPU " + number + ")", gpu));
        });
    }

    private void addNotes(List<Report.Advice> advice) {
        if (!advice.isEmpty()) {
            text.append(NOTES);
        }
        for (Report.Advice each : advice) {
            text.append("  * " + WordUtils.wrap(PlainText.line(each.text()), NOTE_WIDTH, "\n    ", false) + "\n");
            text.append(each.sbatch() == null ? "\n" : "      " + PlainText.line(each.sbatch()) + "\n\n");
        }
    }

    private void line(String name, String figures) {
        text.append("      " + PlainText.line(name) + ": " + figures + "\n");
    }

    private boolean hasSeveralNodes() {
        return !Long.valueOf(1).equals(run.getNodes());
    }

    private String known(@Nullable Object value) {
        isWhole &= value != null;
        return Objects.toString(value, UNKNOWN);
    }

    private String percent(double part, double whole) {
        return known(whole > 0 ? JobSummary.round(100 * part / whole, 1) + "%" : null);
    }

    private String roundSize(@Nullable Double bytes) {
        return size(bytes).replace(".0GB", "GB");
    }

    private String size(@Nullable Double bytes) {
        return known(bytes == null ? null : size(bytes, 1024));
    }

    private static String size(double bytes, int step) {
        double value = bytes;
        int unit = 0;
        for (; value >= step && unit < UNITS.size() - 1; unit++) {
            value /= step;
        }
        return JobSummary.round(value, 1) + UNITS.get(unit);
    }

    private static String unused(@Nullable Double use, String what) {
        return use != null && use == 0 ? " <-- " + what + " was not used" : "";
    }

    private static String heading(String title) {
        return StringUtils.center(title, WIDTH) + "\n" + RULE;
    }
}
