package weir.connectors.runtime.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Maps;
import com.google.common.primitives.Ints;
import java.io.Closeable;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.schemas.Events;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.Event;
import weir.schemas.avro.Rejected;
import weir.schemas.serde.TopicSerdes;

/** The log on a real Kafka. One producer serves all threads. */
public final class KafkaLog implements TopicLog, Closeable {
    /** What Kafka's own default limit of 1 MiB leaves for a value, so that no site has to raise it. */
    public static final int MAX_VALUE_BYTES = 1_000_000;

    /** For a consumer to tell its group that it is leaving. The rest would be spent waiting for its last fetch. */
    public static final Duration TIME_TO_LEAVE = Duration.ofMillis(300);

    private static final Logger log = LoggerFactory.getLogger(KafkaLog.class);
    private static final Duration GRACE = Duration.ofSeconds(3);

    private final Map<String, Object> properties;
    private final Topics topics;
    private final TopicSerdes serdes;
    private final Clock clock;
    private final Supplier<Producer<byte[], byte[]>> producers;
    private volatile Producer<byte[], byte[]> producer;
    private final Admin admin;
    // Kept by thread, so that one worker's flush cannot swallow the failure that another must hear of.
    private final ThreadLocal<PendingSends> unanswered = ThreadLocal.withInitial(PendingSends::new);

    public KafkaLog(Map<String, Object> properties, Topics topics, TopicSerdes serdes, Clock clock) {
        this.properties = Map.copyOf(properties);
        this.topics = topics;
        this.serdes = serdes;
        this.clock = clock;
        var settings = new HashMap<String, Object>(Map.of(
                "compression.type",
                "lz4",
                "batch.size",
                128 * 1024,
                "buffer.memory",
                8L * 1024 * 1024,
                "delivery.timeout.ms",
                Integer.MAX_VALUE,
                "max.block.ms",
                (long) Integer.MAX_VALUE));
        // Each batch of facts costs a sync, so a load should make few. A flush sends at once.
        settings.put("linger.ms", 25);
        // If a new partition refuses our first batch and takes the second, it refuses the first for ever.
        settings.put("max.in.flight.requests.per.connection", 1);
        settings.putAll(properties);
        settings.putAll(Map.of("acks", "all", "enable.idempotence", true));
        this.producers = () -> new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        this.producer = producers.get();
        this.admin = Admin.create(properties);
    }

    @Override
    public Topics topics() {
        return topics;
    }

    /** What any Kafka client needs to connect, in a map of the caller's own. */
    public Map<String, Object> properties() {
        return new HashMap<>(properties);
    }

    public TopicSerdes serdes() {
        return serdes;
    }

    public Admin admin() {
        return admin;
    }

    /** Goes on with a new producer. What the old one cannot deliver within seconds fails its thread's next flush. */
    public void renewProducer() {
        Producer<byte[], byte[]> old = producer;
        producer = producers.get();
        old.close(GRACE);
    }

    @Override
    public <V extends SpecificRecord> CompletableFuture<Position> append(
            Topic<V> topic, String key, @Nullable V value) {
        return append(topic, null, clock.millis(), key, value);
    }

    /** Appends with a timestamp of the caller's choice, and to one partition if that is given. */
    public <V extends SpecificRecord> CompletableFuture<Position> append(
            Topic<V> topic, @Nullable Integer partition, long timestamp, @Nullable String key, @Nullable V value) {
        byte[] bytes = value == null ? null : serdes.of(topic).serializer().serialize(topic.name(), value);
        if (bytes != null && bytes.length > MAX_VALUE_BYTES) {
            String reason = "the record has " + bytes.length + " bytes, and the limit is " + MAX_VALUE_BYTES;
            reject(topic.name() + " key " + key, reason, bytes);
            return CompletableFuture.failedFuture(new RecordTooLargeException(reason));
        }
        return send(new ProducerRecord<>(
                topic.name(), partition, timestamp, key == null ? null : key.getBytes(UTF_8), bytes));
    }

    @Override
    public CompletableFuture<Void> appendToEveryPartition(Event event) {
        return CompletableFuture.allOf(partitionsOf(topics.events()).stream()
                .map(each -> append(topics.events(), each.partition(), clock.millis(), Events.key(event), event))
                .toArray(CompletableFuture<?>[]::new));
    }

    @Override
    public void flush() {
        PendingSends mine = unanswered.get();
        try {
            producer.flush();
            // Some may be with a producer that has just been replaced.
            mine.awaitAll();
        } catch (InterruptException e) {
            // A worker that is told to stop still gets its last receipt through, or it would repeat that work.
            if (!mine.awaitUninterruptibly(GRACE)) {
                throw e;
            }
        }
        mine.throwFailure();
    }

    @Override
    public void reject(String source, String reason, byte[] content) {
        Rejected rejected = RejectedInput.of(source, reason, content, clock.millis());
        log.warn("Rejected {}: {}", source, rejected.getReason());
        var unused = append(topics.rejected(), null, clock.millis(), null, rejected);
    }

    @Override
    public <V extends SpecificRecord> GroupConsumer<V> join(Topic<V> topic, String group) {
        Map<String, Object> settings = consumerSettings();
        settings.put("group.id", topics.prefix() + group);
        // Lets a worker keep its partitions, and the entries in its hands, when another instance joins.
        settings.put("partition.assignment.strategy", "org.apache.kafka.clients.consumer.CooperativeStickyAssignor");
        settings.putIfAbsent("session.timeout.ms", 15_000);

        settings.putIfAbsent("max.poll.interval.ms", 900_000);
        return new GroupConsumer<>(
                consumer(settings), List.of(topic.name()), serdes.of(topic).deserializer(), this);
    }

    @Override
    public <V extends SpecificRecord> TopicReader<V> reader(
            Topic<V> topic, Map<Integer, Long> from, Predicate<String> keys) {
        List<TopicPartition> partitions = partitionsOf(topic);
        var buffer = new RecordBuffer<>(
                consumer(consumerSettings()), serdes.of(topic).deserializer(), keys, this);
        return new TopicReader<>(buffer, partitions, from);
    }

    @Override
    public Map<Integer, Long> endOffsets(Topic<?> topic) {
        return offsets(topic, OffsetSpec.latest());
    }

    /** For a topic that is not in the catalogue. */
    public Map<Integer, Long> endOffsets(List<TopicPartition> partitions) {
        var options = new ListOffsetsOptions(IsolationLevel.READ_COMMITTED);
        return Maps.transformValues(
                KafkaCalls.untilAnswered(() -> ask(partitions, OffsetSpec.latest(), options)),
                ListOffsetsResultInfo::offset);
    }

    /** Includes open transactions: a commit can return before its markers have reached every partition. */
    public Map<Integer, Long> writtenOffsets(Topic<?> topic) {
        return new TreeMap<>(Maps.transformValues(
                list(topic, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED), ListOffsetsResultInfo::offset));
    }

    /** The timestamps of the first record of each partition that has one. */
    public LongStream firstTimestamps(Topic<?> topic) {
        return list(topic, OffsetSpec.forTimestamp(0), IsolationLevel.READ_COMMITTED).values().stream()
                .filter(first -> first.offset() >= 0)
                .mapToLong(ListOffsetsResultInfo::timestamp);
    }

    @Override
    public Map<Integer, Long> offsetsAt(Topic<?> topic, Instant time) {
        Map<Integer, Long> offsets = endOffsets(topic);
        offsets(topic, OffsetSpec.forTimestamp(Math.max(0, time.toEpochMilli())))
                .forEach((partition, offset) -> {
                    if (offset >= 0) {
                        offsets.put(partition, offset);
                    }
                });
        return offsets;
    }

    /** By partition, the offset that {@code spec} names, or -1 where there is none. */
    public Map<Integer, Long> offsets(Topic<?> topic, OffsetSpec spec) {
        return new TreeMap<>(
                Maps.transformValues(list(topic, spec, IsolationLevel.READ_COMMITTED), ListOffsetsResultInfo::offset));
    }

    @Override
    public Optional<Map<Integer, Long>> endsWithin(
            List<TopicPartition> partitions, IsolationLevel isolation, Duration limit) {
        var options = new ListOffsetsOptions(isolation).timeoutMs(Ints.saturatedCast(limit.toMillis()));
        try {
            var ends = KafkaCalls.await(ask(partitions, OffsetSpec.latest(), options));
            return Optional.of(Maps.transformValues(ends, ListOffsetsResultInfo::offset));
        } catch (RetriableException | AuthenticationException | AuthorizationException e) {
            return Optional.empty();
        }
    }

    /** A topic that is deleted and made again has a new id, and its offsets mean something else. */
    public String topicIds(List<Topic<?>> wanted) {
        List<String> names = wanted.stream().map(Topic::name).toList();
        return KafkaCalls.untilAnswered(() -> admin.describeTopics(names).allTopicNames()).values().stream()
                .map(topic -> topic.topicId().toString())
                .sorted()
                .collect(joining(" "));
    }

    /** By partition, how far a consumer group has come in a topic. The group's name includes the prefix. */
    public Map<Integer, Long> committed(String group, String topic) {
        var offsets = new HashMap<Integer, Long>();
        KafkaCalls.untilAnswered(() -> admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
                .forEach((partition, offset) -> {
                    if (offset != null && partition.topic().equals(topic)) {
                        offsets.put(partition.partition(), offset.offset());
                    }
                });
        return offsets;
    }

    /** Empties a consumer group. Members that are alive join again by themselves. */
    public void dismissMembers(String group) {
        try {
            KafkaCalls.await(admin.removeMembersFromConsumerGroup(group, new RemoveMembersFromConsumerGroupOptions())
                    .all());
        } catch (KafkaException | IllegalArgumentException e) {
            log.debug("The members of {} are left to time out", group, e);
        }
    }

    private Map<Integer, ListOffsetsResultInfo> list(Topic<?> topic, OffsetSpec spec, IsolationLevel isolation) {
        List<TopicPartition> partitions = partitionsOf(topic);
        return KafkaCalls.untilAnswered(() -> ask(partitions, spec, new ListOffsetsOptions(isolation)));
    }

    private KafkaFuture<Map<Integer, ListOffsetsResultInfo>> ask(
            List<TopicPartition> partitions, OffsetSpec spec, ListOffsetsOptions options) {
        return admin.listOffsets(Maps.toMap(partitions, each -> spec), options)
                .all()
                .thenApply(found -> found.entrySet().stream()
                        .collect(toMap(each -> each.getKey().partition(), Map.Entry::getValue)));
    }

    @Override
    public List<TopicPartition> partitionsOf(Topic<?> topic) {
        return IntStream.range(0, producer.partitionsFor(topic.name()).size())
                .mapToObj(partition -> new TopicPartition(topic.name(), partition))
                .toList();
    }

    @Override
    public void close() {
        try {
            producer.close(GRACE);
        } finally {
            admin.close(Duration.ZERO);
        }
    }

    private CompletableFuture<Position> send(ProducerRecord<byte[], byte[]> record) {
        var stored = new CompletableFuture<Position>();
        PendingSends mine = unanswered.get();
        mine.add();
        try {
            var unused = producer.send(record, (metadata, failure) -> {
                mine.answer(failure);
                if (failure == null) {
                    stored.complete(new Position(metadata.topic(), metadata.partition(), metadata.offset()));
                } else {
                    stored.completeExceptionally(failure);
                }
            });
        } catch (RuntimeException e) {
            mine.answer(null);
            throw e;
        }
        return stored;
    }

    private Map<String, Object> consumerSettings() {

        var settings =
                new HashMap<String, Object>(Map.of("max.poll.records", 2000, "fetch.max.bytes", 4 * 1024 * 1024));
        // A fetch returns as soon as there is a record. Empty ones are most of what an idle Weir costs.
        settings.put("fetch.max.wait.ms", 3000);

        settings.putAll(properties);
        settings.putAll(Map.of(
                "isolation.level",
                "read_committed",
                "enable.auto.commit",
                false,
                "auto.offset.reset",
                "earliest",
                "allow.auto.create.topics",
                false));
        return settings;
    }

    private static KafkaConsumer<byte[], byte[]> consumer(Map<String, Object> settings) {
        return new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }
}
