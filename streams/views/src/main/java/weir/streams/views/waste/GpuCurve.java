package weir.streams.views.waste;

import org.jspecify.annotations.Nullable;

/** One GPU's utilisation while one run held it, as the mean of each step of time. Immutable. */
public final class GpuCurve {
    /** How far back Prometheus looks for a series' present value. */
    private static final long LOOK_BACK_SECONDS = 300;

    /**
     * What is known of the newest sample at one moment, more exactly than the steps show.
     *
     * @param sampleTime null if the series has ended
     */
    public record Newest(long moment, @Nullable Long sampleTime) {}

    private final String node;
    private final String name;
    private final long origin;
    private final long step;
    private final double[] percents;
    private final @Nullable Newest newest;

    /** @param percents the first is of the step that begins at {@code origin}; NaN where a step has no sample */
    public GpuCurve(String node, String name, long origin, long step, double[] percents, @Nullable Newest newest) {
        this.node = node;
        this.name = name;
        this.origin = origin;
        this.step = step;
        this.percents = percents.clone();
        this.newest = newest;
    }

    public String node() {
        return node;
    }

    public String name() {
        return name;
    }

    public long step() {
        return step;
    }

    /** The mean of the step that ends at this time or next after it. Null if that has no sample. */
    public @Nullable Double at(long time) {
        long index = Math.floorDiv(time - 1 - origin, step);
        return index < 0 || index >= percents.length || Double.isNaN(percents[(int) index])
                ? null
                : Double.valueOf(percents[(int) index]);
    }

    /**
     * A step counts by how much of it lies between the two times.
     *
     * @param oldest the age in seconds beyond which the newest sample is stale
     */
    public GpuUse.Gpu over(long from, long to, long oldest) {
        double sum = 0;
        long covered = 0;
        long lastSampled = from;
        for (long index = Math.max(0, Math.floorDiv(from - origin, step));
                index < percents.length && origin + index * step < to;
                index++) {
            long end = Math.min(to, origin + (index + 1) * step);
            long seconds = end - Math.max(from, origin + index * step);
            if (seconds > 0 && !Double.isNaN(percents[(int) index])) {
                sum += percents[(int) index] * seconds;
                covered += seconds;
                lastSampled = end;
            }
        }
        if (covered == 0) {
            return new GpuUse.Gpu(node, name, null, 0, null);
        }
        long age = to - lastSampled;
        if (newest != null && newest.moment() == to) {
            Long sampleTime = newest.sampleTime();
            age = Math.max(age, sampleTime == null ? Math.max(LOOK_BACK_SECONDS, oldest + 1) : to - sampleTime);
        }
        // The step in which a run starts is often without a sample of its own, and is no gap.
        long expected = to - (Double.isNaN(percents[0]) ? Math.max(from, origin + step) : from);
        double coverage = Math.min(1, (double) covered / Math.max(1, expected));
        double percent = sum / covered;
        return new GpuUse.Gpu(node, name, percent, coverage, age);
    }
}
