package weir.deploy.processor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.streams.testing.Said.ended;
import static weir.streams.testing.Said.running;

import org.junit.jupiter.api.Test;
import weir.deploy.testing.TestWeir;

class ProcessorIT {
    @Test
    void eventsBecomeRunsAndMetricsAndAReplayPublishesOnlyTheOutcome() {
        try (var weir = TestWeir.create().start()) {
            var ledger = weir.service().find(Ledger.class).orElseThrow();
            weir.log().append(running(1, 0, 20, 21, row -> row.setPartition("cpu")));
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
        }
    }
}
