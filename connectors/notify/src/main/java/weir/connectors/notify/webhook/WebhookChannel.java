package weir.connectors.notify.webhook;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weir.connectors.notify.mail.DigestView;
import weir.connectors.notify.mail.Headline;
import weir.connectors.notify.mail.ResolvedNotice;
import weir.connectors.notify.outbox.DeliveryChannel;
import weir.connectors.notify.outbox.Digest;
import weir.connectors.notify.outbox.SendAttempt;
import weir.connectors.notify.outbox.SendResult;
import weir.connectors.notify.outbox.SendResult.Verdict;
import weir.connectors.runtime.http.WebClient;
import weir.connectors.runtime.http.WebClient.Reply;
import weir.schemas.avro.Notice;

/** Posts notices to the administrator's webhooks. Each webhook is a recipient, with its own queue and back-off. */
public record WebhookChannel(
        Map<String, Webhook> webhooks, Payloads payloads, Duration timeout, boolean shadow, Clock clock)
        implements DeliveryChannel {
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
        ResolvedNotice resolved = ResolvedNotice.of(notice);
        return webhooks.values().stream()
                .filter(webhook -> webhook.wants(resolved))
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
    public SendAttempt send(String messageId, Notice notice, List<String> names) {
        Webhook webhook = webhook(names.get(0));
        ResolvedNotice resolved = ResolvedNotice.of(notice);
        String body = webhook.format() == Webhook.Format.SLACK
                ? payloads.slack(resolved)
                : payloads.json(id(messageId), resolved);
        return SendAttempt.of(Headline.of(resolved).title(), names, post(webhook, id(messageId), body));
    }

    @Override
    public SendAttempt send(Digest digest) {
        var view = new DigestView(digest);
        SendResult answer = post(webhook(digest.recipient()), id(digest.messageId()), payloads.slack(view));
        return SendAttempt.of(view.story().title(), List.of(digest.recipient()), answer);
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

    private SendResult post(Webhook webhook, String id, String body) {
        if (shadow) {
            return new SendResult(Verdict.SHADOW, "shadow is on, so nothing was posted");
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
                return new SendResult(Verdict.ACCEPTED, "HTTP " + reply.status());
            }
            Verdict verdict = WebClient.isTemporaryFailure(reply.status()) ? Verdict.DEFERRED : Verdict.REFUSED;
            return new SendResult(verdict, "HTTP " + reply.status() + " " + reply.body());
        } catch (IOException e) {
            return new SendResult(Verdict.DEFERRED, String.valueOf(e.getMessage()));
        }
    }
}
