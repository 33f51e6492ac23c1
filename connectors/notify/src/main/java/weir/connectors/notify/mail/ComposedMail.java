package weir.connectors.notify.mail;

import java.time.ZonedDateTime;
import java.util.Map;

/**
 * A mail that lacks only its sender and recipients.
 *
 * @param date when it happened, so that a delayed mail still sorts into its place
 * @param headers further headers, for threading and for filters
 */
public record ComposedMail(
        String messageId, ZonedDateTime date, String subject, String text, String html, Map<String, String> headers) {}
