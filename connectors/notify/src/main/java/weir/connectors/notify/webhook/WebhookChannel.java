package weir.connectors.notify.webhook;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import weir.connectors.notify.mail.AlertView;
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
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;
import weir.schemas.avro.Alert;
import weir.schemas.avro.Notice;

/** Posts notices to the administrator's webhooks. Each webhook is a recipient, with its own queue and back-off. */
public record WebhookChannel(
        Map<String, Webhook> webhooks,
        Payloads payloads,
        Duration timeout,
        boolean shadow,
        Clock clock,
        Monitoring monitoring)
        implements DeliveryChannel {
    public static final String KIND = "webhook";

    private static final int MOST_ANSWER = 200;
    private static final int MOST_CONNECTIONS = 8;
    private static final Duration LONGEST_RETRY_AFTER = Duration.ofHours(1);
    /** Statuses that any post to this webhook would get: a refused login, a rate limit, or no server behind a gateway. */
    private static final Set<Integer> OUTAGE_STATUSES = Set.of(401, 403, 407, 429, 502, 503, 504);

    public WebhookChannel {
        // So that each shows as up before its first post.
        webhooks.keySet().forEach(name -> upstream(monitoring, name));
    }

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public List<String> recipients(Notice notice) {
        return webhooks.values().stream()
                .filter(webhook -> webhook.wants(notice))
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
    public boolean hasOneServer() {
        return false;
    }

    /** A webhook that is slow to answer holds up no other. */
    @Override
    public int connections() {
        return Math.max(1, Math.min(webhooks.size(), MOST_CONNECTIONS));
    }

    @Override
    public Draft write(String messageId, Notice notice) {
        Alert alert = notice.getAlert();
        if (alert != null) {
            return write(id(messageId), new AlertView(alert));
        }
        ResolvedNotice resolved = ResolvedNotice.of(notice);
        return (connection, names) -> {
            Webhook webhook = webhook(names.get(0));
            String body = webhook.format() == Webhook.Format.SLACK
                    ? payloads.slack(resolved)
                    : payloads.json(id(messageId), resolved);
            return SendAttempt.of(Headline.of(resolved).title(), names, send(webhook, id(messageId), body));
        };
    }

    @Override
    public Draft write(Digest digest) {
        var view = new DigestView(digest);
        String body = payloads.slack(view);
        return (connection, names) -> SendAttempt.of(
                view.headline().title(), names, send(webhook(digest.recipient()), id(digest.messageId()), body));
    }

    @Override
    public Optional<String> outage() {
        return webhooks.keySet().stream()
                .flatMap(name -> upstream(monitoring, name).trouble().map(reason -> name + ": " + reason).stream())
                .reduce((one, other) -> one + "; " + other);
    }

    @Override
    public void standBy() {
        webhooks.keySet().forEach(name -> upstream(monitoring, name).handedOver());
    }

    @Override
    public void replacedBy(DeliveryChannel next) {
        webhooks.keySet().stream()
                .filter(name -> next.objection(name).isPresent())
                .forEach(name -> monitoring.removeUpstream(KIND + "-" + name));
    }

    private Draft write(String id, AlertView view) {
        return (connection, names) -> {
            Webhook webhook = webhook(names.get(0));
            String body = webhook.format() == Webhook.Format.SLACK ? payloads.slack(view) : payloads.json(id, view);
            return SendAttempt.of(view.headline().title(), names, send(webhook, id, body));
        };
    }

    private static Upstream upstream(Monitoring monitoring, String name) {
        return monitoring.upstream(KIND + "-" + name, new Backoff(Duration.ZERO, Duration.ZERO));
    }

    private Webhook webhook(String name) {
        return requireNonNull(webhooks.get(name), name);
    }

    /** The signed text is joined by dots, so the id must have none. */
    private static String id(String messageId) {
        return messageId.substring(1, messageId.indexOf('@')).replace('.', '_');
    }

    private SendResult send(Webhook webhook, String id, String body) {
        if (shadow) {
            return new SendResult(Verdict.SHADOW, "shadow is on, so nothing was posted");
        }
        SendResult result = post(webhook, id, body);
        if (result.verdict() != Verdict.ACCEPTED) {
            upstream(monitoring, webhook.name()).failed(result.detail());
        } else {
            upstream(monitoring, webhook.name()).answered();
        }
        return result.thenRest(Comparators.max(result.rest(), webhook.rest()));
    }

    private SendResult post(Webhook webhook, String id, String body) {
        var request = WebClient.post(webhook.url(), "application/json; charset=utf-8", body);
        if (webhook.signer() != null) {
            long now = clock.instant().getEpochSecond();
            request.header("webhook-id", id)
                    .header("webhook-timestamp", Long.toString(now))
                    .header("webhook-signature", webhook.signer().sign(id, now, body));
        }

        try {
            // A post that a stop cut short would get no receipt, and be sent again.
            Reply reply = webhook.web().readingAtMost(MOST_ANSWER).sendUninterruptibly(request, timeout);
            if (reply.isSuccess()) {
                return new SendResult(Verdict.ACCEPTED, "HTTP " + reply.status());
            }
            boolean isOutage = OUTAGE_STATUSES.contains(reply.status());
            return new SendResult(
                            isOutage || WebClient.isTemporaryFailure(reply.status())
                                    ? Verdict.DEFERRED
                                    : Verdict.REFUSED,
                            "HTTP " + reply.status() + " " + reply.body(),
                            isOutage ? SendResult.Blame.ROUTE : SendResult.Blame.MESSAGE)
                    .thenRest(Comparators.min(reply.retryAfter(clock.instant()), LONGEST_RETRY_AFTER));
        } catch (IOException e) {
            return new SendResult(Verdict.DEFERRED, String.valueOf(e.getMessage()), SendResult.Blame.ROUTE);
        }
    }
}
