package weir.streams.topology.processor;

import static org.apache.kafka.streams.StreamsConfig.CONSUMER_PREFIX;
import static org.apache.kafka.streams.StreamsConfig.PRODUCER_PREFIX;
import static org.apache.kafka.streams.StreamsConfig.RESTORE_CONSUMER_PREFIX;

import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.time.KafkaTime;
import weir.streams.topology.store.RejectionHandler;

/** One exactly-once Streams application. If it fails it stops, and its supervisor makes a new one. */
public final class StreamsApp implements AutoCloseable {
    private static final Duration CLOSE_LIMIT = Duration.ofSeconds(6);

    private final StreamsClients clients = new StreamsClients();
    private final KafkaStreams streams;
    private volatile @Nullable Throwable failure;

    StreamsApp(Topology topology, Properties properties, Clock clock) {
        streams = new KafkaStreams(topology, properties, clients, KafkaTime.of(clock));
        streams.setUncaughtExceptionHandler(cause -> {
            failure = cause;
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
        streams.start();
    }

    public static Properties properties(
            String applicationId,
            ProcessorSettings settings,
            KafkaLog log,
            int replicationFactor,
            Path stateDirectory,
            Clock clock) {
        var properties = new Properties();
        properties.putAll(log.properties());
        properties.putAll(RejectionHandler.properties(log.topics(), log.serdes(), clock));
        properties.put(StreamsConfig.APPLICATION_ID_CONFIG, applicationId);
        properties.put(StreamsConfig.STATE_DIR_CONFIG, stateDirectory.toString());
        properties.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
        properties.put(StreamsConfig.REPLICATION_FACTOR_CONFIG, replicationFactor);
        properties.put(StreamsConfig.NUM_STREAM_THREADS_CONFIG, settings.threads());
        properties.put(StreamsConfig.NUM_STANDBY_REPLICAS_CONFIG, settings.standbys());
        properties.put(StreamsConfig.ROCKSDB_CONFIG_SETTER_CLASS_CONFIG, BoundedRocksDb.class);
        properties.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 8 * 1024 * 1024);
        properties.put(StreamsConfig.ENSURE_EXPLICIT_INTERNAL_RESOURCE_NAMING_CONFIG, true);
        // Twice the default, which halves what a burst spends on transactions.
        properties.putIfAbsent(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, 200);
        // Nothing here depends on the order of records across topics.
        properties.put(StreamsConfig.MAX_TASK_IDLE_MS_CONFIG, StreamsConfig.MAX_TASK_IDLE_MS_DISABLED);
        byDefault(properties, CONSUMER_PREFIX, ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG, 15_000);
        byDefault(properties, CONSUMER_PREFIX, ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG, 3000);

        // At a start, each task's restoring waits behind an empty fetch for the tasks before it.
        byDefault(properties, RESTORE_CONSUMER_PREFIX, ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 100);
        byDefault(properties, PRODUCER_PREFIX, ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, 30_000);
        byDefault(properties, PRODUCER_PREFIX, ProducerConfig.COMPRESSION_TYPE_CONFIG, "lz4");
        byDefault(properties, PRODUCER_PREFIX, ProducerConfig.BATCH_SIZE_CONFIG, 128 * 1024);
        byDefault(properties, PRODUCER_PREFIX, ProducerConfig.BUFFER_MEMORY_CONFIG, 8 * 1024 * 1024);
        // Batches that overtake the first of a transaction are refused, logged as errors and sent again.
        properties.put(PRODUCER_PREFIX + ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION, 1);

        return properties;
    }

    /** A setting with a prefix would beat the site's own, which has none. */
    private static void byDefault(Properties properties, String prefix, String name, Object value) {
        if (!properties.containsKey(name)) {
            properties.putIfAbsent(prefix + name, value);
        }
    }

    KafkaStreams.State state() {
        return streams.state();
    }

    /** True in one instance at a time. */
    boolean hasFirstTask() {
        return streams.state() == KafkaStreams.State.RUNNING
                && streams.metadataForLocalThreads().stream()
                        .flatMap(thread -> thread.activeTasks().stream())
                        .anyMatch(task -> task.taskId().subtopology() == 0
                                && task.taskId().partition() == 0);
    }

    void throwIfFailed() {
        var cause = failure;
        if (cause != null) {
            throw new IllegalStateException(Causes.of(cause), cause);
        }
    }

    @Override
    public void close() {
        // The interrupt that stops the service must not cut a clean close short: that would cost a full restore.
        boolean interrupted = Thread.interrupted();
        clients.endStuckPolls();
        streams.close(CloseOptions.timeout(CLOSE_LIMIT)
                .withGroupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
