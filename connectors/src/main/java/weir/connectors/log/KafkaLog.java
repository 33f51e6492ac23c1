package weir.connectors.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Maps;
import java.nio.ByteBuffer;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Deserializer;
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
public final class KafkaLog implements Log, AutoCloseable {
    /** What Kafka's own default limit of 1 MiB leaves for a value, so that no site has to raise it. */
    public static final int MAX_VALUE_BYTES = 1_000_000;

    /** For a consumer to tell its group that it is leaving. The rest would be spent waiting for its last fetch. */
    public static final Duration TIME_TO_LEAVE = Duration.ofMillis(300);

    private static final Logger log = LoggerFactory.getLogger(KafkaLog.class);
    private static final int MAX_REJECTED_BYTES = 900_000;
    private static final int MAX_REASON_LENGTH = 2000;
    private static final Duration GRACE = Duration.ofSeconds(3);

    private final Map<String, Object> properties;
    private final Topics topics;
    private final TopicSerdes serdes;
    private final Clock clock;
    private final Producer<byte[], byte[]> producer;
    private final Admin admin;
    // Kept by thread, so that one worker's flush cannot swallow the failure that another must hear of.
    private final ThreadLocal<Unanswered> unanswered = ThreadLocal.withInitial(Unanswered::new);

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
        // If a new partition refuses our first batch and takes the second, it refuses the first for ever.
        settings.put("max.in.flight.requests.per.connection", 1);
        settings.putAll(properties);
        settings.putAll(Map.of("acks", "all", "enable.idempotence", true));
        this.producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        this.admin = Admin.create(properties);
    }

    @Override
    public Topics topics() {
        return topics;
    }

    public Admin admin() {
        return admin;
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
        Unanswered mine = unanswered.get();
        try {
            producer.flush();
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
        String why = reason.length() > MAX_REASON_LENGTH ? reason.substring(0, MAX_REASON_LENGTH) + "..." : reason;
        if (content.length > MAX_REJECTED_BYTES) {
            why += " (only the first " + MAX_REJECTED_BYTES + " of " + content.length + " bytes are kept)";
        }
        log.warn("Rejected {}: {}", source, why);
        Rejected rejected = Rejected.newBuilder()
                .setSource(source)
                .setReason(why)
                .setRejectedTime(clock.instant().getEpochSecond())
                .setContent(ByteBuffer.wrap(content, 0, Math.min(content.length, MAX_REJECTED_BYTES)))
                .build();
        var unused = append(topics.rejected(), null, clock.millis(), null, rejected);
    }

    @Override
    public <V extends SpecificRecord> Inbox<V> inbox(Topic<V> topic, String group) {
        Map<String, Object> settings = consumerSettings();
        settings.put("group.id", topics.prefix() + group);
        // Lets a worker keep its partitions, and the entries in its hands, when another instance joins.
        settings.put("partition.assignment.strategy", "org.apache.kafka.clients.consumer.CooperativeStickyAssignor");
        settings.putIfAbsent("session.timeout.ms", 15_000);
        // The heartbeat thread wakes this often.
        settings.putIfAbsent("retry.backoff.ms", 500);
        settings.putIfAbsent("max.poll.interval.ms", 900_000);
        return new KafkaInbox<>(intake(topic, settings, key -> true));
    }

    @Override
    public <V extends SpecificRecord> Reader<V> reader(
            Topic<V> topic, Map<Integer, Long> from, Predicate<String> keys) {
        List<TopicPartition> partitions = partitionsOf(topic);
        return new KafkaReader<>(intake(topic, consumerSettings(), keys), partitions, from);
    }

    @Override
    public Map<Integer, Long> endOffsets(Topic<?> topic) {
        return offsets(topic, OffsetSpec.latest());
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

    private Map<Integer, ListOffsetsResultInfo> list(Topic<?> topic, OffsetSpec spec, IsolationLevel isolation) {
        Map<TopicPartition, OffsetSpec> wanted =
                partitionsOf(topic).stream().collect(toMap(each -> each, each -> spec));
        var options = new ListOffsetsOptions(isolation);
        var offsets = new HashMap<Integer, ListOffsetsResultInfo>();
        KafkaAnswers.insist(() -> admin.listOffsets(wanted, options).all())
                .forEach((partition, found) -> offsets.put(partition.partition(), found));
        return offsets;
    }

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
        Unanswered mine = unanswered.get();
        mine.add();
        try {
            var unused = producer.send(record, (metadata, failure) -> {
                mine.answer(failure);
                if (failure == null) {
                    stored.complete(new Position(metadata.partition(), metadata.offset()));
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
        // A fetch returns as soon as there is a record, so a long wait only saves an idle broker work.
        settings.put("fetch.max.wait.ms", 8000);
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

    private <V extends SpecificRecord> Intake<V> intake(
            Topic<V> topic, Map<String, Object> settings, Predicate<String> keys) {
        Deserializer<V> deserializer = serdes.of(topic).deserializer();
        var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        return new Intake<>(consumer, topic.name(), deserializer, keys, this);
    }
}
