package weir.schemas.stats;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.zip.GZIPOutputStream;

/** Makes jobstats strings without Weir's encoder. */
public final class Summaries {
    private Summaries() {}

    /** @param json with single quotes for double ones */
    public static String pack(String json) {
        var bytes = new ByteArrayOutputStream();
        try (var gzip = new GZIPOutputStream(bytes)) {
            gzip.write(json.replace('\'', '"').getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return "JS1:" + Base64.getEncoder().encodeToString(bytes.toByteArray());
    }
}
