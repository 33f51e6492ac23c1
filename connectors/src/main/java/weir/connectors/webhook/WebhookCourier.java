package weir.connectors.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weir.connectors.mail.DigestView;
import weir.connectors.mail.Occasion;
import weir.connectors.mail.Story;
import weir.connectors.outbox.Answer;
import weir.connectors.outbox.Answer.Verdict;
import weir.connectors.outbox.Attempt;
import weir.connectors.outbox.Courier;
import weir.connectors.outbox.Digest;
import weir.schemas.avro.Notice;

/** Posts notices to the administrator's webhooks. Each webhook is a recipient, with its own queue and back-off. */
public record WebhookCourier(
        Map<String, Webhook> webhooks, Payloads payloads, Duration timeout, boolean shadow, Clock clock)
        implements Courier {
    public static final String KIND = "webhook";

    private static final int MOST_ANSWER = 200;
    private static final int TOO_MANY_REQUESTS = 429;

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public List<String> recipients(Notice notice) {
        if (webhooks.isEmpty()) {
            return List.of();
        }
        Occasion occasion = Occasion.of(notice);
        return webhooks.values().stream()
                .filter(webhook -> webhook.wants(occasion))
                .map(Webhook::name)
                .toList();
    }

    @Override
    public Optional<String> objection(String name) {
        return webhooks.containsKey(name)
                ? Optional.empty()
                : Optional.of("webhooks." + name + " is no longer configured");
    }

    /** People read a chat, but a program wants every notice. */
    @Override
    public boolean takesDigests(String name) {
        return webhook(name).format() == Webhook.Format.SLACK;
    }

    @Override
    public boolean sharesMessages() {
        return false;
    }

    @Override
    public Attempt send(String messageId, Notice notice, List<String> names) {
        Webhook webhook = webhook(names.get(0));
        Occasion occasion = Occasion.of(notice);
        String body = webhook.format() == Webhook.Format.SLACK
                ? payloads.slack(occasion)
                : payloads.json(id(messageId), occasion);
        return Attempt.of(Story.of(occasion).title(), names, post(webhook, id(messageId), body));
    }

    @Override
    public Attempt send(Digest digest) {
        var view = new DigestView(digest);
        Answer answer = post(webhook(digest.recipient()), id(digest.messageId()), payloads.slack(view));
        return Attempt.of(view.story().title(), List.of(digest.recipient()), answer);
    }

    @Override
    public void hangUp() {}

    private Webhook webhook(String name) {
        return requireNonNull(webhooks.get(name), name);
    }

    /** The signed text is joined by dots, so the id must have none. */
    private static String id(String messageId) {
        return messageId.substring(1, messageId.indexOf('@')).replace('.', '_');
    }

    private Answer post(Webhook webhook, String id, String body) {
        if (shadow) {
            return new Answer(Verdict.SHADOW, "shadow is on, so nothing was posted");
        }
        try {
            HttpURLConnection connection = open(webhook, id, body);
            int status = connection.getResponseCode();
            String detail = "HTTP " + status;
            try (InputStream in = status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
                String text = in == null ? "" : new String(in.readNBytes(MOST_ANSWER), UTF_8);
                detail += status / 100 == 2 ? "" : " " + text;
            } catch (IOException e) {
                connection.disconnect();
            }
            return new Answer(verdict(status), detail);
        } catch (IOException e) {
            String reason = String.valueOf(e.getMessage()).replace(webhook.url().toString(), "its URL");
            return new Answer(Verdict.DEFERRED, "cannot reach " + webhook.url().getHost() + ": " + reason);
        }
    }

    private HttpURLConnection open(Webhook webhook, String id, String body) throws IOException {
        var connection = (HttpURLConnection) webhook.url().toURL().openConnection();
        // A redirect would let somebody other than the administrator name a URL.
        connection.setInstanceFollowRedirects(false);
        connection.setConnectTimeout((int) timeout.toMillis());
        connection.setReadTimeout((int) timeout.toMillis());
        connection.setRequestProperty("Content-Type", "application/json; charset=utf-8");
        connection.setRequestProperty("User-Agent", "weir");
        if (webhook.signer() != null) {
            long now = clock.instant().getEpochSecond();
            connection.setRequestProperty("webhook-id", id);
            connection.setRequestProperty("webhook-timestamp", Long.toString(now));
            connection.setRequestProperty("webhook-signature", webhook.signer().sign(id, now, body));
        }
        byte[] bytes = body.getBytes(UTF_8);
        connection.setDoOutput(true);
        // This also keeps the JDK from posting a second time by itself.
        connection.setFixedLengthStreamingMode(bytes.length);
        try (OutputStream out = connection.getOutputStream()) {
            out.write(bytes);
        }
        return connection;
    }

    private static Verdict verdict(int status) {
        if (status / 100 == 2) {
            return Verdict.ACCEPTED;
        }
        boolean passing =
                status >= 500 || status == TOO_MANY_REQUESTS || status == HttpURLConnection.HTTP_CLIENT_TIMEOUT;
        return passing ? Verdict.DEFERRED : Verdict.REFUSED;
    }
}
