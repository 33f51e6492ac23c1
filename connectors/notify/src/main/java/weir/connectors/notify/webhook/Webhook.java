package weir.connectors.notify.webhook;

import static java.util.Objects.requireNonNullElse;

import java.net.URI;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.connectors.notify.mail.ResolvedNotice;
import weir.connectors.runtime.http.WebClient;
import weir.schemas.avro.MailType;

/** An address that the administrator named, and the notices that go there. An empty set lets everything through.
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
        Set<MailType> types,
        Set<String> users,
        Set<String> accounts) {

    public enum Format {
        JSON,
        SLACK
    }

    public boolean wants(ResolvedNotice resolved) {
        return (types.isEmpty() || types.contains(resolved.type()))
                && (users.isEmpty()
                        || users.contains(requireNonNullElse(resolved.run().getUserName(), "")))
                && (accounts.isEmpty()
                        || accounts.contains(requireNonNullElse(resolved.run().getAccount(), "")));
    }

    /** The URL stays out of it, because a chat's URL is its password. */
    @Override
    public String toString() {
        return name;
    }
}
