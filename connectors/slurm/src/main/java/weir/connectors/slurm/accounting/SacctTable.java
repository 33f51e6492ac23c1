package weir.connectors.slurm.accounting;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the rows in saved sacct output, where a newline in a name spreads one row over several lines. */
final class SacctTable {
    private static final int MOST_TITLE_LINES = 50;
    private static final int MOST_LINES_IN_ROW = 500;
    private static final Pattern ALIGNED_HEADER = Pattern.compile("(?i)(.* )?JobID(Raw)?( .*)?");
    private static final Pattern RULE = Pattern.compile("-+( +-+)* *");
    private static final Pattern FIXED_STEP = Pattern.compile(".*\\.(batch|extern)");

    private final Lines lines;
    private final SacctFile.Sink sink;
    private Header header;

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
                return new SacctRow(number, header.columns(), whole.fields());
            }
            if (!isBlank(line) && !takeHeader(line)) {
                sink.problem(number, header.fault(header.split(line)));
            }
            lines.skip(1);
        }
        return null;
    }

    /** The row that begins so many lines ahead, joined with as few further lines as make it whole. */
    private Optional<Span> rowAt(int first) throws IOException {
        var text = new StringBuilder();
        for (int length = 1; length <= MOST_LINES_IN_ROW; length++) {
            String line = lines.peek(first + length - 1);
            if (line == null || (length > 1 && !canContinue(text.toString(), line))) {
                break;
            }
            text.append(length > 1 ? "\n" : "").append(line);
            var fields = header.align(header.split(text.toString()));
            if (fields.isPresent()) {
                return Optional.of(new Span(text.toString(), length, fields.get()));
            }
        }
        return Optional.empty();
    }

    private boolean canContinue(String start, String line) {
        var next = header.split(line);
        if (next.size() < header.columns().size()) {
            return true;
        }
        var pieces = header.split(start);
        boolean isShort = pieces.size() < header.columns().size();
        if (header.align(next).isPresent()) {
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
        var whole = row;
        var text = new StringBuilder(row.text());
        for (int at = row.length(); at < MOST_LINES_IN_ROW; at++) {
            String line = lines.peek(at);
            if (line == null || (!isBlank(line) && beginsSomethingElse(line, at))) {
                break;
            }
            text.append('\n').append(line);
            var fields = isBlank(line) ? Optional.<List<String>>empty() : header.align(header.split(text.toString()));
            if (fields.isPresent()) {
                whole = new Span(text.toString(), at + 1, fields.get());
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
        var pieces = header.split(line);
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
        return FIXED_STEP.matcher(row.fields().get(id)).matches();
    }

    private boolean takeHeader(String line) throws IOException {
        var next = headerAt(line, 0);
        next.ifPresent(found -> header = found);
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
