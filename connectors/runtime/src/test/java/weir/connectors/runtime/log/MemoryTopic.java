package weir.connectors.runtime.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Sets;
import com.google.common.reflect.Reflection;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import weir.schemas.Topics;
import weir.schemas.avro.Rejected;

/**
 * One topic of texts behind Kafka's mock consumer, for rebalances and faults at chosen moments. A poll that finds
 * nothing moves the clock by its timeout.
 */
public final class MemoryTopic {
    public static final String NAME = "work";

    /** What reached Kafka, in order: "flush", "reject SOURCE" and "commit PARTITION@OFFSET". */
    public final List<String> calls = new CopyOnWriteArrayList<>();

    public final Map<Integer, Long> committed = new HashMap<>();
    public volatile Instant now = Instant.parse("2026-03-02T12:00:00Z");
    public volatile RuntimeException flushFails;
    public volatile RuntimeException commitFails;
    public volatile boolean answers = true;

    private final List<List<String>> partitions;
    private MockConsumer<byte[], byte[]> consumer;

    public MemoryTopic(int partitionCount) {
        partitions = Stream.<List<String>>generate(CopyOnWriteArrayList::new)
                .limit(partitionCount)
                .toList();
    }

    /** Each text is its record's key and value. "damaged" cannot be read. */
    public void append(int partition, String... texts) {
        partitions.get(partition).addAll(List.of(texts));
    }

    /** A member that gets these partitions, from their last commit. */
    public GroupConsumer<String> join(Integer... assigned) {
        var member = new GroupConsumer<>(newConsumer(), List.of(NAME), MemoryTopic::decode, log());
        rebalance(assigned);
        return member;
    }

    /** Gives the latest member exactly these partitions. */
    public void rebalance(Integer... assigned) {
        Set<TopicPartition> before = consumer.assignment();
        List<TopicPartition> after = Stream.of(assigned)
                .map(number -> new TopicPartition(NAME, number))
                .toList();
        consumer.rebalance(after);
        after.stream()
                .filter(each -> !before.contains(each))
                .forEach(each -> consumer.seek(each, committed.getOrDefault(each.partition(), 0L)));
    }

    public TopicLog log() {
        return Reflection.newProxy(TopicLog.class, (proxy, method, args) -> switch (method.getName()) {
            case "topics" -> new Topics("");
            case "flush" -> note("flush", flushFails);
            case "reject" -> note("reject " + args[0], null);
            case "partitionsOf" -> all();
            case "endsWithin" -> Optional.of(ends()).filter(ends -> answers);
            case "reader" -> reader(args[1]);
            default -> throw new UnsupportedOperationException(method.getName());
        });
    }

    @SuppressWarnings("unchecked")
    private TopicReader<Rejected> reader(Object from) {
        Deserializer<Rejected> values = (topic, bytes) -> Rejected.newBuilder()
                .setSource(decode(topic, bytes))
                .setReason("")
                .setRejectedTime(0)
                .setContent(ByteBuffer.wrap(bytes))
                .build();
        return new TopicReader<>(
                new RecordBuffer<>(newConsumer(), values, key -> true, log()), all(), (Map<Integer, Long>) from);
    }

    private List<TopicPartition> all() {
        return IntStream.range(0, partitions.size())
                .mapToObj(number -> new TopicPartition(NAME, number))
                .toList();
    }

    private Map<Integer, Long> ends() {
        return all().stream().collect(toMap(TopicPartition::partition, each ->
                (long) partitions.get(each.partition()).size()));
    }

    private Object note(String call, RuntimeException failure) {
        if (failure != null) {
            throw failure;
        }
        calls.add(call);
        return null;
    }

    private static String decode(String topic, byte[] bytes) {
        String text = new String(bytes, UTF_8);
        if (text.equals("damaged")) {
            throw new SerializationException("not readable");
        }
        return text;
    }

    private MockConsumer<byte[], byte[]> newConsumer() {
        consumer = new MockConsumer<>("earliest") {
            @Override
            public synchronized ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
                for (TopicPartition each : Sets.difference(assignment(), paused())) {
                    List<String> texts = partitions.get(each.partition());
                    for (int offset = (int) position(each); offset < texts.size(); offset++) {
                        byte[] bytes = texts.get(offset).getBytes(UTF_8);
                        addRecord(new ConsumerRecord<>(NAME, each.partition(), offset, bytes, bytes));
                    }
                }
                var records = super.poll(timeout);
                now = records.isEmpty() ? now.plus(timeout) : now;
                return records;
            }

            @Override
            public synchronized void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout) {
                offsets.forEach((each, offset) -> {
                    note("commit " + each.partition() + "@" + offset.offset(), commitFails);
                    committed.put(each.partition(), offset.offset());
                });
            }
        };
        return consumer;
    }
}
