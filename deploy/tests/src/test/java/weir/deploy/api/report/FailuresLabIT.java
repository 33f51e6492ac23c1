package weir.deploy.api.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.deploy.api.page.Browser;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;

/** Jobs fail in every way that a Slurm without cgroups can produce, and the report, the mail and the page say why. */
class FailuresLabIT {
    private static final String HOG = "perl -e '$x = q(a) x (80 << 20); sleep 600'";
    private static final Map<String, Long> jobs = new HashMap<>();

    @TempDir
    static Path profile;

    private static TestWeir weir;
    private static SmtpServer smtp;
    private static Lab lab;
    private static Browser browser;
    private static Path work;

    @BeforeAll
    static void start() {
        weir = TestWeir.create();
        smtp = SmtpServer.start();
        lab = Lab.create()
                .hooks(weir.spoolDir())
                .conf(
                        "JobAcctGatherParams=OverMemoryKill",
                        "PreemptType=preempt/partition_prio",
                        "PreemptMode=CANCEL",
                        "PartitionName=urgent Nodes=g1 PriorityTier=9",
                        "MessageTimeout=60")
                .start();
        work = lab.dir().resolve("work");
        lab.run("mkdir", "-m777", work.toString());
        submit();
        Stream.of("squeue", "sinfo", "scontrol", "sdiag").forEach(lab::program);
        weir.set(smtp.settings())
                .set(lab.sqlSettings())
                .set("kafka.partitions", 1)
                .set("scheduler.source", "cli")
                .set("scheduler.bin-dir", lab.program("squeue").getParent())
                .set("scheduler.interval", "10s")
                .set("stats.window", "2s")
                .set("mail.rate", "1000/s")
                .set("mail.deadline", "10m")
                .start();
        interfere();
        browser = new Browser(profile);
    }

    private static void submit() {
        sbatch("timeout", "srun sleep 600", "-t1");
        sbatch("node", "sleep 600", "-wc2", "--no-requeue");
        sbatch("preempted", "sleep 600", "-pgpu", "-wg1", "--gres=gpu:4");
        sbatch("cancelled", "sleep 600");
        sbatch("memory", HOG, "--mem=50", "--acctg-freq=task=1");
        sbatch("step-memory", "srun " + HOG, "--mem=50", "--acctg-freq=task=1");
        sbatch("code", "echo out; echo err >&2; exit 3", "--output=%x-%j.out", "--error=%x-%j.err");
        sbatch("unknown", "no-such-command");
        sbatch("forbidden", "/etc/passwd");
        sbatch("killed", "kill -9 $$");
        sbatch("abort", "sh -c 'kill -ABRT $$'; exit $?");
        sbatch("crash", "srun true; srun -J solver sh -c 'kill -SEGV $$'");
        sbatch("step", "srun -J convert sh -c 'exit 9'; true");
        sbatch("no-output", "true", "--output=/nonexistent/x.out");
        sbatch("array", "case $SLURM_ARRAY_TASK_ID in 2) exit 1 ;; 3) no-such-command ;; esac", "--array=1-4");
        sbatch("held", "true", "--hold");
        sbatch("never", "true", "--dependency=afterok:" + id("code"));
    }

    private static void interfere() {
        Stream.of("node", "preempted", "cancelled").forEach(name -> lab.awaitAccounted(jobs.get(name), "RUNNING"));
        lab.run("scontrol", "update", "NodeName=c2", "State=DOWN", "Reason=fan");
        lab.runAs("alice", "scancel", id("cancelled"));
        lab.sbatch("bob", "-purgent", "--gres=gpu:4", "--wrap", "true");
        // This saves most of a minute, and is refused if the job has timed out already.
        lab.attempt("root", "scontrol", "update", "JobId=" + id("timeout"), "EndTime=now+5");
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable resource : new AutoCloseable[] {browser, weir, smtp, lab}) {
            if (resource != null) {
                resource.close();
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            code        | failed with exit code 3                       | the program's own          | batch | c1
            unknown     | failed with exit code 127 (command not found) | could not find a command   | batch | c1
            forbidden   | failed with exit code 126 (not executable)    | could not execute it       | batch | c1
            killed      | failed on signal 9 (SIGKILL)                  | killed outright            | batch | c1
            abort       | failed with exit code 134 (SIGABRT)           | aborted itself             | batch | c1
            crash       | failed with exit code 139 (SIGSEGV)           | segmentation fault         | 1     | c1
            step        | completed, but step 0 failed with exit code 9 | exited with 0              | 0     | c1
            no-output   | could not open its output file                | The directory must exist   | batch | c1
            memory      | ran out of memory                             | It had 50.00 MiB           | batch | c1
            step-memory | ran out of memory                             | It had 50.00 MiB           | 0     | c1
            cancelled   | was cancelled                                 | Its owner cancelled it     | batch | c1
            preempted   | was preempted                                 | higher priority            | batch | g1
            node        | was stopped by a node failure                 | Its node c2 went down      | batch | c2
            timeout     | timed out                                     | at its time limit of 1 min | 0     | c1
            """)
    void reportMailAndPageBeginWithTheCause(String name, String title, String words, String step, String node) {
        await().atMost(TestWeir.PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofSeconds(1))
                .untilAsserted(() -> {
                    JsonNode cause =
                            weir.cli("report", id(name), "--json").json().path("cause");
                    assertThat(List.of(cause.path("title"), cause.path("step"), cause.path("nodes")))
                            .map(JsonNode::asText)
                            .containsExactly(title, step, node);
                });
        assertThat(oneLine(weir.cli("report", id(name)).ok()))
                .startsWith("Job " + id(name) + " on lab " + title)
                .contains(words, "Step " + step, "Node " + node);
        assertThat(oneLine(mail(name).text()))
                .startsWith("Job " + id(name) + " " + title)
                .contains(words);
        open(name);
        assertThat(oneLine(browser.find("#why").getText()))
                .startsWith("It " + title)
                .contains(words, "Step " + step, "Node " + node);
    }

    @Test
    void pathsAreThoseOfTheFilesThatSlurmWrote() throws IOException {
        Path output = work.resolve("code-" + id("code") + ".out");
        Path errors = work.resolve("code-" + id("code") + ".err");
        Path usual = work.resolve("slurm-" + id("unknown") + ".out");

        assertEverywhere("code", "Output " + output, "Errors " + errors);
        assertEverywhere("unknown", "Output " + usual, "Errors in the output file");
        assertEverywhere("no-output", "Output /nonexistent/x.out (not written)");
        assertThat(Files.readString(output) + Files.readString(errors)).isEqualTo("out\nerr\n");
        assertThat(Files.readString(usual)).contains("no-such-command");
    }

    @Test
    void memoryKillIsNoGreenBarAndComesWithARequest() {
        assertEverywhere("memory", "#SBATCH --mem=1G");

        assertThat(browser.find("#figures section:nth-child(2) .bar").getDomAttribute("class"))
                .isEqualTo("bar poor");
    }

    @Test
    void arraysReportIsItsMailsSummaryAndDetailsATaskThatFailed() {
        assertEverywhere(
                "array",
                "ended, 2 of 4 tasks failed",
                "1 task failed with exit code 1: task 2",
                "1 task failed with exit code 127 (command not found): task 3",
                "--array=2-3");

        assertThat(weir.cli("report", id("array")).ok()).contains("Job " + id("array") + "_2 on lab failed");
        assertThat(browser.find("h2.task").getText()).isEqualTo("Task " + id("array") + "_2");
        assertThat(browser.texts("#members tbody th"))
                .map(task -> task.split("_")[1])
                .containsExactly("2", "3", "1", "4");
    }

    @Test
    void queueExplainsSlurmsOwnReasons() {
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(
                                oneLine(weir.cli("queue", "-u", "alice").ok()))
                        .contains("2 jobs are waiting", "scontrol release " + id("held"), "scancel " + id("never"))
                        .doesNotContain("poll of squeue"));

        open("never");
        assertThat(browser.find("#why").getText()).contains("it will never start");
        browser.follow("When may it start?");
        assertThat(browser.texts("#waiting tbody th")).containsExactly(id("never"));
    }

    @Test
    void causeAndLongPathsFitEveryScreenAndTheKeyboard() throws IOException {
        mail("array");

        assertThat(browser.inspect("job-failed", url("array"))).isEmpty();
    }

    /** It leaves the job's page open. */
    private static void assertEverywhere(String name, String... words) {
        assertThat(oneLine(mail(name).text().replaceAll("(Output|Errors):", "$1")))
                .contains(words);
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() ->
                        assertThat(oneLine(weir.cli("report", id(name)).ok())).contains(words));
        open(name);
        assertThat(oneLine(browser.find("main").getText())).contains(words);
    }

    private static ReceivedMail mail(String name) {
        return smtp.awaitMails(1, mail -> mail.jobId().split("_")[0].equals(id(name)))
                .get(0);
    }

    private static void open(String name) {
        browser.open(url(name));
    }

    private static String url(String name) {
        return weir.url() + "/jobs/lab/" + id(name);
    }

    private static String oneLine(String text) {
        return text.replaceAll("\\s+", " ");
    }

    private static String id(String name) {
        return String.valueOf(jobs.get(name));
    }

    /** Not by the lab's own method, which throws the output away. */
    private static void sbatch(String name, String script, String... options) {
        var command = new ArrayList<>(List.of(
                "sbatch", "--parsable", "-J" + name, "-t10", "-wc1", "--mail-type=END,FAIL", "--chdir=" + work));
        command.addAll(List.of(options));
        command.addAll(List.of("--mail-user=alice@example.org", "--wrap", script));
        jobs.put(
                name,
                Long.valueOf(lab.runAs("alice", command.toArray(String[]::new)).strip()));
    }
}
