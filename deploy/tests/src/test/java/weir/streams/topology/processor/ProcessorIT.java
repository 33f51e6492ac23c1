package weir.streams.topology.processor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.streams.fold.SampleEvents.ended;
import static weir.streams.fold.SampleEvents.jobcomp;
import static weir.streams.fold.SampleEvents.running;

import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.log.KafkaLog;
import weir.deploy.tests.testing.MadeUpJobs;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.Topics;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.avro.Usage;

class ProcessorIT {
    @Test
    void eventsBecomeRunsAndMetricsAndAReplayPublishesOnlyTheOutcome() {
        try (var weir = TestWeir.create().start()) {
            var ledger = weir.service().ledger();
            weir.log()
                    .append(running(1, 0, 20, 21, row -> row.setPartition("cpu")))
                    .join();
            assertThat(ledger.awaitFolded(TestWeir.PATIENCE)).isTrue();
            weir.log().append(ended(1, 0, 20, 120));
            weir.log().flush();
            assertThat(ledger.awaitFolded(TestWeir.PATIENCE)).isTrue();
            await().atMost(TestWeir.PATIENCE)
                    .untilAsserted(() -> assertThat(weir.get("/metrics").body())
                            .contains(
                                    "weir_jobs_finished_total{cluster=\"lab\",partition=\"cpu\",state=\"COMPLETED\"} 1.0")
                            .contains("weir_job_cpu_efficiency_ratio_sum{cluster=\"lab\",partition=\"cpu\"} 0.5")
                            .contains("weir_job_wait_seconds_sum{cluster=\"lab\",partition=\"cpu\"} 20.0"));

            ledger.replay();

            await().atMost(TestWeir.PATIENCE)
                    .untilAsserted(() -> assertThat(weir.read(weir.topics().jobs()))
                            .extracting(entry -> entry.value().getState())
                            .containsExactly("RUNNING", "COMPLETED", "COMPLETED"));
            assertThat(weir.get("/metrics").body()).contains("state=\"COMPLETED\"} 1.0");

            replayWithdrawsWhatTheFoldDoesNotYield(weir);
        }
    }

    @Test
    void damagedInputOfBothTopologiesIsRejectedInACommittedTransaction() {
        try (var weir = TestWeir.create().start()) {
            Topics topics = weir.topics();
            try (var producer =
                    new KafkaProducer<>(weir.kafkaProperties(), new ByteArraySerializer(), new ByteArraySerializer())) {
                // No sound record follows to bring about the commit.
                producer.send(new ProducerRecord<>(topics.events().name(), 0, null, "no event".getBytes(UTF_8)));
                producer.send(new ProducerRecord<>(topics.mailRequests().name(), 0, null, "no mail".getBytes(UTF_8)));
            }
            await().atMost(TestWeir.PATIENCE)
                    .untilAsserted(() -> assertThat(weir.read(topics.rejected()))
                            .extracting(entry ->
                                    UTF_8.decode(entry.value().getContent()).toString())
                            .containsExactlyInAnyOrder("no event", "no mail"));

            weir.log().append(jobcomp(2, "EXPLODED", 0, 1, 2));
            weir.log().append(ended(3, 0, 1, 2));
            weir.log().flush();

            await().atMost(TestWeir.PATIENCE).untilAsserted(() -> {
                assertThat(weir.read(topics.rejected()))
                        .extracting(entry -> entry.value().getReason())
                        .hasSize(3)
                        .endsWith("JOBSTATE \"EXPLODED\" is not a job state");
                assertThat(weir.read(topics.jobs()))
                        .extracting(entry -> entry.value().getJobId())
                        .containsExactly(3L);
            });
        }
    }

    private static void replayWithdrawsWhatTheFoldDoesNotYield(TestWeir weir) {
        KafkaLog log = weir.log();
        Topics topics = weir.topics();
        log.append(new MadeUpJobs().ended(2));
        log.flush();
        assertThat(weir.service().ledger().awaitFolded(TestWeir.PATIENCE)).isTrue();
        Map<String, Run> runs = weir.latest(topics.jobs());
        Map<String, Step> steps = weir.latest(topics.steps());
        Map<String, Usage> usage = weir.latest(topics.usage());

        // As a faulty fold would have published them.
        Run ghost = Run.newBuilder(runs.values().iterator().next())
                .setRunKey("lab/9/9")
                .setJobId(9)
                .setDisplayId("9")
                .build();
        Usage total = usage.values().iterator().next();
        log.append(topics.jobs(), ghost.getRunKey(), ghost);
        log.append(topics.steps(), "lab/9/9/batch", steps.values().iterator().next());
        log.append(topics.usage(), "lab/" + total.getHour() + "/ghost//", total);
        // No event reaches back to these, so a replay can say nothing about them.
        Usage frozen = Usage.newBuilder(total).setHour(3600).build();
        Usage older = Usage.newBuilder(total).setUserName("older").build();
        String olderKey = "lab/" + total.getHour() + "/older//";
        log.append(topics.usage(), "lab/3600/frozen//", frozen);
        log.append(topics.usage(), null, System.currentTimeMillis() - 86_400_000, olderKey, older);
        usage.putAll(Map.of("lab/3600/frozen//", frozen, olderKey, older));
        log.flush();
        await().atMost(TestWeir.PATIENCE)
                .until(() -> !weir.cli("jobs", "-anX", "-j", "9").ok().isEmpty());

        weir.cli("replay").ok();

        assertThat(weir.latest(topics.jobs())).isEqualTo(runs);
        assertThat(weir.latest(topics.steps())).isEqualTo(steps);
        assertThat(weir.latest(topics.usage())).isEqualTo(usage);
        assertThat(weir.cli("jobs", "-anX", "-j", "9").ok()).isEmpty();
    }
}
