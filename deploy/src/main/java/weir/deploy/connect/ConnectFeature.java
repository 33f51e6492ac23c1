package weir.deploy.connect;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import weir.deploy.config.Setting;
import weir.deploy.service.Feature;
import weir.deploy.service.Role;
import weir.deploy.service.Service;
import weir.schemas.Topic;
import weir.schemas.Topics;

/** Copies public topics as JSON with schemas, which any Kafka Connect worker reads without Confluent's converter. */
public final class ConnectFeature implements Feature {
    private static final List<String> TABLES = List.of("jobs", "usage", "deliveries");

    private static final Setting<List<String>> JSON_TOPICS = Setting.list(
                    "connect.json-topics",
                    "Which of jobs, usage and deliveries to copy to `weir.json.NAME` for Kafka Connect.")
            .map(ConnectFeature::knownTables);

    @Override
    public List<Setting<?>> settings() {
        return List.of(JSON_TOPICS);
    }

    @Override
    public void start(Service service) {
        if (service.has(Role.WORKERS)) {
            for (String table : service.config().get(JSON_TOPICS)) {
                service.worker("connect-" + table, () -> copy(service, table, source(service.topics(), table)));
            }
        }
    }

    private static <V extends SpecificRecord> void copy(Service service, String table, Topic<V> source)
            throws InterruptedException, ExecutionException {
        String target = service.topics().prefix() + "json." + table;
        create(service, target);
        var envelope = new Envelope(source.schema());
        KafkaProducer<byte[], byte[]> producer = producer(service);
        try (var inbox = service.log().inbox(source, "connect-" + table)) {
            while (!Thread.currentThread().isInterrupted()) {
                var sent = new ArrayList<Future<?>>();
                for (var entry : inbox.poll(2000, Duration.ofSeconds(10))) {
                    V value = entry.value();
                    sent.add(producer.send(new ProducerRecord<>(
                            target, envelope.key(entry.key()), value == null ? null : envelope.value(value))));
                }
                for (Future<?> acknowledgement : sent) {
                    acknowledgement.get();
                }
                inbox.commitAll();
            }
        } finally {
            // What was not acknowledged was not committed either, and comes again.
            producer.close(Duration.ZERO);
        }
    }

    private static KafkaProducer<byte[], byte[]> producer(Service service) {
        Map<String, Object> properties = service.kafkaProperties();
        // Every record repeats its schema, so a large batch shrinks to a small part of its size.
        properties.putIfAbsent(ProducerConfig.COMPRESSION_TYPE_CONFIG, "lz4");
        properties.putIfAbsent(ProducerConfig.BATCH_SIZE_CONFIG, 128 * 1024);
        return new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
    }

    private static void create(Service service, String name) throws InterruptedException, ExecutionException {
        var topic = new NewTopic(name, 1, (short) service.kafka().replicationFactor())
                .configs(Map.of(
                        "cleanup.policy",
                        "compact",
                        "delete.retention.ms",
                        Long.toString(Duration.ofDays(30).toMillis())));
        try {
            service.kafka().admin().createTopics(List.of(topic)).all().get();
        } catch (ExecutionException e) {
            if (!(e.getCause() instanceof TopicExistsException)) {
                throw e;
            }
        }
    }

    private static Topic<?> source(Topics topics, String table) {
        return topics.all().stream()
                .filter(topic -> topic.name().equals(topics.prefix() + table))
                .findFirst()
                .orElseThrow();
    }

    private static List<String> knownTables(List<String> names) {
        for (String name : names) {
            if (!TABLES.contains(name)) {
                throw new IllegalArgumentException(
                        "\"" + name + "\" cannot be copied; choose from " + String.join(", ", TABLES));
            }
        }
        return names.stream().distinct().toList();
    }
}
