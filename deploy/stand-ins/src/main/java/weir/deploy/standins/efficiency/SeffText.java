package weir.deploy.standins.efficiency;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.SlurmTime;
import weir.schemas.slurm.Tres;
import weir.schemas.stats.JobSummary;

/** One run in the layout of Slurm's seff, which changed in 23.02 and in 24.11. */
final class SeffText {
    private static final String UNKNOWN = "unknown";
    private static final long MICROS = 1_000_000;
    private static final String UNITS = "KMGTPE";

    /** Slurm's mark for a missing count, which seff takes for the MiB of a job that never had any. */
    private static final double NO_COUNT = 0x1p64;

    private final Run run;
    private final String version;
    private final long now;
    private final long cpus;
    private final long nodes;
    private final boolean sumsTasks;
    private final @Nullable Step largest;

    /** @param version of Slurm; if neither it nor the run has one, the latest */
    SeffText(Run run, List<Step> steps, @Nullable String version, long now) {
        this.run = run;
        this.version = requireNonNullElse(version, requireNonNullElse(run.getSlurmVersion(), "99"));
        this.now = now;
        this.cpus = allocated(run.getCpus());
        this.nodes = allocated(run.getNodes());
        this.sumsTasks = this.version.compareTo("24.11") >= 0;
        // A file of sacct's may have only the peaks of single tasks.
        this.largest = sumsTasks ? largest(steps, SeffText::total) : largest(steps, Step::getMaxRssBytes);
    }

    String print() {
        JobState state = Runs.state(run);
        var lines = new ArrayList<String>();
        lines.add("Job ID: " + run.getJobId());
        if (run.getArrayJobId() != null) {
            lines.add("Array Job ID: " + run.getDisplayId());
        }
        lines.add("Cluster: " + run.getCluster());
        lines.add(
                "User/Group: " + name(run.getUserName(), run.getUid()) + "/" + name(run.getGroupName(), run.getGid()));
        lines.add("State: " + state + exitCode(state));
        if (cpus == 1) {
            lines.add("Cores: 1");
        } else {
            lines.add("Nodes: " + nodes);
            lines.add("Cores per node: " + cpus / nodes);
        }
        if (state == JobState.PENDING) {
            lines.add("Efficiency not available for jobs in the PENDING state.");
        } else {
            addTimes(lines);
            addMemory(lines);
        }
        if (state == JobState.RUNNING) {
            lines.add("WARNING: Accounting counts a step only once it has ended, and this job is still running.");
        }
        return String.join("\n", lines) + "\n";
    }

    private String exitCode(JobState state) {
        boolean isUnheard = run.getExitCode() == null && state != JobState.COMPLETED && isUnheard();
        return state == JobState.PENDING || state == JobState.RUNNING || isUnheard
                ? ""
                : " (exit code " + requireNonNullElse(run.getExitCode(), 0L) + ")";
    }

    private void addTimes(List<String> lines) {
        long elapsed = requireNonNullElse(Runs.elapsedSeconds(run, now), 0L);
        long used = (requireNonNullElse(run.getTotalCpuMicros(), 0L) + MICROS / 2) / MICROS;
        boolean isKnown = run.getTotalCpuMicros() != null || !isUnheard();
        lines.add("CPU Utilized: " + (isKnown ? SlurmTime.formatDuration(used) : UNKNOWN));
        lines.add("CPU Efficiency: " + (isKnown ? percent((double) used, (double) (elapsed * cpus)) : UNKNOWN) + " of "
                + SlurmTime.formatDuration(elapsed * cpus) + " core-walltime");
        lines.add("Job Wall-clock time: " + SlurmTime.formatDuration(elapsed));
    }

    private void addMemory(List<String> lines) {
        long tasks = largest == null ? 0 : tasks(largest);
        long peak = largest == null ? 0 : requireNonNullElse(largest.getMaxRssBytes(), 0L);
        long used = sumsTasks && largest != null ? total(largest) : peak * tasks;
        boolean isKnown = largest != null || !isUnheard();
        boolean isOneTask = !sumsTasks && tasks == 1;
        double available = availableBytes();
        String share = run.getMemPerCpuMib() != null
                ? size(available / (double) cpus) + "/core"
                : size(available / (double) nodes) + "/node";

        lines.add("Memory Utilized: "
                + (isKnown ? size((double) used) + (sumsTasks || isOneTask ? "" : " (estimated maximum)") : UNKNOWN));
        lines.add("Memory Efficiency: " + (isKnown ? percent((double) used, available) : UNKNOWN) + " of "
                + size(available) + (isOneTask ? "" : " (" + share + ")"));
        long mean = tasks == 0 ? 0 : used / tasks;
        if (sumsTasks && mean > 0 && peak > mean) {
            lines.add("The task which had the largest memory consumption differs by "
                    + percent((double) peak, (double) mean) + " from the average task max memory consumption");
        }
    }

    private double availableBytes() {
        Long perCpu = run.getMemPerCpuMib();
        Long perNode = run.getMemPerNodeMib();
        Long allocated = run.getStartTime() == null ? null : run.getMemoryBytes();
        if (perCpu == null && perNode == null) {
            Long known =
                    allocated != null ? allocated : Tres.parse(run.getReqTres()).memoryBytes();
            return requireNonNullElse(known, 0L).doubleValue();
        }
        if (version.compareTo("23.02") < 0) {
            return (double) (Size.MIB * (perCpu != null ? perCpu * cpus : Objects.requireNonNull(perNode) * nodes));
        }
        return allocated != null ? allocated.doubleValue() : NO_COUNT * Size.MIB;
    }

    /** The run has used something, and accounting has not told Weir all of it. seff would know, so zero is wrong. */
    private boolean isUnheard() {
        return Runs.ended(run) && !run.getComplete() && run.getStartTime() != null;
    }

    private long allocated(@Nullable Long count) {
        return count == null || run.getStartTime() == null ? 1 : Math.max(1, count);
    }

    /** The first of the largest, if any was measured. */
    private static @Nullable Step largest(List<Step> steps, Function<Step, @Nullable Long> bytes) {
        Step largest = null;
        long most = 0;
        for (Step step : steps) {
            long size = requireNonNullElse(bytes.apply(step), 0L);
            if (size > most) {
                largest = step;
                most = size;
            }
        }
        return largest;
    }

    private static long total(Step step) {
        return requireNonNullElse(step.getTotalRssBytes(), requireNonNullElse(step.getMaxRssBytes(), 0L) * tasks(step));
    }

    private static long tasks(Step step) {
        return requireNonNullElse(step.getTasks(), 1L);
    }

    private static String name(@Nullable String name, @Nullable Long number) {
        return name != null ? name : Objects.toString(number, UNKNOWN);
    }

    private static String percent(double part, double whole) {
        return JobSummary.round(whole == 0 ? 0 : part / whole * 100, 2) + "%";
    }

    /** Beyond its last unit, seff prints none. */
    private static String size(double bytes) {
        if (bytes == 0) {
            return "0.00 MB";
        }
        double value = bytes / Size.KIB;
        int unit = 0;
        for (; value >= Size.KIB; unit++) {
            value /= Size.KIB;
        }
        return JobSummary.round(value, 2) + " " + (unit < UNITS.length() ? UNITS.charAt(unit) : "") + "B";
    }
}
