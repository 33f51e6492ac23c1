package weir.deploy.server.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthorizationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.log.KafkaCalls;
import weir.schemas.Topic;
import weir.schemas.Topics;

/** Creates the topics that are missing, and keeps their retention in step with Weir's. */
final class TopicSetup {
    private static final Logger log = LoggerFactory.getLogger(TopicSetup.class);
    private static final Duration WEEK = Duration.ofDays(7);
    private static final Duration MONTH = Duration.ofDays(30);
    private static final String RETENTION = "retention.ms";

    private final Admin admin;
    private final Topics topics;
    private final Duration retention;

    TopicSetup(Admin admin, Topics topics, Duration retention) {
        this.admin = admin;
        this.topics = topics;
        this.retention = retention;
    }

    void apply(int partitions, int replicationFactor) {
        Set<String> existing = KafkaCalls.untilAnswered(() -> admin.listTopics().names());
        // Topics with the same keys must have as many partitions as one another, also when an upgrade adds one.
        int width = existing.contains(topics.events().name()) ? partitionsOf(topics.events()) : partitions;
        List<NewTopic> missing = topics.all().stream()
                .filter(topic -> !existing.contains(topic.name()))
                .map(topic -> new NewTopic(topic.name(), topic.singlePartition() ? 1 : width, (short) replicationFactor)
                        .configs(settings(topic, replicationFactor)))
                .toList();
        KafkaCalls.createTopics(admin, missing);
        List<Topic<?>> old = topics.all().stream()
                .filter(topic -> existing.contains(topic.name()))
                .toList();
        old.forEach(this::checkPartitions);
        updateRetention(old.stream().filter(this::ages).toList());
    }

    private Map<String, String> settings(Topic<?> topic, int replicationFactor) {
        var settings = new HashMap<>(Map.of(
                "cleanup.policy",
                !ages(topic) ? "compact" : topic.compacted() ? "compact,delete" : "delete",
                "min.insync.replicas",
                replicationFactor >= 3 ? "2" : "1",
                // A timestamp says when Weir heard the record, and an import must be able to keep it.
                "message.timestamp.type",
                "CreateTime",
                "message.timestamp.after.max.ms",
                Long.toString(Long.MAX_VALUE),
                "message.timestamp.before.max.ms",
                Long.toString(Long.MAX_VALUE),
                // Kafka deletes and compacts only closed segments.
                "segment.ms",
                millis(topic.name().equals(topics.samples().name()) ? Duration.ofDays(1) : WEEK)));
        if (topic.compacted()) {
            // A reader that was away for a while must still meet the tombstones.
            settings.put("delete.retention.ms", millis(MONTH));
            settings.put("min.compaction.lag.ms", millis(Duration.ofHours(1)));
        }
        if (ages(topic)) {
            settings.put(RETENTION, millis(retentionOf(topic)));
            settings.put("retention.bytes", "-1");
        }
        return settings;
    }

    /** Runs expire without a tombstone, since that would delete them from a sink. Usage is kept for good. */
    private boolean ages(Topic<?> topic) {
        return !topic.name().equals(topics.usage().name())
                && !topic.name().equals(topics.clusterFacts().name());
    }

    private Duration retentionOf(Topic<?> topic) {
        if (topic.compacted()) {
            return retention;
        }
        if (topic.name().equals(topics.samples().name())) {
            return WEEK;
        }
        if (topic.name().equals(topics.rejected().name())) {
            return MONTH;
        }
        // Longer than the runs, so that a replay finds all it needs for every run still kept.
        return retention.plus(Collections.max(List.of(WEEK, retention.dividedBy(10))));
    }

    private void checkPartitions(Topic<?> topic) {
        if (topic.singlePartition() && partitionsOf(topic) != 1) {
            throw new Failure("the topic " + topic.name()
                    + " must have one partition, or rate limits would not hold; delete it and start Weir again");
        }
    }

    private int partitionsOf(Topic<?> topic) {
        var described = KafkaCalls.untilAnswered(
                () -> admin.describeTopics(List.of(topic.name())).allTopicNames());
        return requireNonNull(described.get(topic.name())).partitions().size();
    }

    private void updateRetention(List<Topic<?>> aging) {
        Map<ConfigResource, String> wanted = aging.stream()
                .collect(toMap(
                        topic -> new ConfigResource(ConfigResource.Type.TOPIC, topic.name()),
                        topic -> millis(retentionOf(topic))));
        try {
            var changes = new HashMap<ConfigResource, Collection<AlterConfigOp>>();
            KafkaCalls.untilAnswered(
                            () -> admin.describeConfigs(wanted.keySet()).all())
                    .forEach((topic, actual) -> {
                        if (!actual.get(RETENTION).value().equals(wanted.get(topic))) {
                            changes.put(
                                    topic,
                                    List.of(new AlterConfigOp(
                                            new ConfigEntry(RETENTION, wanted.get(topic)), AlterConfigOp.OpType.SET)));
                        }
                    });
            if (!changes.isEmpty()) {
                KafkaCalls.untilAnswered(
                        () -> admin.incrementalAlterConfigs(changes).all());
            }
        } catch (AuthorizationException | org.apache.kafka.common.errors.PolicyViolationException e) {
            log.warn(
                    "Kafka does not let Weir set the retention of its topics; keep {} for {} days or more",
                    topics.events().name(),
                    retentionOf(topics.events()).toDays());
        }
    }

    private static String millis(Duration duration) {
        return Long.toString(duration.toMillis());
    }
}
