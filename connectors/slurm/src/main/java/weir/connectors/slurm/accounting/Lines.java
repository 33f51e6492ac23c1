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
    /** Twice the longest submit line that Slurm takes. */
    private static final int LONGEST = 4 << 20;

    static final String TOO_LONG = "the line is longer than the limit of " + LONGEST + " characters";

    /** One that is too long has no text. */
    private record Line(String text, boolean tooLong) {}

    private final Reader reader;
    private final char[] buffer = new char[16_384];
    private final List<Line> ahead = new ArrayList<>();
    private long charactersAhead;
    private long characters;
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

    /** How much text has been read, with the lines ahead. */
    long characters() {
        return characters;
    }

    /**
     * Null at the end of the text. Looking ahead also ends at a line that is too long, and after as much text as one line
     * may have.
     */
    @Nullable
    String peek(int distance) throws IOException {
        while (ahead.size() <= distance) {
            Line line = charactersAhead > LONGEST ? null : read();
            if (line == null) {
                return null;
            }
            ahead.add(line);
            charactersAhead += line.text().length();
            characters += line.text().length() + 1;
        }
        Line line = ahead.get(distance);
        return line.tooLong() && distance > 0 ? null : line.text();
    }

    /** Whether the line at {@code peek(0)} is empty only because it was too long to keep. */
    boolean isTooLong() {
        return ahead.get(0).tooLong();
    }

    void skip(int count) {
        List<Line> done = ahead.subList(0, count);
        for (Line line : done) {
            charactersAhead -= line.text().length();
        }
        done.clear();
        number += count;
    }

    private @Nullable Line read() throws IOException {
        var line = new StringBuilder();
        while (fill()) {
            char next = buffer[position++];
            if (next == '\r' && fill() && buffer[position] == '\n') {
                continue;
            }
            if (next == '\n' || (next == '\r' && !sawLineFeed)) {
                sawLineFeed |= next == '\n';
                return of(line);
            }
            int from = position;
            while (position < limit && buffer[position] != '\n' && buffer[position] != '\r') {
                position++;
            }
            if (line.length() <= LONGEST) {
                line.append(next).append(buffer, from, position - from);
            }
        }
        return line.isEmpty() ? null : of(line);
    }

    private static Line of(StringBuilder text) {
        return text.length() > LONGEST
                ? new Line("", true)
                : new Line(text.substring(!text.isEmpty() && text.charAt(0) == '\uFEFF' ? 1 : 0), false);
    }

    private boolean fill() throws IOException {
        if (position == limit) {
            position = 0;
            limit = Math.max(0, reader.read(buffer));
        }
        return position < limit;
    }
}
