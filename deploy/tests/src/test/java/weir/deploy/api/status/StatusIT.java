package weir.deploy.api.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.text.Json;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.Events;
import weir.schemas.Topic;
import weir.schemas.avro.Event;
import weir.schemas.avro.HookCall;
import weir.schemas.avro.HookKind;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Vanished;

/** What an administrator sees of queues and of damaged records. */
class StatusIT {
    private static TestWeir weir;

    @BeforeAll
    static void start() {
        weir = TestWeir.create().roles(ServiceRole.AGENT).start();
    }

    @AfterAll
    static void stop() {
        weir.close();
    }

    @AfterEach
    void discardRejections() {
        weir.cli("rejected", "discard", "all");
    }

    @Test
    void queueShowsWhatItsWorkerHasNotCommitted() {
        Topic<Lookup> topic = weir.topics().accountingRequests();
        LongStream.range(0, 7).forEach(id -> weir.log().append(topic, "lab/" + id, new Lookup("lab", id, false, 0L)));
        weir.log().flush();
        weir.service().monitoring().throttle("accounting", Rate.parse("2/s")).tryAcquire();

        try (GroupConsumer<Lookup> consumer = weir.log().join(topic, "accounting")) {
            consumer.done(next(consumer).position());
            consumer.commit();

            JsonNode status = await().atMost(PATIENCE)
                    .until(
                            () -> weir.cli("status", "--json").json(),
                            found -> found.at("/queues/accounting-requests").asInt() == 6);

            assertThat(status.at("/throttles/0/calls").asInt()).isEqualTo(1);
            assertThat(weir.cli("status").ok())
                    .containsPattern(" 6  weir.accounting on weir.accounting-requests\n")
                    .containsPattern("2/s  accounting: 1 call\n");
            await().atMost(PATIENCE)
                    .untilAsserted(() -> assertThat(weir.get("/metrics").body())
                            .contains(
                                    "weir_consumer_lag{group=\"weir.accounting\",topic=\"weir.accounting-requests\"} 6.0")
                            .contains("weir_queue_length{queue=\"accounting-requests\"} 6.0"));
        }
    }

    @Test
    void damagedRecordIsRejectedOnceAndHoldsNothingUp() {
        Topic<Outgoing> outbox = weir.topics().outbox();
        try (var producer =
                new KafkaProducer<>(weir.kafkaProperties(), new ByteArraySerializer(), new ByteArraySerializer())) {
            producer.send(new ProducerRecord<>(outbox.name(), "not Avro".getBytes(UTF_8)));
        }
        weir.log().append(outbox, "behind", null).join();

        for (String group : List.of("mail", "webhook")) {
            try (GroupConsumer<Outgoing> consumer = weir.log().join(outbox, group)) {
                assertThat(next(consumer).key()).isEqualTo("behind");
            }
        }

        assertThat(weir.cli("status").ok())
                .contains("Rejected: 1", "weir.outbox-0@0: not Avro in Confluent's wire format");
        String id = weir.cli("rejected", "--json").json().at("/rejected/0/id").asText();
        assertThat(weir.cli("rejected", "show", id).ok()).isEqualTo("not Avro");
        TestWeir.Result retry = weir.cli("rejected", "retry", id);
        assertThat(retry.exitCode()).isEqualTo(1);
        assertThat(retry.stdout()).startsWith("id " + id + " stays rejected: not Avro");
        assertThat(weir.cli("rejected", "discard", "all").ok()).isEqualTo("id " + id + " discarded\n");
    }

    @Test
    void recordThatHasBecomeReadableGoesBackToItsTopic() {
        Topic<Event> events = weir.topics().events();
        Event event = Events.of("lab", 42, 1_000_000, new Vanished());
        weir.log()
                .reject(
                        "weir.events-2@17",
                        "no schema with id 9",
                        weir.log().serdes().of(events).serializer().serialize("", event));
        weir.log().flush();

        assertThat(weir.cli("rejected", "retry", "all").ok()).endsWith(" retried\n");

        assertThat(weir.read(events))
                .extracting(TopicRecord::key, TopicRecord::value)
                .contains(tuple("lab/42", event));
        assertThat(weir.cli("rejected").ok()).isEmpty();
    }

    @Test
    void recordTooLargeForKafkaIsRejectedInsteadOfRetriedForEver() {
        weir.log()
                .append(Events.of(
                        "lab",
                        43,
                        1,
                        new HookCall(HookKind.EPILOG, Map.of("SLURM_JOB_COMMENT", "x".repeat(2_000_000)))));
        weir.log().flush();

        assertThat(weir.cli("rejected").ok()).contains("weir.events key lab/43", "the limit is 1000000");
    }

    @Test
    void statusShowsNeitherSecretsNorControlCharacters() {
        weir.log()
                .reject(
                        "file\033[2J",
                        "cannot reach http://ada:hunter22@influx/write with " + weir.adminToken(),
                        new byte[0]);
        weir.log().flush();

        assertThat(weir.cli("status").ok()).contains("file?[2J: cannot reach http://***@influx/write with ***");
        assertThat(weir.cli("status", "--json").json().toString()).doesNotContain("hunter22", weir.adminToken());
    }

    @Test
    void checkFailsAndNamesEachCauseWhileThePlainStatusSucceeds() {
        assertThat(weir.cli("status", "--check").ok()).isEqualTo("ready\n");
        Upstream accounting =
                weir.service().monitoring().upstream("accounting", new Backoff(Duration.ZERO, Duration.ZERO));
        accounting.failed("the database: connection refused");

        assertThat(weir.cli("status", "--check"))
                .isEqualTo(new TestWeir.Result(1, "accounting is degraded: the database: connection refused\n", ""));
        assertThat(Json.read(weir.cli("status", "--check", "--json").stdout())
                        .path("degraded")
                        .asBoolean())
                .isTrue();
        assertThat(weir.cli("status").ok())
                .containsPattern("^Weir \\S+ +degraded: accounting\n")
                .containsPattern("working +kafka, spool.*, \\d+ workers\n")
                .containsPattern("Degraded\n  accounting, since \\S+: the database: connection refused\n");
        assertThat(weir.get("/metrics").body())
                .contains(
                        "weir_ready 1.0",
                        "weir_degraded 1.0",
                        "weir_part_up{kind=\"service\",part=\"accounting\"} 0.0");

        accounting.answered();
        assertThat(weir.cli("status", "--check").ok()).isEqualTo("ready\n");
    }

    private static <V> TopicRecord<V> next(GroupConsumer<V> consumer) {
        return await().atMost(PATIENCE)
                .pollInSameThread()
                .until(() -> consumer.poll(1, Duration.ofMillis(200)), entries -> !entries.isEmpty())
                .get(0);
    }
}
