package weir.connectors.slurm.accounting.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.SlurmTime;
import weir.schemas.slurm.Tres;

/** One Weir beside a real Slurm. The tests run in order, since the last changes its source. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class AccountingLabIT {
    private static final int TASKS = 300;

    private static Lab lab;
    private static LabLoad load;
    private static SmtpServer smtp;
    private static TestWeir weir;

    @BeforeAll
    static void start() throws IOException {
        smtp = SmtpServer.start();
        weir = TestWeir.create();
        lab = Lab.create().conf("MessageTimeout=100").hooks(weir.spoolDir()).start();
        load = new LabLoad(lab);
        lab.run("mkdir", "-m777", lab.dir().resolve("started").toString());

        weir.set(smtp.settings())
                .set(load.sqlSettings())
                .set("mail.rate", "1000/s")
                .start();
    }

    @AfterAll
    static void stop() {
        try (var first = lab;
                var second = smtp;
                var third = weir) {
            weir.stop();
        }
    }

    @Test
    @Order(1)
    void aBurstBySqlAsksSlurmdbdNothing() {
        long array = runArray("sql@example.org");
        long dbdConnections = load.dbdConnections();
        long statements = load.statements();

        var mails = cancelAndAwaitMails(array);

        statements = load.statements() - statements;
        System.out.printf("A burst by SQL: %d statements on %d connections%n", statements, load.connections());
        assertThat(load.dbdConnections() - dbdConnections)
                .as("only the count's own connection")
                .isEqualTo(1);
        assertThat(load.connections()).isBetween(1L, 2L);
        assertThat(statements).isBetween(1L, 200L);
        assertFiguresAreSaccts(array, mails);
    }

    @Test
    @Order(2)
    void jobsThatEndWhileMariaDbIsDownGetTheirFiguresAfterwards() {
        var gate = lab.dir().resolve("outage-over");
        long job = lab.sbatch(
                "bob",
                "--mail-type=END",
                "--mail-user=bob@example.org",
                "--wrap",
                "until [ -e " + gate + " ]; do sleep 1; done; sleep 1");
        lab.awaitAccounted(job, "RUNNING");

        lab.stopDaemon("mariadb");
        lab.run("touch", gate.toString());
        patiently()
                .until(() ->
                        weir.adminGet("/metrics").body().matches("(?s).*\nweir_accounting_lookups_waiting [1-9].*"));
        patiently().untilAsserted(() -> assertThat(weir.cli("status").stdout()).contains("sql, failing since"));
        assertThat(smtp.mails(about(job))).isEmpty();
        lab.startDaemon("mariadb");

        assertFiguresAreSaccts(job, smtp.awaitMails(1, about(job)));
    }

    @Test
    @Order(3)
    void aBurstBySacctRunsOneProcessAtATime() throws IOException {
        weir.stop();
        weir.set(load.sacctSettings()).start();
        long array = runArray("sacct@example.org");
        int before = load.sacctCalls().size();

        var mails = cancelAndAwaitMails(array);

        var calls = load.sacctCalls();
        System.out.printf("A burst by sacct: %d calls, and %d before it%n", calls.size() - before, before);
        assertThat(calls).containsOnly("alone");
        assertThat(calls.size() - before).isBetween(1, 15);
        assertFiguresAreSaccts(array, mails);
    }

    /** Each burst has its own recipient, since mail beyond the limit for one is gathered into a digest. */
    private static long runArray(String recipient) {
        long array = lab.sbatch(
                "alice",
                "--array=1-" + TASKS,
                "--mail-type=END,FAIL,ARRAY_TASKS",
                "--mail-user=" + recipient,
                "--acctg-freq=task=5",
                "-t30",
                "--wrap",
                "echo >>" + lab.dir().resolve("started/$SLURM_ARRAY_JOB_ID") + "; exec sleep 1800");
        patiently()
                .until(() -> lab.attempt(
                                        "root",
                                        "cat",
                                        lab.dir().resolve("started/" + array).toString())
                                .out()
                                .length()
                        == TASKS);
        return array;
    }

    private static List<ReceivedMail> cancelAndAwaitMails(long array) {
        patiently()
                .until(() ->
                        lab.attempt("alice", "scancel", String.valueOf(array)).exitCode() == 0);
        try {
            await().atMost(TestWeir.PATIENCE.multipliedBy(2))
                    .until(() -> smtp.mails(about(array)).size() >= TASKS);
        } catch (ConditionTimeoutException e) {
            throw new AssertionError(
                    smtp.mails(about(array)).size() + " mails came\n"
                            + weir.cli("status").stdout() + lab.run("sinfo"),
                    e);
        }
        var mails = smtp.mails(about(array));
        assertThat(mails)
                .extracting(ReceivedMail::jobId)
                .containsExactlyInAnyOrderElementsOf(IntStream.rangeClosed(1, TASKS)
                        .mapToObj(task -> array + "_" + task)
                        .toList());
        assertThat(mails).extracting(mail -> mail.header("X-Slurm-Job-State")).containsOnly("CANCELLED");
        return mails;
    }

    private static void assertFiguresAreSaccts(long job, List<ReceivedMail> mails) {
        Map<String, Usage> usages =
                Usage.of(lab, String.valueOf(job)).stream().collect(Collectors.toMap(Usage::id, usage -> usage));

        for (var mail : mails) {
            var usage = usages.get(mail.jobId());
            assertThat(mail.text())
                    .as(usage.toString())
                    .contains(
                            percent(usage.cpuPercent()),
                            " of " + SlurmTime.formatDuration(usage.elapsed() * usage.cpus()) + " core time");
            if (usage.memory() > 0) {
                assertThat(mail.text())
                        .as(usage.toString())
                        .contains(Size.readable(usage.memory()) + " of " + Size.readable(usage.requestedMemory()));
            }
        }
        assertThat(smtp.mails(about(job))).hasSameSizeAs(usages.values());
    }

    private static String percent(double value) {
        return String.format(Locale.ROOT, " %.2f%%", Math.rint(100 * value) / 100);
    }

    private static Predicate<ReceivedMail> about(long job) {
        return mail -> mail.jobId().equals(String.valueOf(job)) || mail.jobId().startsWith(job + "_");
    }

    private static List<String> lines(String text) {
        return text.lines().toList();
    }

    private static ConditionFactory patiently() {
        return await().atMost(TestWeir.PATIENCE).pollInterval(Duration.ofMillis(500));
    }

    /** The latest run of a job by the formulas of seff 22.05, worked out from sacct alone. */
    private record Usage(String id, long elapsed, long cpus, long requestedMemory, long cpuMicros, long memory) {
        static List<Usage> of(Lab lab, String jobs) {
            var usages = new ArrayList<Usage>();
            String text = lab.run(
                    "sacct",
                    "-anP",
                    "--noconvert",
                    "-j",
                    jobs,
                    "-o",
                    "JobID,ElapsedRaw,AllocCPUS,ReqTRES,TotalCPU,MaxRSS,NTasks,NodeList");
            for (String line : lines(text)) {
                String[] field = line.split("\\|", -1);
                if (field[0].contains(".")) {
                    var job = usages.remove(usages.size() - 1);
                    long memory = field[5].isEmpty() ? 0 : Size.parse(field[5], 1) * Long.parseLong(field[6]);
                    usages.add(new Usage(
                            job.id,
                            job.elapsed,
                            job.cpus,
                            job.requestedMemory,
                            job.cpuMicros,
                            Math.max(job.memory, memory)));
                } else if (!field[7].equals("None assigned")) {
                    usages.add(new Usage(
                            field[0],
                            Long.parseLong(field[1]),
                            Long.parseLong(field[2]),
                            Tres.parse(field[3]).memoryBytes(),
                            SlurmTime.parseMicros(field[4]).orElseThrow(),
                            0));
                }
            }
            return usages;
        }

        double cpuPercent() {
            return elapsed == 0 ? 0 : 100.0 * Math.round(cpuMicros / 1e6) / (elapsed * cpus);
        }
    }
}
