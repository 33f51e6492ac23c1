package weir.deploy.standins.squeue;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.connectors.relay.dbd.Release;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;

/**
 * The columns that {@code -o} or {@code -O} asks for.
 *
 * @param complaints what squeue says of them on standard error
 */
record SqueueLayout(List<Column> columns, String complaints) {
    private static final int MOST_COLUMNS = 200;
    private static final int USUAL_WIDTH = 20;
    private static final Pattern SHORT = Pattern.compile("(\\.?)(\\d{0,4})(\\D)(.*)", Pattern.DOTALL);

    /** squeue reads a sign or a space before a digit as part of the width. */
    private static final Pattern LONG =
            Pattern.compile("(\\.?+)(?!\\s+[+-]?\\d|[+-]\\d)(\\d{0,4}+)(?!\\d)(.*)", Pattern.DOTALL);

    /**
     * @param field null for nothing but the suffix
     * @param width in bytes; 0 for as many as it takes
     */
    record Column(@Nullable SqueueField field, int width, boolean isRight, String suffix) {}

    /** Of {@code -o}. */
    static SqueueLayout ofLetters(String format) {
        int first = format.contains("%") ? format.indexOf('%') : format.length();
        if (Ascii.equalsIgnoreCase(format.substring(first), "%all")) {
            throw unknown("%all");
        }
        var columns = new ArrayList<>(List.of(new Column(null, 0, false, format.substring(0, first))));
        for (String token : tokens('%', format.substring(first))) {
            var parts = SHORT.matcher(token);
            if (!parts.matches()) {
                throw unknown("%" + token);
            }
            SqueueField field =
                    SqueueField.ofLetter(parts.group(3).charAt(0)).orElseThrow(() -> unknown("%" + parts.group(3)));
            columns.add(new Column(field, width(parts.group(2)), !parts.group(1).isEmpty(), parts.group(4)));
        }
        return new SqueueLayout(columns, "");
    }

    /** Of {@code -O}. */
    static SqueueLayout ofNames(String format, Release release) {
        var columns = new ArrayList<Column>();
        var complaints = new StringBuilder();
        for (String token : tokens(',', format)) {
            String[] halves = token.split(":", 2);
            SqueueField field = SqueueField.named(halves[0]).orElseThrow(() -> unknown(halves[0]));
            var parts = LONG.matcher(halves.length == 1 ? String.valueOf(USUAL_WIDTH) : halves[1]);
            if (!parts.matches()) {
                throw unknown(token);
            }
            // Open OnDemand asks for it on every release.
            boolean isKnown = field != SqueueField.EXCLUDED_NODES || namesExcludedNodes(release);
            if (!isKnown) {
                complaints.append("squeue: error: Invalid job format specification: " + halves[0] + "\n");
            }
            columns.add(new Column(
                    isKnown ? field : null,
                    width(parts.group(2)),
                    !parts.group(1).isEmpty(),
                    parts.group(3)));
        }
        return new SqueueLayout(columns, complaints.toString());
    }

    static boolean namesExcludedNodes(Release release) {
        return !release.isBefore(Release.V24_05);
    }

    Set<SqueueField> fields() {
        Set<SqueueField> fields = EnumSet.noneOf(SqueueField.class);
        columns.stream().map(Column::field).filter(Objects::nonNull).forEach(fields::add);
        return fields;
    }

    private static List<String> tokens(char separator, String format) {
        List<String> tokens = Splitter.on(separator).omitEmptyStrings().splitToList(format);
        if (tokens.size() > MOST_COLUMNS) {
            throw new HandOver(Reason.TOO_LARGE, "the format has more than " + MOST_COLUMNS + " fields");
        }
        return tokens;
    }

    private static int width(String digits) {
        return digits.isEmpty() ? 0 : Integer.parseInt(digits);
    }

    private static HandOver unknown(String field) {
        return new HandOver(Reason.FIELD, "Weir does not know the field " + SqueueRequest.text(field));
    }
}
