package weir.deploy.api.rejected;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import weir.connectors.runtime.text.PlainText;

/**
 * One rejected input, without its content.
 *
 * @param id its offset in the rejected topic
 * @param time epoch seconds
 */
public record Rejection(long id, long time, String source, String reason, int bytes) {
    public String describe(ZoneId zone) {
        String when = DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(
                LocalDateTime.ofInstant(Instant.ofEpochSecond(time), zone));
        return PlainText.line("%d  %s  %s: %s".formatted(id, when, source, reason));
    }
}
