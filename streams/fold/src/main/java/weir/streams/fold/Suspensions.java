package weir.streams.fold;

import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Suspension;
import weir.streams.avro.Fragment;

/** Pairs the times at which a run was suspended and resumed. They are sets, so a repeated message adds nothing. */
final class Suspensions {
    private Suspensions() {}

    static List<Long> union(List<Long> known, List<Long> more) {
        if (more.isEmpty()) {
            return known;
        }
        var all = new TreeSet<>(known);
        all.addAll(more);
        return new ArrayList<>(all);
    }

    /** A suspension without an end stays open while the run is suspended, and closes with the run. */
    static List<Suspension> of(List<Fragment> fragments, boolean suspended, @Nullable Long runEnd) {
        var begins = new TreeSet<Long>();
        var ends = new TreeSet<Long>();
        for (var fragment : fragments) {
            begins.addAll(fragment.getSuspendedAt());
            ends.addAll(fragment.getResumedAt());
        }
        var spans = new ArrayList<Suspension>();
        for (Long begin : begins) {
            Long next = begins.higher(begin);
            // The last resume before the next suspension: several in one second count as one.
            Long end = ends.floor(next != null ? next : Long.MAX_VALUE);
            if (end != null && end >= begin) {
                ends.headSet(end, true).clear();
            } else if (next == null && (suspended || runEnd != null)) {
                end = runEnd;
            } else {
                continue;
            }
            if (runEnd == null || begin <= runEnd) {
                spans.add(new Suspension(begin, end != null && runEnd != null && runEnd < end ? runEnd : end));
            }
        }
        return spans;
    }

    static long closedSeconds(List<Suspension> spans) {
        long total = 0;
        for (var span : spans) {
            Long end = span.getEndTime();
            total += end == null ? 0 : end - span.getStartTime();
        }
        return total;
    }
}
