package weir.connectors.slurm.jobcomp;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import weir.schemas.avro.Event;

/**
 * Reads saved jobcomp records: JSON objects one to a line, indented or in an array, bare or as {@code kcat -J} prints
 * them. A record that cannot be read is reported with its line, and hides none of the others.
 */
public final class JobcompFile {
    /** Room for a record with a script of Slurm's default maximum size. */
    private static final int LONGEST_RECORD = 32 << 20;

    private static final Pattern SIGNATURE = Pattern.compile("[{,]\\s*\\\\?\"(jobid|payload)\\\\?\"\\s*:");

    /** A record that could not be read, by the line on which it begins. */
    public record Fault(long line, String reason) {
        @Override
        public String toString() {
            return "line " + line + ": " + reason;
        }
    }

    private final JobcompRecords records;
    private final Consumer<Event> events;
    private final Consumer<Fault> faults;
    private final StringBuilder text = new StringBuilder();
    private long line = 1;
    private long firstLine;
    private int depth;
    private boolean inString;
    private boolean escaped;
    private boolean skippingLine;

    /** @param events receives them marked as imported; its IllegalArgumentException is a fault of the record */
    public JobcompFile(JobcompRecords records, Consumer<Event> events, Consumer<Fault> faults) {
        this.records = records;
        this.events = events;
        this.faults = faults;
    }

    /** Whether a file that begins so holds such records. */
    public static boolean recognises(byte[] head) {
        String text = new String(head, charset(head));
        return SIGNATURE.matcher(text).find()
                && text.replace("\uFEFF", "").lines().map(String::strip).anyMatch(JobcompFile::beginsJson);
    }

    public void read(InputStream file) throws IOException {
        var bytes = new BufferedInputStream(file);
        bytes.mark(2);
        var charset = charset(bytes.readNBytes(2));
        bytes.reset();
        var reader = new BufferedReader(new InputStreamReader(bytes, charset));
        char[] buffer = new char[8192];
        char previous = '\n';
        try {
            for (int length = reader.read(buffer); length > 0; length = reader.read(buffer)) {
                for (int at = 0; at < length; at++) {
                    if (buffer[at] != '\n' || previous != '\r') {
                        take(buffer[at] == '\r' ? '\n' : buffer[at]);
                    }
                    previous = buffer[at];
                }
            }
        } catch (EOFException e) {
            firstLine = depth > 0 ? firstLine : line;
            abandon("the file is truncated");
        }
        if (depth > 0) {
            abandon("the file ends inside this record");
        }
    }

    private void take(char next) {
        if (depth > 0) {
            inside(next);
        } else if (!skippingLine) {
            between(next);
        }
        if (next == '\n') {
            line++;
            skippingLine = false;
        }
    }

    private void between(char next) {
        if (next == '{') {
            firstLine = line;
            depth = 1;
            text.append(next);
        } else if (!Character.isWhitespace(next) && "[],\uFEFF\0\u001A\u00A0".indexOf(next) < 0) {
            // A title, a comment and kcat's own remarks are no loss. Anything else among the records may be one.
            if (firstLine > 0 && "%#`".indexOf(next) < 0) {
                faults.accept(new Fault(line, "not a JSON record"));
            }
            skippingLine = true;
        }
    }

    private void inside(char next) {
        // JSON has no line break in a string, and indenting leaves only a whole record in the first column.
        if (inString ? next == '\n' : next == '{' && text.charAt(text.length() - 1) == '\n') {
            abandon("the record is cut short");
            between(next);
            return;
        }
        text.append(next);
        if (inString) {
            inString = escaped || next != '"';
            escaped = !escaped && next == '\\';
        } else if (next == '"') {
            inString = true;
        } else if (next == '{') {
            depth++;
        } else if (next == '}' && --depth == 0) {
            finish();
        }
        if (text.length() > LONGEST_RECORD) {
            abandon("the record is longer than the limit of 32 million characters");
            skippingLine = true;
        }
    }

    private void finish() {
        String json = text.toString();
        text.setLength(0);
        try {
            events.accept(records.toEvent(JobcompRecords.parse(json), true));
        } catch (IllegalArgumentException e) {
            faults.accept(new Fault(firstLine, String.valueOf(e.getMessage())));
        }
    }

    private void abandon(String reason) {
        faults.accept(new Fault(firstLine, reason));
        text.setLength(0);
        depth = 0;
        inString = false;
        escaped = false;
    }

    private static boolean beginsJson(String line) {
        return line.startsWith("{") || line.startsWith("[");
    }

    /** Windows PowerShell saves a command's output as UTF-16. */
    private static Charset charset(byte[] head) {
        int mark = head.length < 2 ? 0 : (head[0] & 0xFF) << 8 | (head[1] & 0xFF);
        return mark == 0xFFFE || mark == 0xFEFF ? UTF_16 : UTF_8;
    }
}
