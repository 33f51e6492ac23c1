package weir.streams.fold;

import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.Tres;
import weir.streams.avro.StepTotals;

/** CPU and memory efficiency by the formulas of Slurm's seff, and the share of the time limit used. */
public final class Seff {
    private static final Pattern RELEASE = Pattern.compile("(\\d\\d)\\.(\\d\\d)(?:\\.(\\d{1,2}))?");
    private static final int DIVIDES_BY_ALLOCATED = 23_02_00;
    private static final int SUMS_TASKS = 24_11_00;
    private static final int LAST_PATCH = 99;
    private static final long MICROS = 1_000_000;
    /** Some 3,000 years. Slurm has stored unset and wrapped counters as CPU times. */
    private static final long MOST_CPU_SECONDS = 100_000_000_000L;

    private Seff() {}

    /** Null where no step's memory was measured, which Slurm also stores as 0. */
    static @Nullable Long memoryUsed(StepTotals steps, @Nullable String slurmVersion) {
        boolean summed = release(slurmVersion) >= SUMS_TASKS;
        long preferred = summed ? steps.getMaxTotalRss() : steps.getMaxRssTimesTasks();
        long used = preferred > 0 ? preferred : Math.max(steps.getMaxTotalRss(), steps.getMaxRssTimesTasks());
        return used > 0 ? used : null;
    }

    static @Nullable Double memoryEfficiency(Run run, @Nullable String slurmVersion) {
        Long requested = release(slurmVersion) < DIVIDES_BY_ALLOCATED || run.getMemoryBytes() == null
                ? Tres.parse(run.getReqTres()).memoryBytes()
                : null;
        // --mem=0 asks for all that the nodes have.
        return percent(run.getMemoryUsedBytes(), requested != null && requested > 0 ? requested : run.getMemoryBytes());
    }

    /**
     * The CPU time that a step's samples show and its TotalCPU does not, as for processes that its tasks never waited
     * for. The two always differ a little, and then seff's figure stands.
     */
    static long uncountedCpuMicros(Step step) {
        Long sampled = step.getSampledCpuSeconds();
        if (sampled == null || sampled > MOST_CPU_SECONDS) {
            return 0;
        }
        long total = Objects.requireNonNullElse(step.getTotalCpuMicros(), 0L);
        long missing = sampled * MICROS - total;
        return missing > MICROS + total / 10 ? missing : 0;
    }

    /** What seff itself prints, which counts only TotalCPU. */
    public static @Nullable Double ofTotalCpu(Run run) {
        return run.getSharesUsage() || run.getCpuUsedMicros() == null || run.getCpuEfficiency() == null
                ? run.getCpuEfficiency()
                : cpuEfficiency(run, run.getTotalCpuMicros());
    }

    static @Nullable Double cpuEfficiency(Run run) {
        return cpuEfficiency(run, Runs.cpuMicros(run));
    }

    private static @Nullable Double cpuEfficiency(Run run, @Nullable Long micros) {
        Long elapsed = run.getElapsedSeconds();
        Long cpus = run.getCpus();
        if (micros == null || elapsed == null || cpus == null) {
            return null;
        }
        return percent((micros + MICROS / 2) / MICROS, elapsed * Math.max(1, cpus));
    }

    static @Nullable Double timeEfficiency(Run run) {
        Long limit = run.getTimeLimitMinutes();
        return limit == null || limit == 0 ? null : percent(run.getElapsedSeconds(), limit * 60);
    }

    static @Nullable Double percent(@Nullable Long used, @Nullable Long available) {
        if (used == null || available == null) {
            return null;
        }
        return available == 0 ? 0 : Math.rint(10_000.0 * used / available) / 100;
    }

    /** As a number that sorts: 22.05.8 is 220508. An unknown release counts as the latest. */
    private static int release(@Nullable String version) {
        var match = RELEASE.matcher(version == null ? "" : version);
        if (!match.find()) {
            return Integer.MAX_VALUE;
        }
        int patch = match.group(3) == null ? LAST_PATCH : Integer.parseInt(match.group(3));
        return Integer.parseInt(match.group(1) + match.group(2)) * 100 + patch;
    }
}
