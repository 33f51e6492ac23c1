package weir.deploy.api.export;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import weir.connectors.notify.mail.MailChannel;
import weir.connectors.notify.outbox.MessageIds;
import weir.connectors.notify.outbox.Resend;
import weir.connectors.notify.webhook.Webhook;
import weir.connectors.notify.webhook.WebhookChannel;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.TopicReader;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.slurm.writeback.WriteBackWorker;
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
    static PendingMail of(
            KafkaLog log, Collection<Webhook> webhooks, List<String> writeBacks, int mostRecipients, Instant now) {
        Topics topics = log.topics();
        Instant since = now.minus(LOOK_BACK);
        Map<Integer, Long> requestEnds = log.endOffsets(topics.mailRequests());
        long mailed = committed(log, MailChannel.KIND);
        long posted = webhooks.isEmpty() ? Long.MAX_VALUE : committed(log, WebhookChannel.KIND);
        long writtenBack = writeBacks.stream()
                .mapToLong(destination -> committed(log, WriteBackWorker.group(destination)))
                .min()
                .orElse(0);

        var answered = new HashSet<String>();
        var summaries = new HashMap<String, Long>();
        var outbox = new ArrayList<TopicRecord<Outgoing>>();
        read(log, topics.outbox(), since, log.endOffsets(topics.outbox()), (entry, outgoing) -> {
            long finished = writtenBack;
            if (outgoing.getBody() instanceof Notice notice) {
                finished = Math.min(mailed, posted);
                answered.add(outgoing.getId());
                if (notice.getRequest().getArraySummary()) {
                    summaries.put(
                            summaryKey(notice.getRequest()), notice.getRequest().getStamp());
                }
            }
            if (entry.offset() >= finished) {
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
        Receipts receipts = Receipts.of(log, outbox);
        var waiting = new ArrayList<TopicRecord<Outgoing>>();
        for (TopicRecord<Outgoing> entry : outbox) {
            Outgoing outgoing = requireNonNull(entry.value());
            if (!(outgoing.getBody() instanceof Notice notice)) {
                List<String> done = receipts.recipients(WriteBackWorker.KIND, outgoing.getId());
                if (done.isEmpty() || !done.containsAll(writeBacks)) {
                    waiting.add(entry);
                }
            } else if (entry.offset() >= mailed
                    && !isPost(outgoing)
                    && !isMailed(outgoing.getId(), notice, mostRecipients, receipts)) {
                waiting.add(entry);
            } else if (entry.offset() >= posted) {
                waiting.addAll(posts(entry, notice, webhooks, receipts));
            }
        }
        return new PendingMail(requests, waiting);
    }

    /** Each is addressed to its webhook alone, so that the mail which has gone does not go with it. */
    private static List<TopicRecord<Outgoing>> posts(
            TopicRecord<Outgoing> entry, Notice notice, Collection<Webhook> webhooks, Receipts receipts) {
        Outgoing outgoing = requireNonNull(entry.value());
        List<String> done = receipts.recipients(WebhookChannel.KIND, outgoing.getId());
        Stream<Resend> posts = Resend.parse(outgoing.getId())
                .map(Stream::of)
                .orElseGet(() -> webhooks.stream()
                        .filter(webhook -> webhook.wants(notice))
                        .map(webhook -> new Resend(outgoing.getId(), 0, WebhookChannel.KIND, webhook.name())));
        return posts.filter(post -> post.kind().equals(WebhookChannel.KIND) && !done.contains(post.recipient()))
                .map(post -> new TopicRecord<>(
                        entry.position(),
                        entry.timestamp(),
                        post.id(),
                        new Outgoing(post.id(), outgoing.getCreatedTime(), notice)))
                .toList();
    }

    private static boolean isPost(Outgoing outgoing) {
        return Resend.parse(outgoing.getId())
                .filter(resend -> resend.kind().equals(WebhookChannel.KIND))
                .isPresent();
    }

    private static boolean isMailed(String outgoingId, Notice notice, int mostRecipients, Receipts receipts) {
        int wanted = Resend.parse(outgoingId).isPresent()
                ? 1
                : MailChannel.recipients(notice, mostRecipients).size();
        return Set.copyOf(receipts.recipients(MailChannel.KIND, outgoingId)).size() >= wanted;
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

    /** The receipts of some outbox records. No others are kept, since there is one for every mail and write-back. */
    private record Receipts(ListMultimap<String, Delivery> byOutgoingId, Set<String> unsentDigests) {
        static Receipts of(KafkaLog log, List<TopicRecord<Outgoing>> outbox) {
            var receipts = new Receipts(ArrayListMultimap.create(), new HashSet<>());
            if (outbox.isEmpty()) {
                return receipts;
            }
            Set<String> ids = outbox.stream()
                    .map(entry -> requireNonNull(entry.value()).getId())
                    .collect(toSet());
            Topic<Delivery> topic = log.topics().deliveries();
            Instant since = Instant.ofEpochMilli(outbox.get(0).timestamp()).minusSeconds(3600);
            // A digest's own receipt can lie in another partition, and so be read before those of its mails.
            var sentDigests = new HashSet<String>();

            read(log, topic, since, log.endOffsets(topic), (entry, receipt) -> {
                if (ids.contains(receipt.getOutgoingId())) {
                    receipts.byOutgoingId.put(receipt.getOutgoingId(), receipt);
                    Optional.ofNullable(receipt.getDigestId()).ifPresent(receipts.unsentDigests::add);
                } else if (MessageIds.isOfDigest(receipt)) {
                    sentDigests.add(receipt.getMessageId());
                }
            });
            receipts.unsentDigests.removeAll(sentDigests);
            return receipts;
        }

        /** One for each receipt. A mail that waits in a digest has not reached its recipient. */
        List<String> recipients(String kind, String outgoingId) {
            return byOutgoingId.get(outgoingId).stream()
                    .filter(receipt -> receipt.getKind().equals(kind) && !unsentDigests.contains(receipt.getDigestId()))
                    .map(receipt -> requireNonNullElse(receipt.getRecipient(), ""))
                    .toList();
        }
    }
}
