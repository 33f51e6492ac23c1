package weir.connectors.slurm.jobcomp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.prometheus.metrics.core.datapoints.CounterDataPoint;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.KafkaWatch;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.worker.BatchWorker;

/** Copies the topics that Slurm's jobcomp/kafka writes into events. An offset is committed once its event is safe. */
public final class JobcompWorker {
    private static final Backoff BACKOFF = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(5));

    private final Map<String, Object> connection;
    private final Upstream brokers;
    private final JobcompRecords records;
    private final TopicLog log;
    private final BatchWorker<byte[]> worker;
    private final CounterDataPoint read;
    private final CounterDataPoint rejected;

    public JobcompWorker(JobcompSettings settings, KafkaLog log, Clock clock, Monitoring monitoring) {
        this.records = settings.records(null);
        this.log = log;
        connection = connection(settings, log);
        brokers = monitoring.upstream("jobcomp", BACKOFF);
        var counter = monitoring.newCounter(
                "weir_jobcomp_records_total", "Records taken from the topics of jobcomp/kafka", "outcome");
        read = counter.labelValues("read");
        rejected = counter.labelValues("rejected");
        worker = BatchWorker.forEach(() -> join(settings, log), this::take, clock);
        monitoring.status(
                "jobcomp",
                () -> read.getLongValue() + " read and " + rejected.getLongValue() + " rejected since the start; "
                        + (worker.lease().isHeld() ? "following " : "no partition yet of ")
                        + String.join(", ", settings.topics()));
    }

    public void run() {
        worker.run();
    }

    /** Runs until interrupted. A consumer says nothing while its brokers are away. */
    public void watch() throws InterruptedException {
        Admin admin = Admin.create(connection);
        try {
            new KafkaWatch(admin, brokers).run();
        } finally {
            admin.close(Duration.ZERO);
        }
    }

    private static Map<String, Object> connection(JobcompSettings settings, KafkaLog log) {
        // Weir's own login is never offered to other brokers.
        var properties = new HashMap<String, Object>(settings.brokers()
                .map(brokers -> Map.<String, Object>of(ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG, brokers))
                .orElseGet(log::properties));
        properties.putAll(settings.properties());
        return properties;
    }

    private static GroupConsumer<byte[]> join(JobcompSettings settings, KafkaLog log) {
        Map<String, Object> properties = connection(settings, log);
        properties.putIfAbsent(ConsumerConfig.GROUP_ID_CONFIG, log.topics().prefix() + "jobcomp");
        properties.putIfAbsent(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
        // Slurm makes its topics with its first record, which may come after Weir has started.
        properties.putIfAbsent(ConsumerConfig.METADATA_MAX_AGE_CONFIG, "5000");
        properties.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, "false");
        properties.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, "false");
        var bytes = new ByteArrayDeserializer();
        return new GroupConsumer<>(new KafkaConsumer<>(properties, bytes, bytes), settings.topics(), bytes, log);
    }

    private void take(TopicRecord<byte[]> entry) {
        byte[] value = entry.value();
        if (value == null) {
            return;
        }
        try {
            // This also takes off a closing NUL.
            String text = new String(value, UTF_8).trim();
            log.append(records.toEvent(JobcompRecords.parse(text), false));
            read.inc();
        } catch (IllegalArgumentException e) {
            // The content may hold a script, so only its place is kept.
            String place = entry.position().topic() + " partition " + entry.partition() + " offset " + entry.offset();
            log.reject(place, String.valueOf(e.getMessage()), new byte[0]);
            rejected.inc();
        }
    }
}
