package weir.connectors.relay;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;

/**
 * How a relay is doing, which it tells the service through a hidden file in the spool. The file always has the same
 * size and is overwritten in place, so that it can still be written when the disk is full.
 *
 * @param name the address that the relay listens on
 */
public record RelayReport(
        String name, Instant written, boolean stopped, boolean dedupe, Map<RelayCounter, Long> counts) {
    static final Duration HEARTBEAT = Duration.ofSeconds(10);

    private static final String PREFIX = ".relay-";
    private static final String SUFFIX = ".status";

    public static Path file(Path spool, String name) {
        return spool.resolve(PREFIX + name + SUFFIX);
    }

    /** Those of all relays that have used this spool. */
    public static List<RelayReport> readAll(Path spool) throws IOException {
        var reports = new ArrayList<RelayReport>();
        try (var files = Files.newDirectoryStream(spool, PREFIX + "*" + SUFFIX)) {
            files.forEach(file -> read(file).ifPresent(reports::add));
        }
        reports.sort(Comparator.comparing(RelayReport::name));
        return reports;
    }

    public long count(RelayCounter tally) {
        return counts.getOrDefault(tally, 0L);
    }

    public boolean isUp(Instant now) {
        return !stopped && written.plus(HEARTBEAT.multipliedBy(3)).isAfter(now);
    }

    byte[] encode() {
        var text = new StringBuilder();
        line(text, "written", written.getEpochSecond());
        line(text, "stopped", stopped ? 1 : 0);
        line(text, "dedupe", dedupe ? 1 : 0);
        counts.forEach((tally, count) -> line(text, tally.key(), count));
        return text.toString().getBytes(US_ASCII);
    }

    private static void line(StringBuilder text, String key, long value) {
        text.append(String.format(Locale.ROOT, "%s=%20d\n", key, value));
    }

    private static Optional<RelayReport> read(Path file) {
        if (!Files.isRegularFile(file, NOFOLLOW_LINKS)) {
            return Optional.empty();
        }
        try (var in = Files.newInputStream(file, NOFOLLOW_LINKS)) {
            var values = new Properties();
            values.load(new ByteArrayInputStream(in.readNBytes(4096)));
            var counts = new EnumMap<RelayCounter, Long>(RelayCounter.class);
            for (var tally : RelayCounter.values()) {
                counts.put(tally, Long.valueOf(values.getProperty(tally.key(), "0")));
            }
            String name = String.valueOf(file.getFileName());
            return Optional.of(new RelayReport(
                    name.substring(PREFIX.length(), name.length() - SUFFIX.length()),
                    Instant.ofEpochSecond(Long.parseLong(values.getProperty("written"))),
                    "1".equals(values.getProperty("stopped")),
                    "1".equals(values.getProperty("dedupe")),
                    counts));
        } catch (IOException | RuntimeException notAReport) {
            return Optional.empty();
        }
    }
}
