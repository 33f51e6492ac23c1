package weir.connectors.runtime.log;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import java.io.Closeable;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.admin.ListGroupsOptions;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.retry.Retry;

/**
 * Keeps a copy of the consumer groups' offsets in cluster-facts. A site's Kafka forgets those of a group that has been
 * empty for a week, and its workers would then do all their work again.
 */
public final class OffsetBackup implements Closeable {
    private static final Logger logger = LoggerFactory.getLogger(OffsetBackup.class);
    private static final Duration INTERVAL = Duration.ofMinutes(1);
    private static final int PATIENCE_MILLIS = 3000;

    /** Each entry is "TOPIC PARTITION" with "TOPIC_ID OFFSET". A topic that was made again has another id. */
    private static final FactType<Map<String, String>> OFFSETS =
            new FactType<>("offsets", stored -> stored, saved -> saved);

    private final KafkaLog log;
    private final Map<String, Map<String, String>> saved = new HashMap<>();

    public OffsetBackup(KafkaLog log) {
        this.log = log;
    }

    /**
     * Puts back what Kafka has forgotten. Call it before any worker joins its group.
     *
     * @param wanted false for a group that was deleted on purpose
     */
    public void restore(Predicate<String> wanted) {
        OFFSETS.read(log).forEach((group, offsets) -> {
            if (group.startsWith(log.topics().prefix())
                    && wanted.test(group)
                    && KafkaCalls.untilAnswered(() -> committed(group)).isEmpty()) {
                restore(group, offsets);
            }
        });
    }

    /** Runs until interrupted. */
    public void run() {
        while (true) {
            Retry.pause(INTERVAL);
            save();
        }
    }

    /** Call it after the workers' last commits. */
    @Override
    public void close() {
        save();
    }

    private void restore(String group, Map<String, String> offsets) {
        var known = new HashMap<TopicPartition, OffsetAndMetadata>();
        Set<String> topics =
                KafkaCalls.untilAnswered(() -> log.admin().listTopics().names());
        offsets.forEach((place, value) -> {
            String topic = place.substring(0, place.indexOf(' '));
            if (topics.contains(topic) && value.startsWith(idOf(topic) + " ")) {
                known.put(new TopicPartition(topic, (int) number(place)), new OffsetAndMetadata(number(value)));
            }
        });
        try {
            if (!known.isEmpty()) {
                KafkaCalls.untilAnswered(() ->
                        log.admin().alterConsumerGroupOffsets(group, known).all());
                logger.info("Kafka had forgotten how far {} had come; it goes on from Weir's own copy", group);
            }
        } catch (UnknownMemberIdException hasMembers) {
            logger.debug("Another instance is at work in {}", group, hasMembers);
        }
    }

    private synchronized void save() {
        try {
            var ids = new HashMap<String, String>();
            for (GroupListing listed : KafkaCalls.await(log.admin()
                    .listGroups(new ListGroupsOptions().timeoutMs(PATIENCE_MILLIS))
                    .all())) {
                String group = listed.groupId();
                if (group.startsWith(log.topics().prefix()) && listed.protocol().matches("consumer|")) {
                    var offsets = new HashMap<String, String>();
                    KafkaCalls.await(committed(group))
                            .forEach((partition, offset) -> offsets.put(
                                    partition.topic() + " " + partition.partition(),
                                    ids.computeIfAbsent(partition.topic(), this::idOf) + " " + offset.offset()));
                    if (!offsets.isEmpty() && !offsets.equals(saved.put(group, offsets))) {
                        OFFSETS.append(log, group, offsets);
                    }
                }
            }
        } catch (ApiException e) {
            logger.debug("The copy of the offsets stays as it was", e);
        }
    }

    private KafkaFuture<Map<TopicPartition, OffsetAndMetadata>> committed(String group) {
        return log.admin()
                .listConsumerGroupOffsets(group, new ListConsumerGroupOffsetsOptions().timeoutMs(PATIENCE_MILLIS))
                .partitionsToOffsetAndMetadata()
                .thenApply(offsets -> Maps.filterValues(offsets, Objects::nonNull));
    }

    private String idOf(String topic) {
        var described = KafkaCalls.await(log.admin()
                .describeTopics(List.of(topic), new DescribeTopicsOptions().timeoutMs(PATIENCE_MILLIS))
                .allTopicNames());
        return requireNonNull(described.get(topic)).topicId().toString();
    }

    private static long number(String pair) {
        return Long.parseLong(pair.substring(pair.indexOf(' ') + 1));
    }
}
