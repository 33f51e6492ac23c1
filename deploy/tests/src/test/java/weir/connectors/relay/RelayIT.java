package weir.connectors.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.TestWeir;

/** A real Slurm whose accounting goes through {@code weir relay --dedupe}. No hook is set, so Weir has only the wire. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class RelayIT {
    private static final String COLUMNS =
            "JobID,JobIDRaw,User,Group,Account,QOS,State,ExitCode,Submit,End,ElapsedRaw,Suspended,NodeList,AllocTRES,TotalCPU,MaxRSS";

    private static Lab lab;
    private static TestWeir weir;
    private static RelayProcess relay;

    @BeforeAll
    static void start() throws IOException {
        lab = Lab.create();
        weir = TestWeir.create()
                .set("accounting.url", lab.jdbcUrl())
                .set("accounting.user", Lab.DB_USER)
                .set("accounting.password", Lab.DB_PASSWORD)
                .set("accounting.poll", false)
                // No lookup comes due during the tests, so none can make up for what the wire left out.
                .set("stats.window", "1h")
                .set("mail.deadline", "2h");
        startRelay();
        lab.dbdVia(lab.sparePort()).start();
        weir.start();
    }

    @AfterAll
    static void stop() throws IOException {
        weir.close();
        lab.close();
        relay.close();
    }

    @Test
    @Order(1)
    void aBurstOfEndsIsCompleteFromTheWireAlone() {
        long array = lab.sbatch("alice", "--array=1-20", "--wrap", "exec sleep 600");
        long gpu = lab.sbatch("bob", "-p", "gpu", "--gres=gpu:2", "--wrap", "srun true; exit 3");
        patiently()
                .until(() -> jobs("-j", String.valueOf(array), "-X", "-s", "R", "-o", "NodeList")
                                .filter(line -> line.startsWith("c"))
                                .count()
                        == 20);

        lab.run("scancel", String.valueOf(array));

        lab.awaitQueueEmpty();
        awaitAgreement(array + "," + gpu);
        patiently()
                .untilAsserted(() -> assertThat(weir.cli("jobs", "-a", "--json", "-j", array + "," + gpu)
                                .json()
                                .findValues("complete"))
                        .hasSize(21)
                        .allMatch(complete -> complete.asBoolean()));
        assertThat(jobs("-j", String.valueOf(gpu), "-X", "-o", "User,AllocTRES"))
                .singleElement()
                .asString()
                .contains("bob|", "gres/gpu=2");
    }

    @Test
    @Order(2)
    void accountingGoesOnWhileWeirIsStoppedAndAfterTheRelayIsKilled() throws IOException {
        weir.stop();
        long unheard = lab.sbatch("alice", "--wrap", "true");
        long spanning = lab.sbatch("bob", "--wrap", "exec sleep 600");
        lab.awaitAccounted(unheard, "COMPLETED");
        lab.awaitAccounted(spanning, "RUNNING");

        relay.close();
        lab.run("scancel", String.valueOf(spanning));
        long unrelayed = lab.sbatch("alice", "--wrap", "exit 2");
        lab.awaitState(unrelayed, "FAILED");
        startRelay();
        weir.start();

        lab.awaitAccounted(unrelayed, "FAILED");
        lab.awaitAccounted(spanning, "CANCELLED");
        awaitAgreement(unheard + "," + spanning + "," + unrelayed);
        assertThat(lab.sql("select count(*) from lab_job_table where time_end = 0"))
                .isEqualTo("0\n");
    }

    @Test
    @Order(3)
    void accountingGoesOnWhenTheSpoolsDiskIsFullAndThePollFillsTheGap(@TempDir Path small) throws IOException {
        assertThat(relay.stop()).isZero();
        relay.close();
        // The small file system is mounted for the relay alone, and goes when it does.
        var wrapper = List.of(
                "unshare",
                "--mount",
                "sh",
                "-c",
                "mount -t tmpfs -o size=64k spool \"$0\" && exec \"$@\"",
                small.toString());
        relay = new RelayProcess(wrapper, lab.sparePort(), lab.dbdPort(), small, "--dedupe");
        Path itsView = Path.of("/proc/" + relay.pid() + "/root" + small);
        patiently().until(() -> !RelayReport.readAll(itsView).isEmpty());
        lab.attempt("root", "dd", "if=/dev/zero", "of=" + itsView.resolve("filler"), "bs=4k", "count=32");

        long job = lab.sbatch("alice", "--wrap", "true");

        lab.awaitAccounted(job, "COMPLETED");
        patiently().until(() -> RelayReport.readAll(itsView).get(0).count(RelayCounter.UNSPOOLED) >= 2);
        patiently().until(() -> relay.output().contains("No space left on device"));
        assertThat(Files.size(itsView.resolve("filler"))).isLessThan(64 * 1024);

        weir.stop();
        weir.set("accounting.poll", true).set("accounting.poll-interval", "1s").start();
        awaitAgreement(String.valueOf(job));
    }

    private static void startRelay() throws IOException {
        relay = new RelayProcess(lab.sparePort(), lab.dbdPort(), weir.spoolDir(), "--dedupe");
    }

    private static void awaitAgreement(String ids) {
        patiently().untilAsserted(() -> {
            var truth =
                    lab.run("sacct", "-aDPn", "-j", ids, "-o", COLUMNS).lines().toList();
            assertThat(truth).isNotEmpty().noneMatch(line -> line.contains("RUNNING"));
            assertThat(jobs("-j", ids, "-o", COLUMNS)).containsExactlyInAnyOrderElementsOf(truth);
        });
    }

    private static Stream<String> jobs(String... options) {
        return weir.cli(Stream.concat(Stream.of("jobs", "-aDPn"), Stream.of(options))
                        .toArray(String[]::new))
                .stdout()
                .lines();
    }

    private static ConditionFactory patiently() {
        return await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(500));
    }
}
