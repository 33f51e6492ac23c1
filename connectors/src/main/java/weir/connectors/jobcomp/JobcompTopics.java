package weir.connectors.jobcomp;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import weir.connectors.log.Log;

/** Copies the topics that Slurm's jobcomp/kafka writes into events. An offset is committed once its event is safe. */
public final class JobcompTopics {
    private static final Duration POLL = Duration.ofSeconds(1);

    private final Map<String, Object> properties;
    private final List<String> topics;
    private final JobcompRecords records;
    private final Log log;
    private final AtomicLong read = new AtomicLong();
    private final AtomicLong rejected = new AtomicLong();
    private volatile int partitions;

    /** @param connection a Kafka client's settings for the brokers that Slurm writes to */
    public JobcompTopics(Map<String, Object> connection, List<String> topics, JobcompRecords records, Log log) {
        this.properties = new HashMap<>(connection);
        this.topics = topics;
        this.records = records;
        this.log = log;
        properties.putIfAbsent(ConsumerConfig.GROUP_ID_CONFIG, log.topics().prefix() + "jobcomp");
        properties.putIfAbsent(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
        // Slurm makes its topics with its first record, which may come after Weir has started.
        properties.putIfAbsent(ConsumerConfig.METADATA_MAX_AGE_CONFIG, "5000");
        properties.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, "false");
        properties.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, "false");
    }

    /** Runs until it is interrupted or fails. It may then be run again, and goes on from the last commit. */
    public void follow() {
        var consumer = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        try {
            consumer.subscribe(topics);
            while (!Thread.currentThread().isInterrupted()) {
                var batch = consumer.poll(POLL);
                partitions = consumer.assignment().size();
                if (!batch.isEmpty()) {
                    batch.forEach(this::take);
                    log.flush();
                    consumer.commitSync();
                }
            }
        } finally {
            partitions = 0;
            // An interrupted consumer cannot leave its group, and its successor would wait for the session to expire.
            boolean interrupted = Thread.interrupted();
            consumer.close(CloseOptions.timeout(POLL));
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    public long read() {
        return read.get();
    }

    public long rejected() {
        return rejected.get();
    }

    /** How many partitions this instance is reading. */
    public int partitions() {
        return partitions;
    }

    private void take(ConsumerRecord<byte[], byte[]> record) {
        if (record.value() == null) {
            return;
        }
        try {
            // This also takes off a closing NUL.
            String text = new String(record.value(), UTF_8).trim();
            log.append(records.toEvent(JobcompRecords.parse(text), false));
            read.incrementAndGet();
        } catch (IllegalArgumentException e) {
            // The content may hold a script, so only its place is kept.
            String place = record.topic() + " partition " + record.partition() + " offset " + record.offset();
            log.reject(place, String.valueOf(e.getMessage()), new byte[0]);
            rejected.incrementAndGet();
        }
    }
}
