package weir.connectors.slurm.accounting;

import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import org.jspecify.annotations.Nullable;

/** Reads sacct's times, which have no zone unless they are epoch seconds. */
record SacctTimes(ZoneId zone) {
    /**
     * Null if there is no such column, and 0 for None or Unknown. When clocks go back an hour comes twice, and the
     * first reading that is not before {@code earliest} is taken.
     */
    @Nullable
    Long read(SacctRow fields, SacctColumn column, long earliest) {
        String text = fields.text(column);
        if (text == null) {
            return null;
        }
        var match = ValueShape.TIME.pattern().matcher(text);
        if (!match.matches() || (match.group(1) == null && match.group(2) == null)) {
            return 0L;
        }
        if (match.group(1) != null) {
            return Long.valueOf(match.group(1));
        }
        try {
            var local = LocalDateTime.of(
                    Integer.parseInt(match.group(2)),
                    Integer.parseInt(match.group(3)),
                    Integer.parseInt(match.group(4)),
                    Integer.parseInt(match.group(5)),
                    Integer.parseInt(match.group(6)),
                    Integer.parseInt(match.group(7)));
            var time = ZonedDateTime.of(local, match.group(8) == null ? zone : ZoneId.of(match.group(8)));
            return (time.toEpochSecond() < earliest ? time.withLaterOffsetAtOverlap() : time).toEpochSecond();
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(column.title() + " is \"" + text + "\", and there is no such time", e);
        }
    }
}
