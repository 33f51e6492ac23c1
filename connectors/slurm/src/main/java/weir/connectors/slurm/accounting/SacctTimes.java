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
        try {
            if (ValueShape.isSacctsOwnTime(text)) {
                var local = LocalDateTime.of(
                        Integer.parseInt(text, 0, 4, 10),
                        Integer.parseInt(text, 5, 7, 10),
                        Integer.parseInt(text, 8, 10, 10),
                        Integer.parseInt(text, 11, 13, 10),
                        Integer.parseInt(text, 14, 16, 10),
                        Integer.parseInt(text, 17, 19, 10));
                return notBefore(earliest, ZonedDateTime.of(local, zone));
            }
            var match = ValueShape.TIME.pattern().matcher(text);
            if (!match.matches() || (match.group(1) == null && match.group(2) == null)) {
                return 0L;
            }
            if (match.group(1) != null) {
                return Long.valueOf(match.group(1));
            }
            var local = LocalDateTime.of(
                    Integer.parseInt(match.group(2)),
                    Integer.parseInt(match.group(3)),
                    Integer.parseInt(match.group(4)),
                    Integer.parseInt(match.group(5)),
                    Integer.parseInt(match.group(6)),
                    Integer.parseInt(match.group(7)));
            return notBefore(
                    earliest, ZonedDateTime.of(local, match.group(8) == null ? zone : ZoneId.of(match.group(8))));
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(column.title() + " is \"" + text + "\", and there is no such time", e);
        }
    }

    private static long notBefore(long earliest, ZonedDateTime time) {
        return (time.toEpochSecond() < earliest ? time.withLaterOffsetAtOverlap() : time).toEpochSecond();
    }
}
