package weir.deploy.export;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import weir.connectors.log.Entry;
import weir.connectors.log.KafkaAnswers;
import weir.connectors.log.KafkaLog;
import weir.connectors.log.Reader;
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
 * @param outbox messages and write-backs without all their receipts
 */
record PendingMail(List<Entry<MailRequest>> requests, List<Entry<Outgoing>> outbox) {
    private static final Duration LOOK_BACK = Duration.ofDays(30);
    private static final long SAME_SUMMARY_MICROS = 600_000_000;

    /** Reads each topic before the one that answers it, so that a mail on its way is met in one of them. */
    static PendingMail of(KafkaLog log, Instant now) {
        Topics topics = log.topics();
        Instant since = now.minus(LOOK_BACK);
        Map<Integer, Long> requestEnds = log.endOffsets(topics.mailRequests());
        Map<String, Long> committed = Map.of("mail", committed(log, "mail"), "writeback", committed(log, "writeback"));

        var answered = new HashSet<String>();
        var summaries = new HashMap<String, Long>();
        var outbox = new ArrayList<Entry<Outgoing>>();
        read(log, topics.outbox(), since, log.endOffsets(topics.outbox()), (entry, outgoing) -> {
            answered.add(outgoing.getId());
            if (outgoing.getBody() instanceof Notice notice
                    && notice.getRequest().getArraySummary()) {
                summaries.put(
                        summaryKey(notice.getRequest()), notice.getRequest().getStamp());
            }
            if (entry.offset() >= committed.getOrDefault(kind(outgoing), 0L)) {
                outbox.add(entry);
            }
        });
        var requests = new ArrayList<Entry<MailRequest>>();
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
        outbox.removeIf(entry -> isDone(requireNonNull(entry.value()), receipts));
        return new PendingMail(requests, outbox);
    }

    private static Multiset<String> receipts(KafkaLog log, Instant since) {
        var deliveries = new LinkedHashMap<String, Delivery>();
        read(
                log,
                log.topics().deliveries(),
                since,
                log.endOffsets(log.topics().deliveries()),
                (entry, delivery) -> deliveries.put(delivery.getMessageId(), delivery));
        return deliveries.values().stream()
                .filter(delivery -> delivery.getDigestId() == null || deliveries.containsKey(delivery.getDigestId()))
                .map(delivery -> delivery.getKind() + " " + delivery.getOutgoingId())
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
        OffsetAndMetadata offset = KafkaAnswers.insist(() -> log.admin()
                        .listConsumerGroupOffsets(log.topics().prefix() + group)
                        .partitionsToOffsetAndMetadata())
                .get(new TopicPartition(log.topics().outbox().name(), 0));
        return offset == null ? 0 : offset.offset();
    }

    private static <V extends SpecificRecord> void read(
            KafkaLog log, Topic<V> topic, Instant since, Map<Integer, Long> ends, BiConsumer<Entry<V>, V> sink) {
        try (Reader<V> reader = log.reader(topic, log.offsetsAt(topic, since))) {
            reader.readUntil(ends, entry -> {
                V value = entry.value();
                if (value != null && entry.offset() < ends.getOrDefault(entry.partition(), 0L)) {
                    sink.accept(entry, value);
                }
            });
        }
    }
}
