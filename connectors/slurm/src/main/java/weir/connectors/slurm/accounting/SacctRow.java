package weir.connectors.slurm.accounting;

import com.google.common.base.Utf8;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.SlurmTime;

/** One row of sacct's output: a job or a step. A value is null if there is no such column. */
final class SacctRow {
    private static final int BYTES_PER_VALUE = 56;

    private final long line;
    private final long textBytes;
    private final Map<SacctColumn, String> values = new EnumMap<>(SacctColumn.class);

    SacctRow(long line, List<SacctColumn> columns, List<String> fields, boolean keepsSubmitLine) {
        this.line = line;
        long bytes = 0;
        for (int at = 0; at < columns.size(); at++) {
            var column = columns.get(at);
            boolean isKept = column == SacctColumn.SUBMIT_LINE
                    ? keepsSubmitLine && Events.submitLine(fields.get(at)) != null
                    : column != SacctColumn.OTHER && column != SacctColumn.OTHER_TEXT;
            if (isKept && !values.containsKey(column)) {
                String value = column.shape() == ValueShape.TEXT
                        ? fields.get(at)
                        : fields.get(at).strip();
                values.put(column, value);
                bytes += Utf8.encodedLength(value);
            }
        }
        textBytes = bytes;
    }

    long line() {
        return line;
    }

    /** Of the values that Weir keeps, in UTF-8. */
    long textBytes() {
        return textBytes;
    }

    /** About how much of the heap it takes, or the record that is made of it. */
    long heldBytes() {
        return (long) BYTES_PER_VALUE * (values.size() + 10) + textBytes();
    }

    @Nullable
    String text(SacctColumn column) {
        return values.get(column);
    }

    /** The column is there, and has no value. */
    boolean isEmpty(SacctColumn column) {
        return "".equals(values.get(column));
    }

    /** Null also for an empty field. */
    @Nullable
    String value(SacctColumn column) {
        String text = values.get(column);
        return text == null || text.isEmpty() || text.equals("INVALID") ? null : text;
    }

    /** sacct writes 2048 nodes as 2K. */
    @Nullable
    Long count(SacctColumn column) {
        String text = value(column);
        return text == null ? null : Size.parse(text, 1);
    }

    /** "16?" is how sacct shows a size that is not set. */
    @Nullable
    Long bytes(SacctColumn column) {
        String text = value(column);
        return text == null || text.endsWith("?") ? null : Size.parse(text, 1);
    }

    @Nullable
    Long micros(SacctColumn column) {
        String text = value(column);
        if (text == null) {
            return null;
        }
        return SlurmTime.parseMicros(text)
                .orElseThrow(() -> new IllegalArgumentException(column.title() + " is not a duration: " + text));
    }

    @Nullable
    Long seconds(SacctColumn column) {
        Long micros = micros(column);
        return micros == null ? null : micros / 1_000_000;
    }

    /** One entry of a list such as cpu=00:00:02,mem=88200K, in bytes. */
    @Nullable
    Long usage(SacctColumn column, String name) {
        String text = entry(column, name);
        return text == null ? null : Size.parse(text, 1);
    }

    /** The CPU time in such a list. Null also for the billions of days that stand for "not set". */
    @Nullable
    Long cpuSeconds(SacctColumn column) {
        String text = entry(column, "cpu");
        var seconds =
                text == null || !ValueShape.DURATION.fits(text) ? OptionalLong.empty() : SlurmTime.parseSeconds(text);
        return seconds.isPresent() ? Long.valueOf(seconds.getAsLong()) : null;
    }

    private @Nullable String entry(SacctColumn column, String name) {
        String list = value(column);
        if (list == null) {
            return null;
        }
        for (String entry : list.split(",", -1)) {
            if (entry.startsWith(name + "=")) {
                return entry.substring(name.length() + 1);
            }
        }
        return null;
    }
}
