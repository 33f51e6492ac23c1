package weir.deploy.tests.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import com.google.common.collect.Maps;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.slurm.accounting.worker.RecordedDatabase;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;

/**
 * Takes over from a release 0.1.0 that was stopped with work in hand. That release (commit 01b1db3) wrote everything in
 * {@code formats/0.1.0/upgrade}, with two partitions and the cluster "lab", in this order:
 *
 * <ol>
 *   <li>It rejected a spool file. Its clock then stood at 2100, because the broker drops a rejected record after a month.
 *   <li>It loaded jobs 1 to 5 from MariaDB, polled that database, and heard the names of TRES and QOS through the relay.
 *   <li>It sent job 1's mail, and replayed the ledger.
 *   <li>The mail server went down, so job 2's mail stayed on the outbox.
 *   <li>Job 14's mail was asked for, and stayed in the dispatcher, since nothing had told of that job yet.
 *   <li>A second backfill was stopped after its first page.
 *   <li>It wrote {@code export.avro} and was stopped, which left {@code data-dir.zip}, here without secrets and RocksDB's logs.
 *   <li>The hook and the relay went on writing {@code spool.zip}: the call for job 3's mail, job 1's call once more, and
 *       all of the wire's messages about job 14.
 * </ol>
 *
 * The other files hold what 0.1.0 itself answered and sent when it was started again on these, with job 6 in the database.
 */
class UpgradeIT {
    /** It ended long ago, so a poll finds it only by going on from its checkpoint. */
    private static final String JOB_6 = """
            TRUNCATE lab_job_table; TRUNCATE lab_step_table; TRUNCATE lab_suspend_table;
            INSERT INTO lab_job_table (job_db_inx, id_job, state, flags, job_name, id_user, account, `partition`,
                nodelist, nodes_alloc, tres_alloc, timelimit, time_submit, time_eligible, time_start, time_end)
            VALUES (6, 6, 3, 16, 'missed', 0, 'group0', 'cpu', 'c1', 1, '1=2,2=1024,4=1', 10,
                1700000000, 1700000000, 1700000005, 1700000605)
            """;

    private static final String COLUMNS = "Cluster,JobID,JobName,UID,Account,Partition,QOS,State,ExitCode,"
            + "Submit,Start,End,NodeList,AllocTRES,TotalCPU,MaxRSS";

    private static RecordedDatabase database;

    private final SmtpServer smtp = SmtpServer.start();
    private final TestWeir weir = configured(smtp, database);

    @BeforeAll
    static void startDatabase(@TempDir Path dir) {
        database = new RecordedDatabase(dir);
        database.sql(JOB_6);
    }

    @AfterAll
    static void stopDatabase() {
        database.close();
    }

    @AfterEach
    void stop() {
        weir.close();
        smtp.close();
    }

    @Test
    void dataDirectoryAndSpoolOpenWholeAndEachWaitingMailGoesOnce() throws Exception {
        Release010.unzip("upgrade/data-dir.zip", weir.dataDir());
        Release010.unzip("upgrade/spool.zip", weir.spoolDir());

        weir.start();

        assertGoesOnAsTheReleaseDid();
        awaitDispatcherHasDropped("lab/5|");
        assertThat(weir.cli("rejected").ok()).contains("garbage.call");
        assertThat(weir.cli("rejected", "show", "0").ok()).contains("not a call");
        try (Admin admin = Admin.create(weir.kafkaProperties())) {
            assertThat(admin.listGroups().all().get())
                    .extracting(GroupListing::groupId)
                    .filteredOn(group -> group.startsWith("weir.ledger"))
                    .as("the ledger's generation")
                    .isEqualTo(Release010.lines("upgrade/ledger-group.txt"));
        }
    }

    @Test
    void migrationThatIsKilledGoesOnAndChangesNothingNorDoesAReplay() throws Exception {
        Release010.unzip("upgrade/data-dir.zip", weir.dataDir());
        Release010.unzip("upgrade/spool.zip", weir.spoolDir());
        weir.launch();
        await().atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(10))
                .ignoreExceptions()
                .until(() -> weir.output().contains("Migrating the data of release 0.1.0: 0%"));
        weir.kill();

        weir.start();
        await().atMost(PATIENCE).until(() -> weir.service().ledger().migration().done());
        awaitTheReleasesAnswers();
        weir.cli("replay").ok();

        assertThat(jobs(weir)).isEqualTo(Release010.lines("upgrade/jobs.psv"));
        assertThat(usage(weir)).isEqualTo(Release010.lines("upgrade/usage.csv"));
        // The kill may have come between the server's acceptance of a mail and its receipt.
        List<String> waiting = Release010.lines("upgrade/mails.txt");
        await().atMost(PATIENCE)
                .untilAsserted(
                        () -> assertThat(smtp.mails()).map(UpgradeIT::describe).hasSameElementsAs(waiting));
        assertThat(smtp.mails()).hasSizeLessThanOrEqualTo(waiting.size() + 1);
    }

    @Test
    void exportAndSpoolOpenWholeAndEachWaitingMailGoesOnce() throws Exception {
        try (TestWeir broker = TestWeir.create()
                .set("roles", "agent")
                .set("kafka.topic-prefix", "other.")
                .start()) {
            // Without the workers, nothing polls before the checkpoint is in.
            weir.brokerOf(broker).set("roles", "processor,api").start();
            weir.cli("ingest", Release010.file("upgrade/export.avro").toString())
                    .ok();
            weir.stop();
            Release010.unzip("upgrade/spool.zip", weir.spoolDir());
            // Only the dispatcher's state knows job 1's call for a repeat, and an export does not carry that.
            try (DirectoryStream<Path> repeats = Files.newDirectoryStream(weir.spoolDir(), "1-*.call")) {
                for (Path repeat : repeats) {
                    Files.delete(repeat);
                }
            }

            weir.set("roles", "agent,processor,workers,api").start();

            assertGoesOnAsTheReleaseDid();
            weir.stop();
        }
    }

    private void assertGoesOnAsTheReleaseDid() throws IOException {
        List<String> waiting = Release010.lines("upgrade/mails.txt");
        awaitTheReleasesAnswers();
        smtp.awaitMails(waiting.size());
        // A stop between the server's acceptance and the receipt may repeat that mail.
        await().atMost(PATIENCE)
                .untilAsserted(() ->
                        assertThat(weir.get("/metrics").body()).contains("weir_messages_queued{kind=\"mail\"} 0"));

        weir.stop();
        weir.start();

        // Whatever the restart repeats is on the outbox ahead of this mail.
        askForMail(weir, 4);
        smtp.awaitMails(1, mail -> mail.jobId().equals("4"));
        assertThat(smtp.mails(mail -> !mail.jobId().equals("4")))
                .map(UpgradeIT::describe)
                .containsExactlyInAnyOrderElementsOf(waiting);
        awaitTheReleasesAnswers();
        assertThat(weir.adminPost("/api/v1/backfill?since=2020-01-01&tz=UTC", new byte[0])
                        .body())
                .contains("\"resuming\"", "\"finished\"");
    }

    private void awaitDispatcherHasDropped(String group) {
        try (var changes =
                new KafkaConsumer<>(weir.kafkaProperties(), new StringDeserializer(), new ByteArrayDeserializer())) {
            String topic = "weir.dispatcher-group-runs-changelog";
            changes.assign(List.of(new TopicPartition(topic, 0), new TopicPartition(topic, 1)));
            changes.seekToBeginning(changes.assignment());
            var held = new HashMap<String, Boolean>();
            await().atMost(PATIENCE).untilAsserted(() -> {
                changes.poll(Duration.ofMillis(100)).forEach(change -> held.put(change.key(), change.value() != null));
                assertThat(Maps.filterKeys(held, key -> key.startsWith(group)).values())
                        .containsOnly(false);
            });
        }
    }

    private void awaitTheReleasesAnswers() {
        await().atMost(PATIENCE).untilAsserted(() -> {
            assertThat(jobs(weir)).isEqualTo(Release010.lines("upgrade/jobs.psv"));
            assertThat(usage(weir)).isEqualTo(Release010.lines("upgrade/usage.csv"));
        });
    }

    private static TestWeir configured(SmtpServer smtp, RecordedDatabase database) {
        return TestWeir.create()
                .set(smtp.settings())
                .set(database.settings())
                // Nothing in the fixture may expire, however old it grows.
                .set("retention", "36500d")
                .set("kafka.partitions", 2)
                .set("accounting.rate", "20/s")
                .set("stats.window", "100ms")
                .set("mail.from", "slurm@example.org")
                .env("TZ", "UTC");
    }

    private static void askForMail(TestWeir weir, int job) {
        Shell.run(
                        Map.of(
                                "WEIR_SPOOL",
                                weir.spoolDir().toString(),
                                "SLURM_CLUSTER_NAME",
                                "lab",
                                "SLURM_JOB_ID",
                                "" + job),
                        List.of(
                                Checkout.path("deploy/hooks/weir-hook").toString(),
                                "-s",
                                "Slurm Job_id=" + job + " Name=sim Ended",
                                "user" + job + "@example.org"))
                .checked();
    }

    private static List<String> jobs(TestWeir weir) {
        return weir.cli("jobs", "-aDP", "-S", "2020-01-01", "-E", "2100-01-01", "-o", COLUMNS)
                .ok()
                .lines()
                .toList();
    }

    private static List<String> usage(TestWeir weir) {
        return weir.cli("usage", "--csv", "--by", "hour,account,partition", "-E", "2100-01-01")
                .ok()
                .lines()
                .toList();
    }

    private static String describe(ReceivedMail mail) {
        return mail.jobId() + " " + mail.recipients() + " " + mail.messageId();
    }
}
