package weir.deploy.api.replay;

import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import weir.connectors.runtime.log.KafkaCalls;
import weir.connectors.runtime.log.KafkaLog;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.status.GroupLag;
import weir.schemas.Topic;
import weir.streams.topology.replay.ReplayProgress;

/** Has a sink write again what it has written since some time, by setting its consumer groups back. */
final class SinkReplay {
    /** Only these write the same keys every time. Setting a mail worker back would repeat mail. */
    static final List<String> SINKS = List.of("influx", "connect");

    private static final int ATTEMPTS = 20;

    private final KafkaLog log;
    private final String sink;

    SinkReplay(KafkaLog log, String sink) {
        if (!SINKS.contains(sink)) {
            throw ApiException.badRequest("\"" + sink + "\" is not a sink; choose " + String.join(" or ", SINKS));
        }
        this.log = log;
        this.sink = sink;
    }

    /** Returns the number of records to be written again. */
    long rewind(Instant since, boolean dryRun) {
        long records = 0;
        for (GroupLag group : groups()) {
            Topic<?> topic = log.topics().all().stream()
                    .filter(each -> each.name().equals(group.topic()))
                    .findFirst()
                    .orElseThrow();
            Map<Integer, Long> committed = log.committed(group.group(), topic.name());
            Map<Integer, Long> ends = log.endOffsets(topic);
            var offsets = new HashMap<TopicPartition, OffsetAndMetadata>();
            for (Map.Entry<Integer, Long> from : log.offsetsAt(topic, since).entrySet()) {
                var partition = new TopicPartition(topic.name(), from.getKey());

                // Never forward: a sink that is behind must not skip what it has yet to write.
                long offset = Math.min(from.getValue(), committed.getOrDefault(from.getKey(), 0L));
                offsets.put(partition, new OffsetAndMetadata(offset));
                records += ends.getOrDefault(from.getKey(), offset) - offset;
            }
            if (!dryRun) {
                setBack(group.group(), offsets);
            }
        }
        return records;
    }

    ReplayProgress progress() {
        long left = groups().stream().mapToLong(GroupLag::lag).sum();
        return new ReplayProgress(left, left == 0);
    }

    private List<GroupLag> groups() {
        List<GroupLag> groups = GroupLag.measure(log.admin(), log.topics()).stream()
                .filter(lag -> lag.group().startsWith(log.topics().prefix() + sink + "-"))
                .toList();
        if (groups.isEmpty()) {
            throw ApiException.notFound("the " + sink
                    + " sink has never run here. Once configured, it starts from the beginning by itself");
        }
        return groups;
    }

    /** Kafka moves only an empty group's offsets. Its members, on whichever instance, join again by themselves. */
    private void setBack(String group, Map<TopicPartition, OffsetAndMetadata> offsets) {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            try {
                KafkaCalls.untilAnswered(() ->
                        log.admin().alterConsumerGroupOffsets(group, offsets).all());
                return;
            } catch (UnknownMemberIdException hasMembers) {
                log.dismissMembers(group);
            }
        }
        throw ApiException.unavailable("the members of " + group + " keep coming back too quickly; try again");
    }
}
