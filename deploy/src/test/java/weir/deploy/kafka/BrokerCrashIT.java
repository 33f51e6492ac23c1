package weir.deploy.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.HashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import weir.deploy.testing.TestWeir;

class BrokerCrashIT {
    /** A producer that does nothing else is in the middle of a commit most of the time. */
    @Test
    void aKillDuringACommitLeavesNoTransactionOpen() {
        try (TestWeir weir = TestWeir.create().set("roles", "agent").set("scheduler.source", "none")) {
            weir.startProcess();
            var topic = weir.topics().steps();
            var commits = new AtomicInteger();
            var producer = producer(weir);
            var committing = CompletableFuture.runAsync(() -> {
                while (true) {
                    producer.beginTransaction();
                    for (int partition = 0; partition < 4; partition++) {
                        producer.send(new ProducerRecord<>(topic.name(), partition, "lab/1/1/batch", null));
                    }
                    producer.commitTransaction();
                    commits.incrementAndGet();
                }
            });
            await().atMost(TestWeir.PATIENCE).until(() -> commits.get() > 10 || committing.isDone());
            weir.kill();
            producer.close(Duration.ZERO);

            weir.only().start();
            // Its successor ends whatever the coordinator knows to be open.
            producer(weir).close();

            assertThat(commits).hasValueGreaterThan(10);
            assertThat(weir.log().endOffsets(topic)).isEqualTo(weir.log().writtenOffsets(topic));
        }
    }

    private static KafkaProducer<String, String> producer(TestWeir weir) {
        var settings = new HashMap<>(weir.kafkaProperties());
        settings.put("transactional.id", "commits");
        settings.put("max.block.ms", TestWeir.PATIENCE.toMillis());
        var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        producer.initTransactions();
        return producer;
    }
}
