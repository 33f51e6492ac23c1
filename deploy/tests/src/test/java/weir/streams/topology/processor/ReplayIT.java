package weir.streams.topology.processor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import weir.deploy.tests.testing.MadeUpJobs;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;
import weir.streams.fold.SampleEvents;

class ReplayIT {
    /** With one partition, a replay publishes them in twenty steps. */
    private static final int RUNS = 10_000;

    private static final long LIVE = RUNS + 1;

    @Test
    void answersAreWholeAndLiveJobsAreServedThroughoutAReplayThatIsKilled() {
        var jobs = new MadeUpJobs();
        try (var smtp = SmtpServer.start();
                var weir = TestWeir.create()
                        .set(smtp.settings())
                        .set("mail.from", "slurm@example.org")

                        // Without accounting, a mail waits for its run only this long.
                        .set("stats.window", "1m")
                        .set("kafka.partitions", 1)
                        .startProcess()) {
            LongStream.rangeClosed(1, RUNS).forEach(id -> weir.log().append(SampleEvents.imported(jobs.ended(id))));
            // Its account keeps it out of the totals that must not move.
            weir.log().append(live(jobs.started(LIVE)));
            weir.log().flush();
            await().atMost(PATIENCE).until(() -> coreSeconds(weir) == RUNS * MadeUpJobs.CPU_SECONDS);
            long published = weir.log().endOffsets(weir.topics().jobs()).get(0);
            var waiter = CompletableFuture.supplyAsync(() -> weir.cli("wait", "" + LIVE));

            assertThat(weir.adminPost("/api/v1/replay", new byte[0]).status()).isEqualTo(200);
            watch(weir, () -> weir.log().endOffsets(weir.topics().jobs()).get(0) > published + 100);
            weir.log().append(live(jobs.ended(LIVE)));
            weir.log().append(weir.topics().mailRequests(), "lab/" + LIVE, jobs.mail(LIVE));
            weir.log().flush();

            long publishedWhenItEnded =
                    weir.log().endOffsets(weir.topics().jobs()).get(0);
            assertThat(waiter.join().exitCode()).isZero();
            assertThat(smtp.awaitMails(1).get(0).text()).contains("50").doesNotContain("missing");
            // Counted, not timed: the job did not wait for the rest of the replay.
            assertThat(weir.readWritten(weir.topics().jobs()))
                    .filteredOn(entry ->
                            entry.value().getJobId() == LIVE && entry.value().getComplete())
                    .first()
                    .satisfies(entry ->
                            assertThat(entry.offset() - publishedWhenItEnded).isLessThan(RUNS / 2));
            await().atMost(PATIENCE)
                    .until(() -> !weir.read(weir.topics().deliveries()).isEmpty());
            weir.kill();
            weir.startProcess();
            watch(
                    weir,
                    () -> weir.adminGet("/api/v1/replay").json().path("done").asBoolean());

            assertThat(weir.readWritten(weir.topics().jobs()))
                    .as("each run once more, and no more")
                    .filteredOn(entry -> entry.value().getJobId() != LIVE)
                    .hasSize(2 * RUNS);
            assertThat(weir.cli("jobs", "-anX", "-S", "now-1days").ok().lines()).hasSize(RUNS + 1);
            assertThat(smtp.mails()).hasSize(1);
            assertThat(weir.cli("rejected").ok()).isEmpty();
        }
    }

    private static Event live(Event event) {
        ((AccountingRow) event.getBody()).setAccount("live");
        return event;
    }

    private static void watch(TestWeir weir, Callable<Boolean> until) {
        await().atMost(PATIENCE).until(() -> {
            assertThat(coreSeconds(weir)).isEqualTo(RUNS * MadeUpJobs.CPU_SECONDS);
            return until.call();
        });
    }

    private static long coreSeconds(TestWeir weir) {
        return weir.adminGet("/api/v1/usage?by=cluster&account=group0,group1,group2")
                .json()
                .path("total")
                .path("core_seconds")
                .asLong();
    }
}
