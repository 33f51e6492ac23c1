package weir.deploy.api.status;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import weir.schemas.Topics;

/**
 * How far one consumer group is behind on one topic, over all instances.
 *
 * @param lag in offsets, of which Kafka spends one on the end of each transaction
 */
public record GroupLag(String group, String topic, long lag, int members) {
    private static final long TIMEOUT_SECONDS = 10;

    /** Asks Kafka about every group of Weir's. It gives up within seconds, since people and scrapers wait for it. */
    public static List<GroupLag> measure(Admin admin, Topics topics) {
        List<String> groups = answer(admin.listGroups().all()).stream()
                // A Connect cluster may share the prefix, and is no consumer group.
                .filter(group -> !group.protocol().equals("connect"))
                .map(GroupListing::groupId)
                .filter(group -> group.startsWith(topics.prefix()))
                .sorted()
                .toList();
        if (groups.isEmpty()) {
            return List.of();
        }
        Map<String, ConsumerGroupDescription> described =
                answer(admin.describeConsumerGroups(groups).all());
        var committed = answer(admin.listConsumerGroupOffsets(
                        groups.stream().collect(toMap(group -> group, group -> new ListConsumerGroupOffsetsSpec())))
                .all());
        var done = new LinkedHashMap<String, Map<TopicPartition, Long>>();
        groups.forEach(group -> done.put(
                group, progress(requireNonNull(described.get(group)), committed.getOrDefault(group, Map.of()))));

        Set<TopicPartition> partitions =
                done.values().stream().flatMap(each -> each.keySet().stream()).collect(toSet());
        ListOffsetsResult starts = offsets(admin, partitions, OffsetSpec.earliest());
        ListOffsetsResult ends = offsets(admin, partitions, OffsetSpec.latest());
        var lags = new ArrayList<GroupLag>();
        done.forEach((group, offsets) -> {
            var byTopic = new TreeMap<String, Long>();
            offsets.forEach((partition, offset) -> {
                long from = Math.max(
                        offset, answer(starts.partitionResult(partition)).offset());
                long lag = answer(ends.partitionResult(partition)).offset() - from;
                byTopic.merge(
                        partition.topic(),
                        Math.max(0, endsInMarker(partition.topic(), topics) ? lag - 1 : lag),
                        Long::sum);
            });
            int members = requireNonNull(described.get(group)).members().size();
            byTopic.forEach((topic, lag) -> lags.add(new GroupLag(group, topic, lag, members)));
        });
        return lags;
    }

    /** A partition that is assigned but has never been committed counts from its start. */
    private static Map<TopicPartition, Long> progress(
            ConsumerGroupDescription group, Map<TopicPartition, OffsetAndMetadata> committed) {
        var progress = new HashMap<TopicPartition, Long>();
        group.members()
                .forEach(member ->
                        member.assignment().topicPartitions().forEach(partition -> progress.put(partition, 0L)));
        committed.forEach((partition, offset) -> progress.put(partition, offset == null ? 0 : offset.offset()));
        return progress;
    }

    /** These are written only in transactions, so the last offset of a partition is never a record. */
    private static boolean endsInMarker(String topic, Topics topics) {
        return topic.endsWith("-repartition")
                || Stream.of(topics.jobs(), topics.steps(), topics.usage())
                        .anyMatch(each -> each.name().equals(topic));
    }

    private static ListOffsetsResult offsets(Admin admin, Set<TopicPartition> partitions, OffsetSpec spec) {
        return admin.listOffsets(
                partitions.stream().collect(toMap(each -> each, each -> spec)),
                new ListOffsetsOptions(IsolationLevel.READ_COMMITTED));
    }

    private static <T> T answer(KafkaFuture<T> future) {
        try {
            return future.get(TIMEOUT_SECONDS, SECONDS);
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        } catch (ExecutionException e) {
            throw new KafkaException(e);
        } catch (java.util.concurrent.TimeoutException e) {
            throw new org.apache.kafka.common.errors.TimeoutException("Kafka does not answer");
        }
    }
}
