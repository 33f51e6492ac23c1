package weir.deploy.broker;

import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kafka.coordinator.transaction.TransactionCoordinator;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;
import weir.deploy.tests.testing.TestWeir;

class BrokerCrashIT {
    private static final TopicPartition PARTITION = new TopicPartition("crash", 0);
    private static final String TRANSACTION = "crash";

    private final Logger coordinator = (Logger) LoggerFactory.getLogger(TransactionCoordinator.class);
    private final ListAppender<ILoggingEvent> said = new ListAppender<>();

    @BeforeEach
    void listenToTheCoordinator() {
        said.start();
        coordinator.addAppender(said);
        coordinator.setLevel(Level.INFO);
    }

    @AfterEach
    void stopListening() {
        coordinator.setLevel(null);
        coordinator.detachAppender(said);
    }

    /**
     * Without {@link CrashRecovery} the broker takes up the commit twice, first in its dead predecessor's name. Whether
     * that loses the marker is a race inside Kafka, so the elections are counted as well.
     */
    @Test
    void aKillDuringACommitLeavesNoTransactionOpen() throws Exception {
        try (TestWeir weir = TestWeir.create().set("roles", "agent").set("kafka.partitions", 1)) {
            weir.startProcess();
            try (Admin admin = Admin.create(weir.kafkaProperties())) {
                admin.createTopics(List.of(new NewTopic(PARTITION.topic(), 1, (short) 1)))
                        .all()
                        .get();
                commitOneRecord(weir);
                awaitCommitComplete(admin);
            }
            weir.kill();
            // No kill can be aimed between a commit's decision and its marker, so the two writes after it are undone.
            dropLastBatch(weir, PARTITION.toString());
            dropLastBatch(weir, "__transaction_state-0");

            weir.start();

            try (Admin admin = Admin.create(weir.kafkaProperties())) {
                awaitCommitComplete(admin);
                long readable = admin.listOffsets(
                                Map.of(PARTITION, OffsetSpec.latest()),
                                new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
                        .partitionResult(PARTITION)
                        .get()
                        .offset();
                assertThat(readable).as("the record and its marker").isEqualTo(2);
            }
        }
        assertThat(said.list)
                .map(ILoggingEvent::getFormattedMessage)
                .filteredOn(line -> line.contains("Elected as the txn coordinator"))
                .hasSize(1);
    }

    private static void commitOneRecord(TestWeir weir) {
        var settings = new HashMap<>(weir.kafkaProperties());
        settings.put("transactional.id", TRANSACTION);
        settings.put("max.block.ms", PATIENCE.toMillis());
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(PARTITION.topic(), "committed"));
            producer.commitTransaction();
        }
    }

    private static void awaitCommitComplete(Admin admin) {
        await().atMost(PATIENCE)
                .until(() -> admin.describeTransactions(List.of(TRANSACTION))
                                .description(TRANSACTION)
                                .get()
                                .state()
                        == TransactionState.COMPLETE_COMMIT);
    }

    /** A batch begins with its offset, in eight bytes, and the length of the rest, in four. */
    private static void dropLastBatch(TestWeir weir, String partition) throws IOException {
        Path file = weir.dataDir().resolve("kafka").resolve(partition).resolve("0".repeat(20) + ".log");
        ByteBuffer batches = ByteBuffer.wrap(Files.readAllBytes(file));
        int last = 0;
        for (int at = 0; at < batches.limit(); at += 12 + batches.getInt(at + 8)) {
            last = at;
        }
        try (FileChannel log = FileChannel.open(file, WRITE)) {
            log.truncate(last);
        }
    }
}
