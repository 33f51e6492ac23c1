package weir.streams.topology.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.processor.internals.PunctuationQueue;
import org.apache.kafka.streams.processor.internals.StreamTask;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.test.TestRecord;

/**
 * Kafka's test driver, with what it lacks: several records in one commit, a restart, and a clock that can go back. It
 * also spares the driver's writing of every store to disk after each record.
 */
public final class TaskDriver implements AutoCloseable {
    private final TopologyTestDriver driver;
    private final StreamTask task;
    private final AtomicLong millis;

    /** Without transactions: with them, the test driver drops what a deserialization handler sends. */
    public TaskDriver(Topology topology, Map<String, Object> settings, Path directory, Instant now) {
        var properties = new Properties();
        properties.putAll(settings);
        properties.put(StreamsConfig.APPLICATION_ID_CONFIG, "test");
        properties.put(StreamsConfig.MAX_TASK_IDLE_MS_CONFIG, StreamsConfig.MAX_TASK_IDLE_MS_DISABLED);
        try {
            properties.put(
                    StreamsConfig.STATE_DIR_CONFIG,
                    Files.createTempDirectory(directory, "state").toString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        driver = new TopologyTestDriver(topology, properties, now);
        task = (StreamTask) field(driver, "task");
        millis = (AtomicLong) field(field(driver, "mockWallClockTime"), "timeMs");
    }

    /** It is processed at the next {@link #commit}. */
    public void enqueue(String topic, String key, byte[] value, long timestamp) {
        call(
                "enqueueTaskRecord",
                topic,
                new TopicPartition(topic, 0),
                timestamp,
                key.getBytes(UTF_8),
                value,
                new RecordHeaders());
    }

    /** Processes all that waits in one commit, and then what that sent through repartition topics. */
    public void commit() {
        do {
            task.resumePollingForPartitionsWithAvailableSpace();
            while (task.hasRecordsQueued()) {
                task.process(millis.get());
            }
            call("commit", task.prepareCommit(true));
            task.postCommit(false);
            call("captureOutputsAndReEnqueueInternalResults");
        } while (task.hasRecordsQueued());
    }

    public void setTime(Instant now) {
        millis.set(now.toEpochMilli());
        task.maybePunctuateSystemTime();
        commit();
    }

    /** The processors are made afresh, and keep only their stores. */
    public void restart() {
        task.suspend();
        ((PunctuationQueue) field(task, "systemTimePunctuationQueue")).close();
        task.resume();
        task.completeRestoration(partitions -> {});
    }

    /** The next record of each topic has the offset 0 again. */
    public void rewind() {
        ((Map<?, ?>) field(driver, "offsetsByTopicOrPatternPartition"))
                .values()
                .forEach(next -> ((AtomicLong) next).set(0));
    }

    /** What has been written to the topic since the last call. */
    public List<TestRecord<String, byte[]>> take(String topic) {
        return driver.producedTopicNames().contains(topic)
                ? driver.createOutputTopic(topic, new StringDeserializer(), new ByteArrayDeserializer())
                        .readRecordsToList()
                : List.of();
    }

    public <V> KeyValueStore<String, V> store(String name) {
        return driver.getKeyValueStore(name);
    }

    public List<String> storesInUse() {
        var names = new ArrayList<String>();
        driver.getAllStateStores().forEach((name, store) -> {
            if (store instanceof KeyValueStore<?, ?> entries) {
                try (var all = entries.all()) {
                    if (all.hasNext()) {
                        names.add(name);
                    }
                }
            }
        });
        return names;
    }

    @Override
    public void close() {
        driver.close();
    }

    private void call(String name, Object... arguments) {
        var method = Stream.of(TopologyTestDriver.class.getDeclaredMethods())
                .filter(each -> each.getName().equals(name))
                .findFirst()
                .orElseThrow();
        method.setAccessible(true);
        try {
            method.invoke(driver, arguments);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Object field(Object owner, String name) {
        try {
            var field = owner.getClass().getDeclaredField(name);
            field.setAccessible(true);
            return field.get(owner);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
