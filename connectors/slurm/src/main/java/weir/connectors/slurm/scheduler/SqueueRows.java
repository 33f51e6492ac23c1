package weir.connectors.slurm.scheduler;

import com.google.common.primitives.Longs;
import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.host.ChildProcess;

/** Has squeue end each value with a delimiter, and splits its output there. The first column must be JobID. */
record SqueueRows(String delimiter) {
    private static final int DELIMITER_DIGITS = 8;
    private static final int BUFFER = 1 << 16;

    interface Handler {
        /** The list is used again for the next row. */
        void accept(List<String> values) throws IOException;
    }

    /** With a new random delimiter, so that no job's name can forge a line. */
    static SqueueRows random() {
        return new SqueueRows("|" + UUID.randomUUID().toString().substring(0, DELIMITER_DIGITS));
    }

    String byName(List<String> names) {
        return names.stream().map(name -> name + ":0" + delimiter).collect(Collectors.joining(",", "--Format=", ""));
    }

    String byLetter(List<Character> letters) {
        return letters.stream()
                .map(letter -> "%" + letter + delimiter)
                .collect(Collectors.joining("", "--format=", ""));
    }

    /** A value may hold line feeds and carriage returns. Returns the first line that is part of no row. */
    @Nullable
    String read(Reader output, int columns, Handler rows) throws IOException {
        var lines = new Lines(output);
        var values = new ArrayList<String>();
        var begun = new StringBuilder();
        String unreadable = null;
        for (String line = lines.next(); line != null; line = lines.next()) {
            if (values.isEmpty() && !startsARow(line)) {
                unreadable = unreadable == null && !line.isBlank() ? line : unreadable;
                continue;
            }
            int from = 0;
            for (int end = line.indexOf(delimiter); end >= 0; end = line.indexOf(delimiter, from)) {
                values.add(begun.append(line, from, end).toString());
                begun.setLength(0);
                from = end + delimiter.length();
            }
            if (values.size() < columns) {
                begun.append(line, from, line.length()).append('\n');
            } else {
                rows.accept(values);
                values.clear();
            }
        }
        if (!values.isEmpty()) {
            throw new IOException("squeue's output ends within the line of job " + ChildProcess.excerpt(values.get(0)));
        }
        return unreadable;
    }

    static boolean isHeader(List<String> values) {
        return values.get(0).equals("JOBID");
    }

    private boolean startsARow(String line) {
        int end = line.indexOf(delimiter);
        return end > 0 && (Longs.tryParse(line.substring(0, end)) != null || isHeader(List.of(line.substring(0, end))));
    }

    /** BufferedReader would also end a line at a carriage return, and lose it. */
    private static final class Lines {
        private final Reader input;
        private final char[] buffer = new char[BUFFER];
        private final StringBuilder line = new StringBuilder();
        private int at;
        private int filled;

        Lines(Reader input) {
            this.input = input;
        }

        @Nullable
        String next() throws IOException {
            line.setLength(0);
            while (filled >= 0) {
                int from = at;
                while (at < filled && buffer[at] != '\n') {
                    at++;
                }
                line.append(buffer, from, at - from);
                if (at++ < filled) {
                    return line.toString();
                }
                at = 0;
                filled = input.read(buffer);
            }
            return line.isEmpty() ? null : line.toString();
        }
    }
}
