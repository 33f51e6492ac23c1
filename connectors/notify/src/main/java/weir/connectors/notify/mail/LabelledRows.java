package weir.connectors.notify.mail;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.schemas.slurm.SlurmTime;
import weir.streams.views.report.ReportOpening;

/** Labelled rows for a template. What is unknown gets no row. */
final class LabelledRows {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("EEE d MMM yyyy, HH:mm:ss z", Locale.ENGLISH);
    private static final int LONGEST_VALUE = 4096;

    private final ZoneId zone;
    private final List<Map<String, Object>> rows = new ArrayList<>();

    LabelledRows(ZoneId zone) {
        this.zone = zone;
    }

    static String time(long epochSecond, ZoneId zone) {
        return TIME.format(Instant.ofEpochSecond(epochSecond).atZone(zone));
    }

    LabelledRows add(String label, @Nullable Object value) {
        return row(label, value, false);
    }

    LabelledRows add(ReportOpening.Fact fact) {
        return row(fact.label(), fact.value(), fact.isPath());
    }

    LabelledRows path(String label, @Nullable String path) {
        return row(label, path, true);
    }

    LabelledRows time(String label, @Nullable Long epochSecond) {
        return add(label, epochSecond == null ? null : time(epochSecond, zone));
    }

    LabelledRows duration(String label, @Nullable Long seconds) {
        return add(label, seconds == null ? null : SlurmTime.formatDuration(seconds));
    }

    List<Map<String, Object>> rows() {
        return List.copyOf(rows);
    }

    private LabelledRows row(String label, @Nullable Object value, boolean code) {
        if (value != null && !value.toString().isEmpty()) {
            rows.add(Map.of(
                    "label",
                    label,
                    "padded_label",
                    String.format("%-13s", label + ":"),
                    "value",
                    Words.shorten(PlainText.line(value.toString()), LONGEST_VALUE),
                    "code",
                    code));
        }
        return this;
    }
}
