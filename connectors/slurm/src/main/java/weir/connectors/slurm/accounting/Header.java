package weir.connectors.slurm.accounting;

import com.google.common.base.Ascii;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import weir.connectors.runtime.text.Words;

/** The header of a sacct file, and how it divides the rows below it. */
record Header(String delimiter, boolean quoted, boolean padded, List<SacctColumn> columns) {
    private static final Pattern GAP = Pattern.compile("[A-Za-z]\"?([^A-Za-z0-9\"]+)\"?[A-Za-z]");
    private static final Pattern TRES_ENTRY = Pattern.compile("([a-z][\\w/:.-]*=)[^=\\s]*");
    /** More than a spreadsheet has columns. */
    private static final int MOST_PIECES = 20_000;
    /** Of columns times stray delimiters. */
    private static final int LARGEST_SHARING = 1_000_000;

    private static final long IMPOSSIBLE = Long.MAX_VALUE / 2;

    /** The line as a header, if it names a job id column and one more that Weir knows. */
    static Optional<Header> of(String line) {
        var gap = GAP.matcher(line);
        if (!gap.find()) {
            return Optional.empty();
        }
        String delimiter = gap.group(1).replace(" ", "");
        if (delimiter.isEmpty()) {
            return Optional.empty();
        }
        if (delimiter.matches("([|,;\t])\\1++") && line.replace(delimiter, "").contains(delimiter.substring(0, 1))) {
            delimiter = delimiter.substring(0, 1);
        }
        // sacct never quotes. A spreadsheet does, and saves with another delimiter.
        boolean quoted = !delimiter.equals("|") || line.contains("\"");
        boolean padded = gap.group(1).contains(" ");
        var columns = new Header(delimiter, quoted, padded, List.of())
                .split(line).stream().map(SacctColumn::titled).toList();
        boolean hasId = columns.contains(SacctColumn.JOB_ID) || columns.contains(SacctColumn.JOB_ID_RAW);
        long known = columns.stream()
                .filter(column -> column != SacctColumn.OTHER && column != SacctColumn.UNNAMED)
                .count();
        return hasId && known >= 2 ? Optional.of(new Header(delimiter, quoted, padded, columns)) : Optional.empty();
    }

    boolean beginsWithText() {
        return columns.get(0).shape() == ValueShape.TEXT;
    }

    /** Whether so many pieces can end in a text column, with no telling column before it. */
    boolean mayBeWordsThenText(int pieces) {
        return columns.stream()
                .limit(pieces)
                .takeWhile(column -> !column.shape().telling())
                .anyMatch(column -> column.shape() == ValueShape.TEXT);
    }

    boolean endsWithText() {
        return columns.get(columns.size() - 1).shape() == ValueShape.TEXT;
    }

    /** The pieces between delimiters, of which a field with delimiters in it makes several. */
    List<String> split(String text) {
        var pieces = new ArrayList<String>();
        int from = 0;
        while (from <= text.length() && pieces.size() <= MOST_PIECES) {
            int close = quoted ? closingQuote(text, from) : -1;
            int next = close >= 0 ? close + 1 : text.indexOf(delimiter, from);
            int end = next < 0 ? text.length() : next;
            String piece =
                    close >= 0 ? text.substring(from + 1, close).replace("\"\"", "\"") : text.substring(from, end);
            pieces.add(padded ? piece.strip() : piece);
            from = end + delimiter.length();
        }
        return delimiter.equals(",")
                        && !columns.isEmpty()
                        && pieces.size() > columns.size()
                        && pieces.size() <= MOST_PIECES
                ? rejoinTres(pieces)
                : pieces;
    }

    /** One field for each column, or nothing if the pieces cannot be shared out among them. */
    Optional<List<String>> align(List<String> pieces) {
        return align(pieces, List.of());
    }

    /** @param above another row's fields, or none. Neighbours share most values, which need not be checked again. */
    Optional<List<String>> align(List<String> pieces, List<String> above) {
        int surplus = pieces.size() - columns.size();
        if (surplus < 0 || isBeyondLimit(pieces)) {
            return Optional.empty();
        }
        if (surplus == 0) {
            return misfit(pieces, above) < 0 ? Optional.of(pieces) : Optional.empty();
        }
        var fields = shareOut(pieces, surplus, 1);
        // Lists hold commas too, so with that delimiter there is no likeliest place for a stray one.
        return delimiter.equals(",") && !fields.equals(shareOut(pieces, surplus, -1)) ? Optional.empty() : fields;
    }

    /** Whether a row could begin with these pieces and go on in the next line, as only text does. */
    boolean mayGoOn(List<String> pieces) {
        for (int at = 0; at < Math.min(pieces.size(), columns.size()); at++) {
            var shape = columns.get(at).shape();
            boolean mayHoldDelimiter = shape == ValueShape.TEXT
                    || shape == ValueShape.FEATURES
                    || (delimiter.equals(",") && (shape == ValueShape.LIST || shape == ValueShape.TRES));
            if (mayHoldDelimiter || pieces.get(at).startsWith("\"")) {
                return true;
            }
            if (!shape.fits(pieces.get(at))) {
                return false;
            }
        }
        return false;
    }

    int countDelimiters(String text) {
        int count = 0;
        for (int at = text.indexOf(delimiter); at >= 0; at = text.indexOf(delimiter, at + delimiter.length())) {
            count++;
        }
        return count;
    }

    /** How many cases {@link #align} has to weigh. */
    long sharings(List<String> pieces) {
        return (long) columns.size() * Math.max(0, pieces.size() - columns.size());
    }

    private boolean isBeyondLimit(List<String> pieces) {
        return pieces.size() > MOST_PIECES || sharings(pieces) > LARGEST_SHARING;
    }

    /** Whether the pieces begin as a row does, so that they are a damaged row and not the rest of a name. */
    boolean resemblesRow(List<String> pieces) {
        int fitting = 0;
        int telling = 0;
        for (int at = 0; at < Math.min(pieces.size(), columns.size()); at++) {
            var shape = columns.get(at).shape();
            if (shape.telling() && !pieces.get(at).isBlank()) {
                telling++;
                fitting += shape.fits(pieces.get(at)) ? 1 : 0;
            }
        }
        return fitting >= 2 && 2 * fitting >= telling;
    }

    /** Why the pieces are not a row. */
    String fault(List<String> pieces) {
        if (isBeyondLimit(pieces)) {
            return "the line has more than the limit of "
                    + Math.min(MOST_PIECES, columns.size() + LARGEST_SHARING / columns.size()) + " fields";
        }
        int misfit = misfit(pieces, List.of());
        if (pieces.size() == columns.size() && misfit >= 0) {
            var column = columns.get(misfit);
            String value = pieces.get(misfit);
            return "%s is \"%s\", which is not %s"
                    .formatted(
                            column.title(),
                            Ascii.truncate(value, 63, "..."),
                            column.shape().description());
        }
        String count = Words.count(pieces.size(), "field") + " where the header has " + columns.size();
        return pieces.size() > columns.size() && delimiter.equals(",")
                ? count + ", and it is not clear which commas divide them; save the file with sacct's own \"|\""
                : count;
    }

    private int misfit(List<String> pieces, List<String> above) {
        for (int at = 0; at < Math.min(pieces.size(), columns.size()); at++) {
            boolean isKnown = at < above.size() && above.get(at).equals(pieces.get(at));
            if (!isKnown && !columns.get(at).shape().fits(pieces.get(at))) {
                return at;
            }
        }
        return -1;
    }

    /**
     * Gives the surplus pieces to the columns that can hold a delimiter, so that every other column gets a value of
     * its shape. Where several ways fit, the sign says whether the first or the last suspect gets them.
     */
    private Optional<List<String>> shareOut(List<String> pieces, int surplus, int sign) {
        // cost[c][s]: the cheapest way to fill the columns from c on, when s surplus pieces lie behind.
        long[][] cost = new long[columns.size() + 1][surplus + 1];
        boolean[][] takesMore = new boolean[columns.size()][surplus + 1];
        for (int used = 0; used < surplus; used++) {
            cost[columns.size()][used] = IMPOSSIBLE;
        }
        for (int at = columns.size() - 1; at >= 0; at--) {
            var column = columns.get(at);
            for (int used = surplus; used >= 0; used--) {
                String piece = pieces.get(at + used);
                boolean leadsOn =
                        cost[at + 1][used] != IMPOSSIBLE || (used < surplus && cost[at][used + 1] != IMPOSSIBLE);
                boolean fits = leadsOn && column.shape().fits(piece);
                cost[at][used] = fits ? cost[at + 1][used] : IMPOSSIBLE;
                if (fits
                        && used < surplus
                        && cost[at][used + 1] != IMPOSSIBLE
                        && spans(column, piece, pieces.get(at + used + 1))) {
                    long more = cost[at][used + 1] + (long) sign * suspicion(column);
                    takesMore[at][used] = more < cost[at][used];
                    cost[at][used] = Math.min(more, cost[at][used]);
                }
            }
        }
        if (cost[0][0] == IMPOSSIBLE) {
            return Optional.empty();
        }
        var fields = new ArrayList<String>();
        int used = 0;
        for (int at = 0; at < columns.size(); at++) {
            int first = at + used;
            while (takesMore[at][used]) {
                used++;
            }
            fields.add(String.join(delimiter, pieces.subList(first, at + used + 1)));
        }
        return Optional.of(fields);
    }

    @SuppressWarnings("EnumOrdinal") // Column lists its text columns in this order.
    private static int suspicion(SacctColumn column) {
        return column.ordinal();
    }

    private boolean spans(SacctColumn column, String piece, String next) {
        boolean isList =
                column.shape() == ValueShape.FEATURES || (delimiter.equals(",") && column.shape() == ValueShape.LIST);
        return column.shape() == ValueShape.TEXT || (isList && !piece.isEmpty() && !next.isEmpty());
    }

    private int closingQuote(String text, int open) {
        if (!text.startsWith("\"", open)) {
            return -1;
        }
        int quote = text.indexOf('"', open + 1);
        while (quote >= 0 && text.startsWith("\"\"", quote)) {
            quote = text.indexOf('"', quote + 2);
        }
        return quote >= 0 && (quote == text.length() - 1 || text.startsWith(delimiter, quote + 1)) ? quote : -1;
    }

    /** Undoes what --delimiter=, does to cpu=1,mem=4G. A name that comes again begins the next list. */
    private static List<String> rejoinTres(List<String> pieces) {
        var joined = new ArrayList<String>();
        int from = 0;
        while (from < pieces.size()) {
            int to = from + 1;
            var names = new HashSet<String>();
            if (isNewEntry(pieces.get(from), names)) {
                while (to < pieces.size() && isNewEntry(pieces.get(to), names)) {
                    to++;
                }
            }
            joined.add(String.join(",", pieces.subList(from, to)));
            from = to;
        }
        return joined;
    }

    private static boolean isNewEntry(String piece, Set<String> names) {
        var entry = TRES_ENTRY.matcher(piece);
        return entry.matches() && names.add(entry.group(1));
    }
}
