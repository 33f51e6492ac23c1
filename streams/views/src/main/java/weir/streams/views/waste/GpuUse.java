package weir.streams.views.waste;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a run's GPUs did in some span of time.
 *
 * @param gpus those that have a series
 * @param allocated null if Slurm does not say
 */
public record GpuUse(List<Gpu> gpus, @Nullable Long allocated) {
    /** jobstats rounds a mean to one place, and a GPU is idle if that leaves zero. */
    public static final double IDLE_BELOW_PERCENT = 0.05;

    /**
     * @param percent the mean utilisation of the time that has samples
     * @param coverage the share of the time that has samples, from 0 to 1
     * @param ageSeconds of the newest sample, at the end of the span
     */
    public record Gpu(
            String node,
            String name,
            @Nullable Double percent,
            double coverage,
            @Nullable Long ageSeconds) {}
}
