package weir.streams.views.usage;

import java.time.ZoneId;
import java.util.List;

/** A question about usage. Its start and end are whole hours. */
public record UsageQuery(long start, long end, ZoneId zone, List<Dimension> by, RunFilter filter) {
    /** Whether only the runs themselves can answer it. */
    public boolean needsRuns() {
        return filter.needsRuns() || by.stream().anyMatch(Dimension::needsRuns);
    }
}
