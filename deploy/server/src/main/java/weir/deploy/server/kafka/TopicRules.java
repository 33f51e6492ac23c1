package weir.deploy.server.kafka;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import weir.connectors.runtime.text.Words;
import weir.schemas.Topic;
import weir.schemas.Topics;

/** What Weir's topics should be like, and what is at stake when one is not. */
record TopicRules(Topics topics, Duration retention) {
    private static final Duration WEEK = Duration.ofDays(7);
    private static final Duration MONTH = Duration.ofDays(30);
    private static final String POLICY = "cleanup.policy";
    private static final String RETENTION = "retention.ms";
    private static final String SIZE = "retention.bytes";
    private static final String TIMESTAMPS = "message.timestamp.type";
    private static final String SYNC = "flush.messages";

    /** The settings that each start puts right, also on topics that somebody else made. */
    static final List<String> ENFORCED = List.of(POLICY, RETENTION, SIZE, TIMESTAMPS, SYNC);

    /** @param isFatal Weir does not start, because it would lose data or give wrong results */
    record Problem(boolean isFatal, String detail, String remedy) {}

    Map<String, String> settings(Topic<?> topic, int replicationFactor) {
        var settings = new HashMap<>(Map.of(
                "cleanup.policy",
                !ages(topic) ? "compact" : topic.compacted() ? "compact,delete" : "delete",
                "min.insync.replicas",
                inSync(replicationFactor),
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
        if (isOnlyCopy(topic)) {
            // The broker then syncs each batch before it acknowledges it, and before any reader sees it.
            settings.put(SYNC, "1");
        }
        return settings;
    }

    /** For the changelogs and repartition topics that Kafka Streams makes. */
    static Map<String, String> streamsSettings(int replicationFactor) {
        return Map.of(
                "min.insync.replicas",
                inSync(replicationFactor),
                // An instance that was away for a while must still meet the tombstones.
                "delete.retention.ms",
                millis(MONTH),
                // A shorter restore after a crash, since only closed segments are compacted.
                "segment.bytes",
                Integer.toString(64 << 20));
    }

    /** @param width the number of partitions of events */
    List<Problem> problems(Topic<?> topic, int partitions, int width, Map<String, String> actual) {
        var problems = new ArrayList<Problem>();
        String name = "the topic " + topic.name();
        if (topic.singlePartition() && partitions != 1) {
            problems.add(new Problem(
                    true,
                    name + " must have one partition, or rate limits would not hold",
                    "delete it and start Weir again"));
        } else if (!topic.singlePartition() && partitions != width) {
            problems.add(new Problem(
                    true,
                    name + " has " + Words.count(partitions, "partition") + ", and "
                            + topics.events().name() + " has " + width,
                    "make it again with " + width));
        }
        Map<String, String> wanted = settings(topic, 1);
        Function<String, String> set = key -> "have Kafka's operators set " + key + "=" + wanted.get(key) + " on it";
        String policy = actual.getOrDefault(POLICY, "delete");
        long kept = Long.parseLong(actual.getOrDefault(RETENTION, "-1"));
        boolean limitsSize =
                policy.contains("delete") && !actual.getOrDefault(SIZE, "-1").equals("-1");
        boolean limitsAge = policy.contains("delete") && kept >= 0;
        if (policy.contains("compact") && !topic.compacted()) {
            problems.add(new Problem(
                    true, name + " is compacted, which would drop all but a job's last record", set.apply(POLICY)));
        } else if (!ages(topic) && (limitsAge || limitsSize)) {
            problems.add(new Problem(
                    true, name + " must be kept for good, and Kafka would delete from it", set.apply(POLICY)));
        } else if (limitsAge && kept < retentionOf(topic).toMillis()) {
            problems.add(new Problem(
                    false,
                    name + " is kept for " + Words.count(Duration.ofMillis(kept).toDays(), "day") + ", and Weir needs "
                            + retentionOf(topic).toDays(),
                    set.apply(RETENTION) + ", or lower retention"));
        } else if (limitsSize) {
            problems.add(new Problem(false, name + " loses its oldest records when it is full", set.apply(SIZE)));
        }
        if (!actual.getOrDefault(TIMESTAMPS, "CreateTime").equals("CreateTime")) {
            problems.add(new Problem(false, name + " does not keep the times of an export", set.apply(TIMESTAMPS)));
        }
        if (isOnlyCopy(topic) && !actual.getOrDefault(SYNC, "1").equals("1")) {
            problems.add(new Problem(
                    false,
                    name
                            + " is acknowledged before it is on disk, so a power cut of all its brokers can lose calls and repeat mail",
                    set.apply(SYNC)));
        }
        return problems;
    }

    /** Once Kafka has acknowledged these, a file is deleted, a checkpoint moves on, or a user is told that it is done. */
    private boolean isOnlyCopy(Topic<?> topic) {
        return Stream.of(
                        topics.events(),
                        topics.mailRequests(),
                        topics.clusterFacts(),
                        topics.outbox(),
                        topics.deliveries(),
                        topics.alerts(),
                        topics.rejected())
                .anyMatch(each -> each.name().equals(topic.name()));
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

    private static String inSync(int replicationFactor) {
        return replicationFactor >= 3 ? "2" : "1";
    }

    private static String millis(Duration duration) {
        return Long.toString(duration.toMillis());
    }
}
