package weir.deploy.server.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.slurm.spool.Call;
import weir.connectors.slurm.spool.CallFiles;
import weir.connectors.slurm.spool.RecordedCalls;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Captures;

/** Two clusters and a backup controller, served by one instance for each role, none of which brings a server. */
class SiteIT {
    @TempDir
    static Path dir;

    private static Site site;
    private static TestWeir primary;
    private static TestWeir backup;
    private static TestWeir otherController;
    private static TestWeir workers;
    private static TestWeir api;

    @BeforeAll
    static void start() throws IOException, SQLException {
        site = new Site();
        site.start(dir);
        for (String table : List.of("job", "step", "assoc")) {
            site.sql(
                    "CREATE TABLE other_%1$s_table LIKE lab_%1$s_table".formatted(table),
                    "INSERT INTO other_%1$s_table SELECT * FROM lab_%1$s_table".formatted(table));
        }
        site.sql(
                "UPDATE other_job_table SET job_name = CONCAT('other-', job_name)",
                // Long before anything that the poll looks at.
                "UPDATE other_job_table SET time_submit = 1700000000, time_eligible = 1700000000, time_start = 1700000001, time_end = 1700000002 WHERE id_job = 1");
        instance("processor").start();
        api = instance("api").start();
        String staleRun = "JobID|Cluster|State|Submit|Start|End\n1|other|RUNNING|1700000000|1700000001|Unknown\n";
        api.cli(Map.of(), new ByteArrayInputStream(staleRun.getBytes(UTF_8)), "ingest", "-")
                .ok();
        workers = instance("workers").start();
        primary = instance("agent").start();
        backup = instance("agent").start();
        otherController = instance("agent").start();
    }

    @AfterAll
    static void stop() throws IOException {
        site.close();
    }

    @Test
    void eachControllersCallsAreCompletedFromItsClustersTablesAndMailedOnce() throws IOException {
        Call epilog = RecordedCalls.read(Captures.open("slurm-22.05/hooks/EpilogSlurmctld.jsonl")).stream()
                .filter(call -> "3".equals(call.env().get("SLURM_JOB_ID")))
                .findFirst()
                .orElseThrow();
        var mail = new Call(
                epilog.time(), List.of("-s", "Slurm Job_id=3 Name=timeout Failed", "ada@example.org"), Map.of());

        // The primary dies between the two calls, and its spool waits until it is back.
        primary.stop();
        CallFiles.write(in("lab", epilog), primary.spoolDir());
        CallFiles.write(in("lab", mail), backup.spoolDir());
        CallFiles.write(in("other", epilog), otherController.spoolDir());
        CallFiles.write(in("other", mail), otherController.spoolDir());
        primary.start();

        // The epilog of a job that timed out says exit code 0:0 and no state, so only the database knows this.
        awaitRuns("3", "lab|timeout|TIMEOUT", "other|other-timeout|TIMEOUT");
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(api.read(api.topics().deliveries()))
                        .extracting(entry ->
                                entry.value().getCluster() + " " + entry.value().getOutcome())
                        .containsExactlyInAnyOrder("lab sent", "other sent"));
        assertThat(workers.dataDir().resolve("mail").toFile().list()).hasSize(2);
    }

    @Test
    void workersCloseAStaleRunWithoutTheApiRole() {
        awaitRuns("1", "other|other-normal|COMPLETED");
    }

    private static TestWeir instance(String role) {
        return site.weir()
                .set("roles", role)
                .set("kafka.partitions", 1)
                .set("stats.window", "200ms")
                .set("accounting.clusters", "other")
                .set("accounting.poll-interval", "1s");
    }

    private static Call in(String cluster, Call call) {
        var env = new HashMap<>(call.env());
        env.put("SLURM_CLUSTER_NAME", cluster);
        return new Call(call.time(), call.arguments(), env);
    }

    private static void awaitRuns(String jobId, String... expected) {
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(api.cli("jobs", "-anPX", "-j", jobId, "-o", "Cluster,JobName,State")
                                .stdout()
                                .lines())
                        .containsExactlyInAnyOrder(expected));
    }
}
