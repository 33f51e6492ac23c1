package weir.connectors.slurm.spool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import weir.connectors.runtime.log.TopicLog;
import weir.schemas.RunKey;
import weir.schemas.avro.MailRequest;

/**
 * The files that weir-hook writes. Each field ends in NUL: {@code weir-hook 1}, the number of arguments, the arguments,
 * {@code NAME=value} for each variable, and {@code end}. The file's modification time is the time of the call.
 */
public final class CallFiles implements SpoolFormat {
    private static final String SUFFIX = ".call";
    private static final String MAGIC = "weir-hook 1";
    private static final String END = "end";
    // A bad byte becomes three as U+FFFD, and the record must still fit in Kafka's default of 1 MB.
    private static final int MAX_BYTES = 300_000;

    private final String defaultCluster;

    /** The default cluster is for calls that name none. */
    public CallFiles(String defaultCluster) {
        this.defaultCluster = defaultCluster;
    }

    @Override
    public String suffix() {
        return SUFFIX;
    }

    @Override
    public Outcome read(Path file, TopicLog log) throws IOException {
        Optional<Call> call = read(file);
        if (call.isEmpty()) {
            return Outcome.INCOMPLETE;
        }
        try {
            append(call.get(), log);
        } catch (IllegalArgumentException e) {
            throw new DamagedFileException(String.valueOf(e.getMessage()));
        }
        return Outcome.DONE;
    }

    /** Appends the call's event or mail request. */
    public void append(Call call, TopicLog log) {
        if (call.isMail()) {
            MailRequest request = MailCalls.parse(call, defaultCluster);
            log.append(log.topics().mailRequests(), RunKey.job(request.getCluster(), request.getJobId()), request);
        } else {
            log.append(call.toEvent(defaultCluster));
        }
    }

    /** The call in a file, or nothing while its last field is missing. */
    public static Optional<Call> read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file, NOFOLLOW_LINKS)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            // Only after the content: a file seen complete has its final time, and so always the same id.
            return decode(bytes, Files.getLastModifiedTime(file).toInstant());
        }
    }

    /** Puts a call in a spool as the hook would have at the call's time. */
    public static Path write(Call call, Path spool) throws IOException {
        String name = UUID.randomUUID() + SUFFIX;
        Path hidden = Files.write(spool.resolve("." + name), encode(call));
        Files.setLastModifiedTime(hidden, FileTime.from(call.time()));
        return Files.move(hidden, spool.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }

    static byte[] encode(Call call) {
        var fields =
                new ArrayList<>(List.of(MAGIC, String.valueOf(call.arguments().size())));
        fields.addAll(call.arguments());
        call.env().forEach((name, value) -> fields.add(name + "=" + value));
        fields.add(END);
        return (String.join("\0", fields) + "\0").getBytes(UTF_8);
    }

    /** Bytes that are not UTF-8 become U+FFFD, and never swallow the NUL after them. */
    public static Optional<Call> decode(byte[] bytes, Instant time) throws DamagedFileException {
        String text = new String(bytes, UTF_8);
        if (!text.startsWith(MAGIC + "\0") && !MAGIC.startsWith(text)) {
            throw new DamagedFileException("it does not begin with \"" + MAGIC + "\", as weir-hook's files do");
        }
        if (bytes.length > MAX_BYTES) {
            throw new DamagedFileException("it is larger than the " + MAX_BYTES + " bytes that a call may have");
        }
        List<String> pieces = Splitter.on('\0').splitToList(text);
        List<String> fields = pieces.subList(0, pieces.size() - 1);
        if (fields.size() < 2) {
            return Optional.empty();
        }
        Integer count = Ints.tryParse(fields.get(1));
        if (count == null || count < 0 || count > MAX_BYTES) {
            throw new DamagedFileException("its second field is not the number of arguments");
        }
        var env = new HashMap<String, String>();
        for (int at = 2 + count; at < fields.size(); at++) {
            String field = fields.get(at);
            int equals = field.indexOf('=');
            if (equals > 0) {
                env.put(field.substring(0, equals), field.substring(equals + 1));
            } else if (!field.equals(END)) {
                throw new DamagedFileException("field " + (at + 1) + " is not NAME=value");
            } else if (at < fields.size() - 1 || !text.endsWith("\0")) {
                throw new DamagedFileException("there is more after its last field");
            } else {
                return Optional.of(new Call(time, fields.subList(2, 2 + count), env));
            }
        }
        return Optional.empty();
    }
}
