package weir.connectors.runtime.pace;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import weir.connectors.runtime.log.KafkaCalls;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.retry.Retry;
import weir.schemas.Topic;

/** Asks Kafka how far each reader of a load has come, in three questions however many readers there are. */
public final class StageWatch {
    /** A Streams application, which may also read topics of its own. Its id can change. */
    private record Application(String name, Supplier<String> id, Topic<?> input) {}

    private record View(String name, Topic<?> input, Supplier<Map<Integer, Long>> positions) {}

    private final KafkaLog log;
    private final List<Application> applications = new CopyOnWriteArrayList<>();
    private final List<View> views = new CopyOnWriteArrayList<>();

    public StageWatch(KafkaLog log) {
        this.log = log;
    }

    /** The input of the first one added is the first stage. */
    public void addApplication(String name, Supplier<String> id, Topic<?> input) {
        applications.add(new Application(name, id, input));
    }

    public void addView(String name, Topic<?> input, Supplier<Map<Integer, Long>> positions) {
        views.add(new View(name, input, positions));
    }

    public List<Stage> look() {
        log.flush();
        // Asked afresh each time, since a replay may delete a topic between the questions.
        return Retry.call(
                this::ask, (failure, count) -> failure instanceof RetriableException ? Duration.ofMillis(200) : null);
    }

    private List<Stage> ask() {
        Map<String, Application> byId =
                Maps.uniqueIndex(applications, application -> application.id().get());
        var committed = KafkaCalls.await(log.admin()
                .listConsumerGroupOffsets(Maps.toMap(byId.keySet(), id -> new ListConsumerGroupOffsetsSpec()))
                .all());
        var reached = new LinkedHashMap<String, Map<TopicPartition, Long>>();
        byId.forEach((id, application) -> {
            Map<TopicPartition, Long> offsets = offsets(application.input(), Map.of());
            committed
                    .getOrDefault(id, Map.of())
                    .forEach((partition, offset) -> offsets.put(partition, offset == null ? 0 : offset.offset()));
            reached.put(application.name(), offsets);
        });
        views.forEach(view -> reached.computeIfAbsent(view.name(), name -> new LinkedHashMap<>())
                .putAll(offsets(view.input(), view.positions().get())));

        var partitions = new HashSet<TopicPartition>();
        reached.values().forEach(offsets -> partitions.addAll(offsets.keySet()));
        var ends = offsets(partitions, OffsetSpec.latest());
        // What Kafka has deleted is no work, and a reader that finds nothing to read commits nothing.
        var starts = offsets(partitions, OffsetSpec.earliest());
        reached.values()
                .forEach(offsets -> offsets.replaceAll((partition, offset) ->
                        Math.max(offset, requireNonNull(starts.get(partition)).offset())));

        var stages = new ArrayList<Stage>();
        reached.forEach((name, offsets) -> {
            var byTopic = new LinkedHashMap<String, Stage>();
            offsets.forEach((partition, offset) -> byTopic.merge(
                    partition.topic(),
                    new Stage(
                            name,
                            partition.topic(),
                            offset,
                            Math.max(0, requireNonNull(ends.get(partition)).offset() - offset)),
                    (one, other) ->
                            new Stage(name, one.topic(), one.done() + other.done(), one.left() + other.left())));
            stages.addAll(byTopic.values());
        });
        return stages;
    }

    private Map<TopicPartition, ListOffsetsResultInfo> offsets(Set<TopicPartition> partitions, OffsetSpec spec) {
        return KafkaCalls.await(log.admin()
                .listOffsets(Maps.toMap(partitions, each -> spec), new ListOffsetsOptions().timeoutMs(5000))
                .all());
    }

    private Map<TopicPartition, Long> offsets(Topic<?> topic, Map<Integer, Long> known) {
        var offsets = new LinkedHashMap<TopicPartition, Long>();
        log.partitionsOf(topic).forEach(each -> offsets.put(each, known.getOrDefault(each.partition(), 0L)));
        return offsets;
    }
}
