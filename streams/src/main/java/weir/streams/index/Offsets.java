package weir.streams.index;

import java.util.Map;

/** A point in the topics {@code jobs} and {@code steps}: by partition, the offset of the next record. */
public record Offsets(Map<Integer, Long> jobs, Map<Integer, Long> steps) {
    public static final Offsets START = new Offsets(Map.of(), Map.of());

    public Offsets {
        jobs = Map.copyOf(jobs);
        steps = Map.copyOf(steps);
    }

    /** How many offsets this is short of the other. Transaction markers count as well as records. */
    public long behind(Offsets other) {
        return behind(jobs, other.jobs) + behind(steps, other.steps);
    }

    private static long behind(Map<Integer, Long> here, Map<Integer, Long> there) {
        return there.entrySet().stream()
                .mapToLong(end -> Math.max(0, end.getValue() - here.getOrDefault(end.getKey(), 0L)))
                .sum();
    }
}
