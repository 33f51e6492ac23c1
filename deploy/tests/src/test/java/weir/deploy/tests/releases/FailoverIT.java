package weir.deploy.tests.releases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import weir.connectors.relay.RelayCounter;
import weir.connectors.relay.RelayProcess;
import weir.connectors.relay.RelayReport;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;

/**
 * Two controllers and two slurmdbds, set up as docs/install.md and docs/relay.md say: a relay on each controller, and
 * one Weir with a spool that both can write. Weir has no accounting source, so nothing makes up for a lost message.
 */
class FailoverIT {
    private final List<Long> jobs = new ArrayList<>();
    private Lab lab;
    private SmtpServer smtp;
    private TestWeir weir;

    @Test
    void accountingIsCompleteAndNoJobOrMailIsLostAcrossAFailoverOfEitherDaemon() throws IOException {
        try (var server = SmtpServer.start();
                var service = TestWeir.create().set(server.settings());
                var cluster = Lab.create();
                var first = relayOn("127.0.0.1", cluster, service);
                var second = relayOn(Lab.BACKUP_HOST, cluster, service)) {
            smtp = server;
            weir = service;
            lab = cluster.backup()
                    .hooks(weir.spoolDir())
                    .dbdVia(cluster.sparePort())
                    .conf("AccountingStorageHost=localhost")
                    .start();
            weir.start();
            long overBoth = startJob();

            long overSlurmdbd = startJob();
            lab.killDaemon("slurmdbd");
            end(overSlurmdbd);
            end(startJob());
            assertThat(first.output()).contains("trying its backup");
            assertNothingLost(overBoth);

            // Only the daemon fails, so the backup must still use its own relay, or slurmdbd could not call it back.
            long overSlurmctld = startJob();
            awaitStateSaved(overSlurmctld);
            lab.killDaemon("slurmctld");
            patiently().until(() -> lab.attempt("root", "squeue").exitCode() == 0);
            lab.run("sacctmgr", "-iQ", "add", "qos", "later");
            patiently()
                    .until(() -> lab.attempt("alice", "sbatch", "--test-only", "--qos=later", "--wrap=true")
                                    .exitCode()
                            == 0);

            // Now the rest of the first host goes.
            first.close();
            weir.stop();
            end(overSlurmctld);
            end(startJob());
            lab.startDaemon("slurmdbd");
            try (var again = relayOn("127.0.0.1", lab, weir)) {
                lab.startDaemon("slurmctld");
                weir.start();
                end(overBoth);
                end(startJob());

                assertNothingLost(0);
                patiently()
                        .untilAsserted(() -> assertThat(RelayReport.readAll(weir.spoolDir()))
                                .hasSize(2)
                                .allMatch(report -> report.count(RelayCounter.SPOOLED) > 0));
                assertThat(lab.sql("select count(*) from lab_job_table where time_end = 0"))
                        .isEqualTo("0\n");
                lab.close();
            }
        }
    }

    private static RelayProcess relayOn(String host, Lab lab, TestWeir weir) throws IOException {
        return new RelayProcess(
                List.of(),
                host + ":" + lab.sparePort(),
                "127.0.0.1:" + lab.dbdPort(),
                weir.spoolDir(),
                "--backup-upstream",
                Lab.BACKUP_HOST + ":" + lab.dbdPort(),
                "--source",
                host);
    }

    private long startJob() {
        long job = lab.sbatch(
                "alice",
                "--mail-type=BEGIN,END",
                "--mail-user=alice@example.org",
                "--wrap",
                "until [ -e " + lab.dir() + "/end-$SLURM_JOB_ID ]; do sleep 0.3; done");
        jobs.add(job);
        lab.awaitAccounted(job, "RUNNING");
        return job;
    }

    private void end(long job) {
        lab.run("touch", lab.dir() + "/end-" + job);
        lab.awaitAccounted(job, "COMPLETED");
    }

    /** slurmctld saves its jobs every few seconds, and its backup knows only what was saved. */
    private void awaitStateSaved(long job) throws IOException {
        smtp.awaitMails(1, mail -> mail.jobId().equals(String.valueOf(job)));
        Path state = lab.dir().resolve("state/job_state");
        var before = Files.getLastModifiedTime(state);
        lab.run("scontrol", "update", "JobId=" + job, "TimeLimit=60");
        patiently()
                .ignoreExceptions()
                .until(() -> !Files.getLastModifiedTime(state).equals(before));
    }

    /** @param running a job that has not ended, or 0 */
    private void assertNothingLost(long running) {
        List<String> ids = jobs.stream().map(String::valueOf).toList();
        patiently().untilAsserted(() -> {
            Listing sacct = Listing.parse(Listing.ask(lab, ids));
            assertThat(sacct.rows()).as("a run and a batch step for each job").hasSize(2 * jobs.size());
            assertThat(sacct.differences(weir, Mode.RELAY)).isEmpty();
            assertThat(smtp.mails())
                    .extracting(mail -> mail.jobId() + " " + mail.type())
                    .containsExactlyInAnyOrderElementsOf(jobs.stream()
                            .flatMap(job -> job == running
                                    ? Stream.of(job + " BEGAN")
                                    : Stream.of(job + " BEGAN", job + " ENDED"))
                            .toList());
        });
    }

    private static ConditionFactory patiently() {
        return await().atMost(TestWeir.PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(500));
    }
}
