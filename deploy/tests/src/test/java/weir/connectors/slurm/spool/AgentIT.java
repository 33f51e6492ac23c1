package weir.connectors.slurm.spool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.runtime.log.TopicRecord;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Event;
import weir.schemas.avro.HookCall;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Rejected;
import weir.schemas.testing.Checkout;

/** The real hook, the agent and a real broker. */
class AgentIT {
    private static final String HOOK = Checkout.path("deploy/hooks/weir-hook").toString();

    private static TestWeir weir;

    @BeforeAll
    static void start() {
        // With so slow a rescan, only a file event can wake the agent.
        weir = TestWeir.create()
                .set("spool.rescan", "1h")
                .roles(ServiceRole.AGENT)
                .start();
    }

    @AfterAll
    static void stop() {
        weir.close();
    }

    @Test
    void awkwardNamesHarmNeitherTheirOwnJobNorAnother() {
        shell(weir.spoolDir(), """
                export SLURM_CLUSTER_NAME=names SLURM_SCRIPT_CONTEXT=epilog_slurmctld
                SLURM_JOB_ID=1 SLURM_JOB_NAME=$(printf 'a|b,"c"\\nSLURM_JOB_ID=2') "$0"
                SLURM_JOB_ID=2 SLURM_JOB_NAME=$(printf 'caf\\351') "$0"
                SLURM_JOB_ID=3 SLURM_JOB_NAME=plain "$0"
                """);
        awaitEmpty(weir.spoolDir());

        assertThat(events("names"))
                .extracting(event -> event.getJobId() + " "
                        + ((HookCall) event.getBody()).getEnv().get("SLURM_JOB_NAME"))
                .containsExactlyInAnyOrder("1 a|b,\"c\"\nSLURM_JOB_ID=2", "2 caf\uFFFD", "3 plain");
    }

    @Test
    void commaInTheJobNameStillAsksForTheMail() {
        shell(weir.spoolDir(), """
                "$0" -s 'Slurm Job_id=7002 Name=1,3-diol-Zn2+ Ended, Run time 00:10:00, COMPLETED, ExitCode 0' ada@example.org
                """);
        awaitEmpty(weir.spoolDir());

        assertThat(mailRequests("cluster"))
                .singleElement()
                .extracting(
                        MailRequest::getJobId,
                        MailRequest::getJobName,
                        MailRequest::getType,
                        MailRequest::getRecipients)
                .containsExactly(7002L, "1,3-diol-Zn2+", MailType.ENDED, "ada@example.org");
    }

    @Test
    void damagedAndForeignFilesAreRejectedWithTheirReasonAndHoldNothingUp(@TempDir Path staging) throws IOException {
        Path foreign = CallFiles.write(mail("damage", 1), staging);
        Files.setOwner(
                foreign, foreign.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody"));
        Shell.run("mv", foreign.toString(), weir.spoolDir() + "/.foreign").checked();
        Files.move(weir.spoolDir().resolve(".foreign"), weir.spoolDir().resolve("foreign.call"));
        Files.writeString(weir.spoolDir().resolve("garbage.call"), "garbage");
        Files.writeString(weir.spoolDir().resolve("half.call"), "weir-hook 1\0");
        CallFiles.write(mail("damage", 2), weir.spoolDir());
        awaitEmpty(weir.spoolDir());

        assertThat(mailRequests("damage")).extracting(MailRequest::getJobId).containsExactly(2L);
        assertThat(weir.read(weir.topics().rejected()))
                .extracting(TopicRecord::value)
                .extracting(Rejected::getReason)
                .satisfiesExactlyInAnyOrder(
                        reason -> assertThat(reason).contains("belongs to nobody"),
                        reason -> assertThat(reason).contains("does not begin with"),
                        reason -> assertThat(reason).contains("cut short"));
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(
                        () -> assertThat(weir.cli("status").ok()).contains("3 rejected", "half.call: it is cut short"));
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(weir.get("/metrics").body())
                        .contains("weir_spool_files_total{outcome=\"rejected\"} 3", "weir_spool_waiting_files 0"));
    }

    @Test
    void otherUsersCannotWriteToTheSpool() {
        Shell.Result result = Shell.run(
                "setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", "touch", weir.spoolDir() + "/1.call");

        assertThat(result.exitCode()).isNotZero();
        assertThat(result.err()).contains("1.call");
    }

    @Test
    void callsWaitWhileKafkaIsDown() throws IOException {
        try (TestWeir agent =
                TestWeir.create().brokerOf(weir).roles(ServiceRole.AGENT).start()) {
            weir.stop();
            try {
                shell(agent.spoolDir(), mails("outage", 1, 20));
                // The status does not wait long for a count, and may give an earlier one.
                await().atMost(TestWeir.PATIENCE)
                        .untilAsserted(
                                () -> assertThat(agent.cli("status").ok()).contains("20 waiting"));
            } finally {
                weir.start();
            }
            awaitEmpty(agent.spoolDir());
        }
        assertEveryJobAskedUnderOneId("outage", 20);
    }

    @Test
    void callsMadeWhileStoppedOrInFlightAtAKillAreAllHandled() throws IOException {
        try (TestWeir agent = TestWeir.create().brokerOf(weir).set("roles", "agent")) {
            new Spool(agent.spoolDir()).create();
            shell(agent.spoolDir(), mails("kill", 1, 300));
            agent.launch();
            await().atMost(TestWeir.PATIENCE)
                    .until(() ->
                            !mailRequests("kill").isEmpty() || !agent.process().isAlive());
            var burst = CompletableFuture.runAsync(() -> shell(agent.spoolDir(), mails("kill", 301, 700)));
            await().atMost(TestWeir.PATIENCE)
                    .until(() -> mailRequests("kill").size() > 300
                            || !agent.process().isAlive());
            assertThat(agent.process().isAlive()).as(agent::output).isTrue();
            agent.kill();
            burst.join();

            agent.roles(ServiceRole.AGENT).start();
            awaitEmpty(agent.spoolDir());
        }
        assertEveryJobAskedUnderOneId("kill", 700);
    }

    private static void assertEveryJobAskedUnderOneId(String cluster, int jobs) {
        List<MailRequest> distinct = mailRequests(cluster).stream().distinct().toList();
        assertThat(distinct.stream().map(MailRequest::getJobId).sorted().toList())
                .isEqualTo(LongStream.rangeClosed(1, jobs).boxed().toList());
    }

    private static String mails(String cluster, int first, int last) {
        return "for job in $(seq %d %d); do SLURM_CLUSTER_NAME=%s \"$0\" -s \"Slurm Job_id=$job Name=x Began\" ada; done"
                .formatted(first, last, cluster);
    }

    private static Call mail(String cluster, int job) {
        return new Call(
                Instant.now(),
                List.of("-s", "Slurm Job_id=" + job + " Name=x Began", "ada"),
                Map.of("SLURM_CLUSTER_NAME", cluster));
    }

    private static void shell(Path spool, String script) {
        Shell.run(Map.of("WEIR_SPOOL", spool.toString()), List.of("sh", "-c", script, HOOK))
                .checked();
    }

    private static void awaitEmpty(Path spool) {
        await().atMost(TestWeir.PATIENCE).until(() -> new Spool(spool).list().isEmpty());
    }

    private static List<Event> events(String cluster) {
        return weir.read(weir.topics().events()).stream()
                .map(TopicRecord::value)
                .filter(event -> event.getCluster().equals(cluster))
                .toList();
    }

    private static List<MailRequest> mailRequests(String cluster) {
        return weir.read(weir.topics().mailRequests()).stream()
                .map(TopicRecord::value)
                .filter(request -> request.getCluster().equals(cluster))
                .toList();
    }
}
