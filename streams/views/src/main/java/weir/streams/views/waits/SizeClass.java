package weir.streams.views.waits;

import org.jspecify.annotations.Nullable;

/**
 * A range of CPUs or GPUs within which jobs count as being of one size.
 *
 * @param most inclusive
 */
public record SizeClass(long least, long most, String unit) {
    private static final long[] MOST_CPUS = {1, 8, 32, 128, 512, Long.MAX_VALUE};
    private static final long[] MOST_GPUS = {0, 1, 4, 16, Long.MAX_VALUE};

    public static @Nullable SizeClass ofCpus(@Nullable Long cpus) {
        return cpus == null || cpus < 1 ? null : of(cpus, 1, MOST_CPUS, "CPU");
    }

    public static @Nullable SizeClass ofGpus(@Nullable Long gpus) {
        return gpus == null ? null : of(gpus, 0, MOST_GPUS, "GPU");
    }

    private static SizeClass of(long count, long first, long[] bounds, String unit) {
        int at = 0;
        while (count > bounds[at]) {
            at++;
        }
        return new SizeClass(at == 0 ? first : bounds[at - 1] + 1, bounds[at], unit);
    }

    /** Such as "1 CPU", "2-8 CPUs" or "513+ CPUs". */
    @Override
    public String toString() {
        if (least == most) {
            return least == 0 ? "no " + unit : least + " " + unit;
        }
        return least + (most == Long.MAX_VALUE ? "+" : "-" + most) + " " + unit + "s";
    }
}
