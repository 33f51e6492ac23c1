package weir.streams.views.index;

import java.util.Map;
import weir.connectors.runtime.log.Position;

/** A point in the topics {@code jobs} and {@code steps}: by partition, the offset of the next record. */
public record Offsets(Map<Integer, Long> jobs, Map<Integer, Long> steps) {
    public static final Offsets START = new Offsets(Map.of(), Map.of());

    public Offsets {
        jobs = Map.copyOf(jobs);
        steps = Map.copyOf(steps);
    }

    /** How many offsets this is short of the other. Transaction markers count as well as records. */
    public long behind(Offsets other) {
        return Position.behind(jobs, other.jobs) + Position.behind(steps, other.steps);
    }
}
