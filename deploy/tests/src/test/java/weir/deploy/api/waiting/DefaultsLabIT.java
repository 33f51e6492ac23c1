package weir.deploy.api.waiting;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.slurm.scheduler.ClusterConfig;
import weir.connectors.slurm.scheduler.SchedulerPoll;
import weir.connectors.slurm.scheduler.SlurmCommands;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;

/** Waiting jobs on a real Slurm, with the hooks, sacct and the scheduler poll all at their default settings. */
@Tag("release")
class DefaultsLabIT {
    private static final int WAITERS = 1000;
    private static final int DEPENDENTS = 50;
    private static final int TYPOS = 40;

    @TempDir
    static Path bin;

    private static TestWeir weir;
    private static SmtpServer smtp;
    private static Lab lab;

    @BeforeAll
    static void start() throws IOException {
        weir = TestWeir.create();
        smtp = SmtpServer.start();
        lab = Lab.create().hooks(weir.spoolDir()).conf("PrivateData=jobs").start();
        for (String name : List.of("squeue", "sinfo", "scontrol", "sdiag", "sacct")) {
            script(bin, name, "echo " + name + " >>" + bin.resolve("calls") + "\nexec " + lab.program(name));
        }
        weir.set(smtp.settings())
                .set("slurm.bin-dir", bin)
                .set("scheduler.source", "cli")
                .set("accounting.source", "sacct")
                .start();
        await().atMost(TestWeir.PATIENCE)
                .until(() -> weir.latest(weir.topics().clusterFacts())
                        .keySet()
                        .containsAll(List.of("/queue-answer/lab", "/poll-sacct")));
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable resource : new AutoCloseable[] {weir, smtp, lab}) {
            if (resource != null) {
                resource.close();
            }
        }
    }

    @Test
    void aThousandWaitersForJobsThatOnlySlurmKnowsAllWaitAndCostFewCalls() throws Exception {
        long held = lab.sbatch("alice", "--hold", "--wrap", "true");
        long array = lab.sbatch("bob", "--array=7-20%2", "--begin=now+1hour", "-J", "a|b\nc", "-c3", "--wrap", "true");
        var ids = new ArrayList<>(List.of(held + "", array + "", array + "_9"));
        ids.addAll(lab.runAs(
                        "alice",
                        "sh",
                        "-c",
                        "for i in $(seq $0); do sbatch --parsable -o /dev/null -d afterok:$1 --wrap true; done",
                        DEPENDENTS + "",
                        held + "")
                .lines()
                .toList());
        lab.sql(
                "SET sql_mode = ''; INSERT INTO lab_job_table (het_job_offset, id_array_task, job_db_inx, id_job, id_assoc, id_wckey, id_user, id_group, id_resv, cpus_req, job_name, `partition`, priority, nodes_alloc, nodelist, state, time_submit, time_eligible, time_start, time_end)"
                        + " SELECT 4294967294, 4294967294, 90000, 90000, max(id_assoc), 0, 0, 0, 0, 1, 'old', 'cpu', 1, 1, 'c1', 3, 1700000000, 1700000000, 1700000001, 1700000009 FROM lab_assoc_table");
        Files.writeString(bin.resolve("calls"), "");
        long listingsBefore = listings();
        long began = System.nanoTime();
        var known = new ArrayList<Socket>();
        var mistyped = new ArrayList<Socket>();
        try {
            for (int waiter = 0; waiter < WAITERS; waiter++) {
                known.add(waitFor(ids.get(waiter % ids.size())));
                mistyped.addAll(waiter < TYPOS ? List.of(waitFor("" + (70_000 + waiter))) : List.of());
            }
            assertThat(weir.cli("wait", "90000").ok())
                    .as("a job that only accounting remembers")
                    .isEqualTo("90000 COMPLETED\n");
            for (Socket socket : mistyped) {
                assertThat(answer(socket)).contains("\"exit_code\":2");
            }
            assertThat(weir.cli("wait", ids.get(3), "--grace", "0", "--timeout", "1s")
                            .exitCode())
                    .isEqualTo(124);

            await().atMost(TestWeir.PATIENCE)
                    .untilAsserted(() -> assertThat(weir.metric("weir_waiters")).isEqualTo(WAITERS));
            long seconds = Duration.ofNanos(System.nanoTime() - began).toSeconds();
            long regular = seconds / 60 + 1;
            System.out.printf(
                    "%d waiters in %d s: %d squeue, %d listings by slurmctld, %d sacct%n",
                    WAITERS + TYPOS, seconds, calls("squeue"), listings() - listingsBefore, calls("sacct"));

            assertThat(List.of(calls("squeue"), listings() - listingsBefore))
                    .allSatisfy(count -> assertThat(count).isBetween(1L, regular + seconds / 5 + 1));
            assertThat(calls("sacct")).isLessThanOrEqualTo(regular + seconds / 2);
            assertThat(weir.cli("jobs", "-j", array + "," + ids.get(3), "--json")
                            .json()
                            .get("jobs"))
                    .extracting(job -> Stream.of(
                                    "display_id", "state", "reason", "user_name", "account", "partition", "req_cpus")
                            .map(field -> job.get(field).asText())
                            .collect(joining(" ")))
                    .containsExactlyInAnyOrder(
                            array + "_[7-20%2] PENDING BeginTime bob chemistry cpu 3",
                            ids.get(3) + " PENDING Dependency alice physics cpu 1");
            assertThat(weir.cli("jobs", "-j", array + "", "--json")
                            .json()
                            .at("/jobs/0/job_name")
                            .asText())
                    .isEqualTo("a|b\nc");

            lab.run("scancel", "--state=PENDING", "--user=bob");
            lab.run("scancel", "--name=wrap", "--user=alice");
            for (Socket socket : known) {
                assertThat(answer(socket)).contains("\"exit_code\":1,");
            }
        } finally {
            for (Socket socket : Iterables.concat(known, mistyped)) {
                socket.close();
            }
        }
    }

    @Test
    void requeuedTaskKeepsItsOwnRunAndCancelledOnesAreCounted() throws IOException {
        Path gate = lab.dir().resolve("gate");
        String script = "until test -e " + gate + "; do sleep 0.2; done";
        long array = lab.sbatch(
                "alice",
                "--array=1-6%1",
                "-J",
                "sweep",
                "--mail-type=END",
                "--mail-user=sweep@example.org",
                "--wrap",
                script);
        long single = lab.sbatch(
                "bob", "-J", "again", "--mail-type=REQUEUE", "--mail-user=again@example.org", "--wrap", script);
        weir.cli("wait", array + "_1", single + "", "--until", "started").ok();
        pollNow();
        lab.run("scontrol", "requeuehold", array + "_1," + single);

        ReceivedMail requeue =
                smtp.awaitMails(1, mail -> mail.type().equals("REQUEUED")).get(0);

        assertThat(requeue.subject()).endsWith("was requeued and is held: again");
        assertThat(requeue.text().replace('\n', ' ')).contains("scontrol release " + single);
        await().atMost(TestWeir.PATIENCE).pollInterval(Duration.ofSeconds(1)).untilAsserted(() -> {
            pollNow();
            assertThat(weir.cli("jobs", "-nPX", "-j", array + "", "-o", "JobID,State,Reason")
                            .ok()
                            .lines())
                    .anyMatch(line -> line.matches(array + "_1\\|PENDING\\|.*[Hh]eld.*"))
                    .anyMatch(line -> line.equals(array + "_[3-6%1]|PENDING|JobArrayTaskLimit"));
        });

        lab.run("scancel", array + "_[3-4]", single + "");
        lab.run("scontrol", "update", "JobId=" + array + "_1", "StartTime=now");
        lab.run("scontrol", "release", array + "_1");
        Files.createFile(gate);

        TestWeir.Result result = weir.cli("wait", array + "");
        assertThat(result.exitCode()).isOne();
        assertThat(result.stdout()).contains(array + "_1 COMPLETED", array + "_6 COMPLETED");
        ReceivedMail summary =
                smtp.awaitMails(1, mail -> mail.type().equals("ENDED")).get(0);

        assertThat(summary.subject()).endsWith("ended, 2 of 6 tasks cancelled: sweep");
        assertThat(summary.text()).containsPattern("CANCELLED +2 +3-4").doesNotContain("no record", "did not answer");
    }

    @Test
    void onlyAnOperatorIsTakenToSeeEveryJob(@TempDir Path asAlice) throws Exception {
        script(
                asAlice,
                "scontrol",
                "exec setpriv --reuid alice --regid alice --init-groups " + lab.program("scontrol"));
        var poll = new SchedulerPoll(new SlurmCommands(Optional.of(asAlice), TestWeir.PATIENCE), Duration.ofMinutes(1));
        ClusterConfig cluster = poll.config(Instant.now());
        lab.run("sacctmgr", "-i", "add", "coordinator", "account=chemistry", "names=alice");
        assertThat(poll.showsEveryJob(cluster, "alice")).isFalse();

        lab.run("sacctmgr", "-i", "modify", "user", "alice", "set", "adminlevel=operator");
        await().atMost(TestWeir.PATIENCE).until(() -> poll.showsEveryJob(cluster, "alice"));
    }

    /** A waiter for an unknown id brings the poll forward. */
    private static void pollNow() {
        assertThat(weir.cli("wait", "80000", "--grace", "0").exitCode()).isEqualTo(2);
    }

    private static void script(Path directory, String name, String command) {
        Shell.script(directory.resolve(name), command + " \"$@\"");
    }

    private static long calls(String program) throws IOException {
        return Files.readAllLines(bin.resolve("calls")).stream()
                .filter(program::equals)
                .count();
    }

    /** How often slurmctld itself says that it listed jobs. */
    private static long listings() {
        return Pattern.compile("REQUEST_JOB_INFO\\w* .*?count:(\\d+)")
                .matcher(lab.run("sdiag"))
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .sum();
    }

    private static Socket waitFor(String job) throws IOException {
        var socket = new Socket("127.0.0.1", URI.create(weir.url()).getPort());
        socket.setSoTimeout((int) TestWeir.PATIENCE.toMillis());
        socket.getOutputStream().write(("GET /api/v1/wait/events?jobs=" + job + " HTTP/1.0\r\n\r\n").getBytes(UTF_8));
        return socket;
    }

    private static String answer(Socket socket) throws IOException {
        return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
}
