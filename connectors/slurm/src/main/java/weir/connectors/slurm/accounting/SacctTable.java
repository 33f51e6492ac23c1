package weir.connectors.slurm.accounting;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the rows in saved sacct output, where a newline in a name spreads one row over several lines. */
final class SacctTable {
    private static final int MOST_TITLE_LINES = 50;
    private static final int MOST_LINES_IN_ROW = 500;
    /** Any line may begin a row of several, so trying them all would take time by the square of a damaged stretch. */
    private static final long EFFORT_PER_CHARACTER = 400;

    private static final long FIRST_EFFORT = 1_000_000;
    private static final int EFFORT_PER_PIECE = 16;
    private static final int EFFORT_PER_SHARING = 4;
    private static final Pattern ALIGNED_HEADER = Pattern.compile("(?i)(.* )?JobID(Raw)?( .*)?");
    private static final Pattern RULE = Pattern.compile("-[- ]*");

    private final Lines lines;
    private final SacctFile.Sink sink;
    private Header header;
    /** Spent on joining lines, in about the time that one character takes. */
    private long effort;

    /** The line below a row is read to see where the row ends, and then again as a row itself. */
    private @Nullable Aligned lastAligned;

    private record Aligned(String text, Optional<List<String>> fields) {}

    /** A row's text, and how many lines it takes. */
    private record Span(String text, int length, List<String> fields) {}

    SacctTable(Lines lines, SacctFile.Sink sink) throws IOException {
        this.lines = lines;
        this.sink = sink;
        int at = findHeader(lines);
        header = Header.of(at < 0 ? "" : String.valueOf(lines.peek(at)))
                .orElseThrow(() -> new IOException("there is no header that names JobID or JobIDRaw and one more"
                        + " column; save the output of sacct -P, without -n"));
        lines.skip(at + 1);
    }

    /** How many lines stand above the header, or -1. */
    static int findHeader(Lines lines) throws IOException {
        String previous = "";
        for (int at = 0; at < MOST_TITLE_LINES; at++) {
            String line = lines.peek(at);
            if (line == null) {
                break;
            }
            // A title can be the command itself, with its list of columns.
            if (!line.contains("sacct ") && Header.of(line).isPresent()) {
                return at;
            }
            if (RULE.matcher(line).matches() && ALIGNED_HEADER.matcher(previous).matches()) {
                throw new IOException("this is sacct's aligned output, which cuts values short; run sacct with -P");
            }
            previous = line;
        }
        return -1;
    }

    @Nullable
    SacctRow next() throws IOException {
        for (String line = lines.peek(0); line != null; line = lines.peek(0)) {
            long number = lines.number();
            var row = isBlank(line) ? Optional.<Span>empty() : rowAt(0);
            if (row.isPresent()) {
                var whole = withRestOfName(row.get());
                lines.skip(whole.length());
                return new SacctRow(number, header.columns(), whole.fields(), sink.keepsSubmitLines());
            }
            if (!isBlank(line) && !takeHeader(line)) {
                String cause =
                        mayJoin() ? "" : "; so much here is damaged that Weir has reached its limit on joining lines";
                sink.problem(number, header.fault(header.split(line)) + cause);
            } else if (lines.isTooLong()) {
                sink.problem(number, Lines.TOO_LONG);
            }
            lines.skip(1);
        }
        return null;
    }

    /** The row that begins so many lines ahead, joined with as few further lines as make it whole. */
    private Optional<Span> rowAt(int first) throws IOException {
        var text = new StringBuilder();
        int pieces = 1;
        for (int length = 1; length <= MOST_LINES_IN_ROW; length++) {
            String line = lines.peek(first + length - 1);
            if (line == null || (length > 1 && !(mayJoin() && canContinue(text, line)))) {
                break;
            }
            text.append(length > 1 ? "\n" : "").append(line);
            int delimiters = header.countDelimiters(line);
            pieces += delimiters;

            if (pieces >= header.columns().size() && (delimiters > 0 || line.contains("\""))) {
                String joined = text.toString();
                var fields = align(joined);
                if (fields.isPresent()) {
                    return Optional.of(new Span(joined, length, fields.get()));
                }
            }
            if (length == 1 && !header.mayGoOn(split(line))) {
                break;
            }
        }
        return Optional.empty();
    }

    private boolean mayJoin() {
        return effort < FIRST_EFFORT + EFFORT_PER_CHARACTER * lines.characters();
    }

    private List<String> split(String text) {
        List<String> pieces = header.split(text);
        effort += text.length() + (long) EFFORT_PER_PIECE * pieces.size();
        return pieces;
    }

    private Optional<List<String>> align(String text) {
        if (lastAligned == null || !lastAligned.text().equals(text)) {
            List<String> pieces = split(text);
            effort += EFFORT_PER_SHARING * header.sharings(pieces);
            lastAligned = new Aligned(text, header.align(pieces, lastFields()));
        }
        return lastAligned.fields();
    }

    private List<String> lastFields() {
        return lastAligned == null ? List.of() : lastAligned.fields().orElse(List.of());
    }

    private boolean canContinue(CharSequence start, String line) {
        var next = split(line);
        if (next.size() < header.columns().size()) {
            return true;
        }
        var pieces = split(start.toString());
        boolean isShort = pieces.size() < header.columns().size();
        if (align(line).isPresent()) {
            // Where only words stand before the name, the last line of a row can look whole by itself.
            return isShort && header.mayBeWordsThenText(pieces.size());
        }
        return isShort || !header.resemblesRow(next);
    }

    /** With a name in the last column, the first line of a row looks whole by itself. */
    private Span withRestOfName(Span row) throws IOException {
        if (!header.endsWithText() || hasFixedName(row)) {
            return row;
        }
        var text = new StringBuilder(row.text());
        // Where the text ends after each further line, or -1 after a blank one.
        var ends = new ArrayList<Integer>();
        for (int at = row.length(); at < MOST_LINES_IN_ROW && mayJoin(); at++) {
            String line = lines.peek(at);
            if (line == null || (!isBlank(line) && beginsSomethingElse(line, at))) {
                break;
            }
            text.append('\n').append(line);
            ends.add(isBlank(line) ? -1 : text.length());
        }
        var whole = row;
        for (int more = ends.size(); more > 0 && whole.length() == row.length() && mayJoin(); more--) {
            if (ends.get(more - 1) >= 0) {
                String joined = text.substring(0, ends.get(more - 1));
                int length = row.length() + more;
                whole = align(joined)
                        .map(fields -> new Span(joined, length, fields))
                        .orElse(row);
            }
        }
        if (whole.length() > row.length()) {
            sink.note(
                    lines.number() + row.length(),
                    "read as the rest of the "
                            + header.columns().get(header.columns().size() - 1).title() + " above it");
        }
        return whole;
    }

    private boolean beginsSomethingElse(String line, int at) throws IOException {
        if (header.countDelimiters(line) == header.columns().size() - 1
                && align(line).isPresent()) {
            return true;
        }
        var pieces = split(line);
        return header.resemblesRow(pieces)
                || headerAt(line, at).isPresent()
                || (header.beginsWithText() && pieces.size() == 1
                        ? !lastIsLikelierThanFirst()
                        : rowAt(at).isPresent());
    }

    private boolean lastIsLikelierThanFirst() {
        var columns = header.columns();
        return columns.get(columns.size() - 1).compareTo(columns.get(0)) < 0;
    }

    private boolean hasFixedName(Span row) {
        int id = Math.max(
                header.columns().indexOf(SacctColumn.JOB_ID), header.columns().indexOf(SacctColumn.JOB_ID_RAW));
        return row.fields().get(id).endsWith(".batch") || row.fields().get(id).endsWith(".extern");
    }

    private boolean takeHeader(String line) throws IOException {
        var next = headerAt(line, 0);
        if (next.isPresent()) {
            header = next.get();
            lastAligned = null;
        }
        return next.isPresent();
    }

    /** Files joined by cat have several headers. A job's name can imitate one, but not the row after it. */
    private Optional<Header> headerAt(String line, int at) throws IOException {
        var found = Header.of(line);
        if (found.isEmpty() || found.get().equals(header)) {
            return found;
        }
        String below = lines.peek(at + 1);
        return found.filter(other -> below != null
                && header.align(header.split(below)).isEmpty()
                && other.align(other.split(below)).isPresent());
    }

    /** Also the fence around output that was pasted into a ticket or a chat. */
    private boolean isBlank(String line) {
        return line.isBlank()
                || line.equals("```")
                || (!Character.isLetterOrDigit(line.charAt(0))
                        && line.replace(header.delimiter(), "")
                                .replace("\"\"", "")
                                .isBlank());
    }
}
