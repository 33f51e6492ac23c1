package weir.deploy.api.export;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;
import weir.connectors.notify.outbox.Resend;
import weir.connectors.notify.webhook.Webhook;
import weir.connectors.notify.webhook.WebhookChannel;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.TopicReader;
import weir.connectors.runtime.log.TopicRecord;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Outgoing;

/**
 * What was asked for in the last month and has not been done.
 *
 * @param requests those that the dispatcher has not put on the outbox
 * @param outbox messages, posts and write-backs without all their receipts
 */
record PendingMail(List<TopicRecord<MailRequest>> requests, List<TopicRecord<Outgoing>> outbox) {
    private static final Duration LOOK_BACK = Duration.ofDays(30);
    private static final long SAME_SUMMARY_MICROS = 600_000_000;

    /** Reads each topic before the one that answers it, so that a mail on its way is met in one of them. */
    static PendingMail of(KafkaLog log, Collection<Webhook> webhooks, Instant now) {
        Topics topics = log.topics();
        Instant since = now.minus(LOOK_BACK);
        Map<Integer, Long> requestEnds = log.endOffsets(topics.mailRequests());
        Map<String, Long> committed = Map.of("mail", committed(log, "mail"), "writeback", committed(log, "writeback"));

        long posted = webhooks.isEmpty() ? Long.MAX_VALUE : committed(log, WebhookChannel.KIND);
        var answered = new HashSet<String>();
        var summaries = new HashMap<String, Long>();
        var outbox = new ArrayList<TopicRecord<Outgoing>>();
        read(log, topics.outbox(), since, log.endOffsets(topics.outbox()), (entry, outgoing) -> {
            answered.add(outgoing.getId());
            if (outgoing.getBody() instanceof Notice notice
                    && notice.getRequest().getArraySummary()) {
                summaries.put(
                        summaryKey(notice.getRequest()), notice.getRequest().getStamp());
            }
            if (entry.offset() >= Math.min(posted, committed.getOrDefault(kind(outgoing), 0L))) {
                outbox.add(entry);
            }
        });
        var requests = new ArrayList<TopicRecord<MailRequest>>();
        read(log, topics.mailRequests(), since, requestEnds, (entry, request) -> {
            // Slurm may ask twice for an array's summary, and the dispatcher answers only one.
            Long summarised = request.getArraySummary() ? summaries.get(summaryKey(request)) : null;
            if (!answered.contains(request.getId())
                    && (summarised == null || Math.abs(summarised - request.getStamp()) > SAME_SUMMARY_MICROS)) {
                requests.add(entry);
            }
        });
        Multiset<String> receipts = receipts(
                log,
                outbox.isEmpty()
                        ? now
                        : Instant.ofEpochMilli(outbox.get(0).timestamp()).minusSeconds(3600));
        var waiting = new ArrayList<TopicRecord<Outgoing>>();
        for (TopicRecord<Outgoing> entry : outbox) {
            Outgoing outgoing = requireNonNull(entry.value());
            boolean isPost = Resend.parse(outgoing.getId())
                    .filter(resend -> resend.kind().equals(WebhookChannel.KIND))
                    .isPresent();
            if (!isPost
                    && entry.offset() >= committed.getOrDefault(kind(outgoing), 0L)
                    && !isDone(outgoing, receipts)) {
                waiting.add(entry);
            } else if (entry.offset() >= posted) {
                waiting.addAll(posts(entry, webhooks, receipts));
            }
        }
        return new PendingMail(requests, waiting);
    }

    /** Each is addressed to its webhook alone, so that the mail which has gone does not go with it. */
    private static List<TopicRecord<Outgoing>> posts(
            TopicRecord<Outgoing> entry, Collection<Webhook> webhooks, Multiset<String> receipts) {
        Outgoing outgoing = requireNonNull(entry.value());
        if (!(outgoing.getBody() instanceof Notice notice)) {
            return List.of();
        }
        Stream<Resend> posts = Resend.parse(outgoing.getId())
                .map(Stream::of)
                .orElseGet(() -> webhooks.stream()
                        .filter(webhook -> webhook.wants(notice))
                        .map(webhook -> new Resend(outgoing.getId(), 0, WebhookChannel.KIND, webhook.name())));
        return posts.filter(post -> post.kind().equals(WebhookChannel.KIND)
                        && !receipts.contains(postKey(outgoing.getId(), post.recipient())))
                .map(post -> new TopicRecord<>(
                        entry.position(),
                        entry.timestamp(),
                        post.id(),
                        new Outgoing(post.id(), outgoing.getCreatedTime(), notice)))
                .toList();
    }

    private static String postKey(String outgoingId, @Nullable String webhook) {
        return WebhookChannel.KIND + " " + outgoingId + " " + webhook;
    }

    private static Multiset<String> receipts(KafkaLog log, Instant since) {
        var deliveries = new ArrayList<Delivery>();
        read(
                log,
                log.topics().deliveries(),
                since,
                log.endOffsets(log.topics().deliveries()),
                (entry, delivery) -> deliveries.add(delivery));
        Set<String> messageIds = deliveries.stream().map(Delivery::getMessageId).collect(Collectors.toSet());
        return deliveries.stream()
                .filter(delivery -> delivery.getDigestId() == null || messageIds.contains(delivery.getDigestId()))
                .map(delivery -> delivery.getKind().equals(WebhookChannel.KIND)
                        ? postKey(delivery.getOutgoingId(), delivery.getRecipient())
                        : delivery.getKind() + " " + delivery.getOutgoingId())
                .collect(Collectors.toCollection(HashMultiset::create));
    }

    private static boolean isDone(Outgoing outgoing, Multiset<String> receipts) {
        long wanted = outgoing.getBody() instanceof Notice notice
                ? Arrays.stream(notice.getRequest().getRecipients().split(","))
                        .map(String::strip)
                        .filter(name -> !name.isEmpty())
                        .distinct()
                        .count()
                : 1;
        return receipts.count(kind(outgoing) + " " + outgoing.getId()) >= Math.max(1, wanted);
    }

    private static String kind(Outgoing outgoing) {
        return outgoing.getBody() instanceof Notice ? "mail" : "writeback";
    }

    private static String summaryKey(MailRequest request) {
        boolean end = request.getType() == MailType.ENDED || request.getType() == MailType.FAILED;
        return String.join(
                "|",
                request.getCluster(),
                String.valueOf(requireNonNullElse(request.getArrayJobId(), request.getJobId())),
                end ? "end" : request.getType().name(),
                request.getRecipients());
    }

    private static long committed(KafkaLog log, String group) {
        return log.committed(
                        log.topics().prefix() + group, log.topics().outbox().name())
                .getOrDefault(0, 0L);
    }

    private static <V extends SpecificRecord> void read(
            KafkaLog log, Topic<V> topic, Instant since, Map<Integer, Long> ends, BiConsumer<TopicRecord<V>, V> sink) {
        try (TopicReader<V> reader = log.reader(topic, log.offsetsAt(topic, since))) {
            reader.readUntil(ends, entry -> {
                V value = entry.value();
                if (value != null && entry.offset() < ends.getOrDefault(entry.partition(), 0L)) {
                    sink.accept(entry, value);
                }
            });
        }
    }
}
