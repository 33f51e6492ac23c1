package weir.streams.views.waits;

import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;

/**
 * When a waiting job is likely to start, in seconds from now. Of similar jobs that had waited as long, one in ten
 * started before the range and one in ten after it.
 *
 * @param median null if most of them were cancelled or still wait
 * @param latest null if over a tenth of them were
 * @param jobs how many similar jobs started after waiting at least as long
 * @param similar what they have in common with this job
 */
public record StartRange(
        long earliest, @Nullable Long median, @Nullable Long latest, long jobs, String similar) {
    public static final int PERCENT = 80;

    /** Such as "in 5 min to 2 h 10 min". */
    public String words() {
        if (latest == null) {
            return "in " + span(earliest) + " or more";
        }
        return earliest < 60 ? "within " + span(latest) : "in " + span(earliest) + " to " + span(latest);
    }

    /** To the nearest minute, since seconds would suggest more than is known. */
    public static String span(long seconds) {
        return Words.span(60 * Math.max(1, Math.round(seconds / 60.0)));
    }
}
