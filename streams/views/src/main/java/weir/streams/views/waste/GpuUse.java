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

    private static final double ENOUGH_COVERAGE = 0.9;

    /** Only IDLE shows that a GPU did nothing. */
    public enum State {
        BUSY,
        IDLE,
        /** Its samples show no work, but cover too little of the time. */
        PARTIAL,
        /** Its samples show no work, but the newest is too old. */
        STALE,
        NO_DATA;

        static State of(double percent, double coverage, boolean stale) {
            if (percent >= IDLE_BELOW_PERCENT) {
                return BUSY;
            }
            if (stale) {
                return STALE;
            }
            return coverage < ENOUGH_COVERAGE ? PARTIAL : IDLE;
        }
    }

    /**
     * @param percent the mean utilisation of the time that has samples
     * @param coverage the share of the time that has samples, from 0 to 1
     * @param ageSeconds of the newest sample, at the end of the span
     */
    public record Gpu(
            String node,
            String name,
            State state,
            @Nullable Double percent,
            double coverage,
            @Nullable Long ageSeconds) {}

    /** How many of the run's GPUs were surely idle. Where stale labels show too many, the busiest count as its own. */
    public long idle() {
        long idle = count(State.IDLE);
        return allocated == null ? idle : Math.max(0, Math.min(idle, allocated - (gpus.size() - idle)));
    }

    public long busy() {
        return allocated == null ? count(State.BUSY) : Math.min(allocated, count(State.BUSY));
    }

    /** How many are neither surely idle nor busy. */
    public long unknown() {
        return (allocated == null ? gpus.size() : allocated) - idle() - busy();
    }

    private long count(State state) {
        return gpus.stream().filter(gpu -> gpu.state() == state).count();
    }
}
