package weir.connectors.webhook;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weir.connectors.http.WebClient;
import weir.connectors.http.WebClient.Reply;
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
        var request = WebClient.post(webhook.url(), "application/json; charset=utf-8", body);
        if (webhook.signer() != null) {
            long now = clock.instant().getEpochSecond();
            request.header("webhook-id", id)
                    .header("webhook-timestamp", Long.toString(now))
                    .header("webhook-signature", webhook.signer().sign(id, now, body));
        }
        var web = new WebClient(webhook.url().getHost(), Map.of("User-Agent", "weir"), null);
        try {
            // A post that a stop cut short would get no receipt, and be sent again.
            Reply reply = web.readingAtMost(MOST_ANSWER).sendUninterruptibly(request, timeout);
            if (reply.isSuccess()) {
                return new Answer(Verdict.ACCEPTED, "HTTP " + reply.status());
            }
            Verdict verdict = WebClient.isTemporaryFailure(reply.status()) ? Verdict.DEFERRED : Verdict.REFUSED;
            return new Answer(verdict, "HTTP " + reply.status() + " " + reply.body());
        } catch (IOException e) {
            return new Answer(Verdict.DEFERRED, String.valueOf(e.getMessage()));
        }
    }
}
