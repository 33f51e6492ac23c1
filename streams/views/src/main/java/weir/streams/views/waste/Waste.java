package weir.streams.views.waste;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.Tres;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;

/**
 * What some runs held and left unused. A GB is 1,024 MiB.
 *
 * @param gpus its idle hours are those of GPUs that did no work at all
 * @param unusedGpuHours the unused share of every rated GPU, the idle ones included
 * @param memory its idle hours are those of the memory above each run's peak
 */
public record Waste(long runs, Hours gpus, double unusedGpuHours, Hours cores, Hours memory) {
    public static final Waste NONE = new Waste(0, Hours.NONE, 0, Hours.NONE, Hours.NONE);

    /** Of one resource. Hours without a measure of their use are unrated, and never idle. */
    public record Hours(double rated, double idle, double unrated) {
        static final Hours NONE = new Hours(0, 0, 0);

        static Hours of(double held, @Nullable Double percentUsed) {
            return percentUsed == null ? new Hours(0, 0, held) : new Hours(held, held * unusedShare(percentUsed), 0);
        }

        public double held() {
            return rated + unrated;
        }

        /** Whether there are hours, and none of them is rated. */
        public boolean isUnknown() {
            return rated == 0 && unrated > 0;
        }

        Hours plus(Hours other) {
            return new Hours(rated + other.rated, idle + other.idle, unrated + other.unrated);
        }
    }

    /**
     * One run's waste. Its use is known only as a whole, so each part of its time bears an equal share.
     *
     * @param summary as {@code Reporter.summary} gives it
     * @param seconds how much of its run time to count
     */
    public static Waste of(Run run, @Nullable JobSummary summary, long seconds) {
        double hours = seconds / 3600.0;
        boolean ended = Runs.ended(run);
        double gigabytes = requireNonNullElse(run.getMemoryBytes(), 0L) / (double) Size.GIB;
        // Accounting's figure goes first, as in weir efficiency.
        Hours cores = Hours.of(
                hours * requireNonNullElse(run.getCpus(), 0L),
                ended ? either(run.getCpuEfficiency(), run.getStatsCpuEfficiency()) : null);
        Hours memory = Hours.of(
                hours * gigabytes, ended ? either(run.getMemoryEfficiency(), run.getStatsMemoryEfficiency()) : null);

        long held = gpusHeld(run, summary);
        // If stale labels show too many GPUs, the busiest count as the run's own.
        List<Double> percents = summary == null || !ended
                ? List.of()
                : utilisations(summary)
                        .sorted(Comparator.reverseOrder())
                        .limit(held)
                        .toList();
        long idle = percents.stream()
                .filter(percent -> percent < GpuUse.IDLE_BELOW_PERCENT)
                .count();
        // The samples also cover the time that it was suspended, which is not charged.
        long elapsed = requireNonNullElse(run.getElapsedSeconds(), 0L);
        double scale = elapsed > 0 ? 1 + (double) run.getSuspendedSeconds() / elapsed : 1;
        double unused = percents.stream()
                .mapToDouble(percent -> unusedShare(percent * scale))
                .sum();
        return new Waste(
                1,
                new Hours(hours * percents.size(), hours * idle, hours * (held - percents.size())),
                hours * unused,
                cores,
                memory);
    }

    public Waste plus(Waste other) {
        return new Waste(
                runs + other.runs,
                gpus.plus(other.gpus),
                unusedGpuHours + other.unusedGpuHours,
                cores.plus(other.cores),
                memory.plus(other.memory));
    }

    /** Where Slurm does not track GPUs, those that the exporters saw. A shard's card is not the run's to waste. */
    private static long gpusHeld(Run run, @Nullable JobSummary summary) {
        Long allocated = run.getGpus();
        if (allocated != null) {
            return allocated;
        }
        return summary == null || Tres.parse(run.getAllocTres()).hasPartOfGpu()
                ? 0
                : summary.nodes().values().stream()
                        .mapToLong(node -> node.gpus().size())
                        .sum();
    }

    private static Stream<Double> utilisations(JobSummary summary) {
        return summary.nodes().values().stream()
                .flatMap(node -> node.gpus().keySet().stream().map(gpu -> node.get(gpu, Measure.GPU_UTILIZATION)))
                .filter(Objects::nonNull);
    }

    private static double unusedShare(double percentUsed) {
        return Math.max(0, Math.min(1, 1 - percentUsed / 100));
    }

    private static @Nullable Double either(@Nullable Double first, @Nullable Double second) {
        return first != null ? first : second;
    }
}
