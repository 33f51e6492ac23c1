package weir.connectors.notify.webhook;

import static java.util.Objects.requireNonNullElse;

import java.net.URI;
import java.time.Duration;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.connectors.notify.mail.ResolvedNotice;
import weir.connectors.notify.outbox.AlertNotices;
import weir.connectors.runtime.http.WebClient;
import weir.schemas.avro.Alert;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Notice;

/**
 * An address that the administrator named, and the notices that go there. An empty set lets everything through.
 *
 * @param rest the pause after each post
 */
public record Webhook(
        String name,
        URI url,
        Format format,
        @Nullable Signer signer,
        WebClient web,
        Duration rest,
        Set<String> types,
        Set<String> users,
        Set<String> accounts) {

    public enum Format {
        JSON,
        SLACK
    }

    public boolean wants(Notice notice) {
        Alert alert = notice.getAlert();
        if (alert != null) {
            String type = AlertNotices.type(alert);
            return AlertNotices.POSTED.contains(type) && wants(type, alert.getUserName(), alert.getAccount());
        }
        ResolvedNotice resolved = ResolvedNotice.of(notice);
        return wants(
                word(resolved.type()),
                resolved.run().getUserName(),
                resolved.run().getAccount());
    }

    /** As users write it, such as time-limit-90. */
    static String word(MailType type) {
        return type.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    private boolean wants(String type, @Nullable String user, @Nullable String account) {
        return (types.isEmpty() || types.contains(type))
                && (users.isEmpty() || users.contains(requireNonNullElse(user, "")))
                && (accounts.isEmpty() || accounts.contains(requireNonNullElse(account, "")));
    }

    /** The URL stays out of it, because a chat's URL is its password. */
    @Override
    public String toString() {
        return name;
    }
}
