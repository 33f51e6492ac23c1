package weir.connectors.slurm.accounting;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The lines of a text, with look-ahead. Unlike BufferedReader it leaves alone a carriage return in a job's name. */
final class Lines {
    private static final int LONGEST = 4 << 20;

    private final Reader reader;
    private final char[] buffer = new char[16_384];
    private final List<String> ahead = new ArrayList<>();
    private int position;
    private int limit;
    private long number = 1;
    private boolean sawLineFeed;

    Lines(InputStream in) throws IOException {
        var bytes = new BufferedInputStream(in);
        bytes.mark(2);
        int mark = bytes.read() << 8 | bytes.read();
        bytes.reset();
        reader = new InputStreamReader(bytes, mark == 0xFFFE || mark == 0xFEFF ? UTF_16 : UTF_8);
    }

    /** The number of the line at {@code peek(0)}. */
    long number() {
        return number;
    }

    @Nullable
    String peek(int distance) throws IOException {
        while (ahead.size() <= distance) {
            String line = read();
            if (line == null) {
                return null;
            }
            ahead.add(line.startsWith("\uFEFF") ? line.substring(1) : line);
        }
        return ahead.get(distance);
    }

    void skip(int count) {
        ahead.subList(0, count).clear();
        number += count;
    }

    private @Nullable String read() throws IOException {
        var line = new StringBuilder();
        while (fill()) {
            char next = buffer[position++];
            if (next == '\r' && fill() && buffer[position] == '\n') {
                continue;
            }
            if (next == '\n' || (next == '\r' && !sawLineFeed)) {
                sawLineFeed |= next == '\n';
                return line.toString();
            }
            if (line.length() == LONGEST) {
                throw new IOException("line " + (number + ahead.size()) + " is longer than 4 million characters");
            }
            line.append(next);
        }
        return line.isEmpty() ? null : line.toString();
    }

    private boolean fill() throws IOException {
        if (position == limit) {
            position = 0;
            limit = Math.max(0, reader.read(buffer));
        }
        return position < limit;
    }
}
