package weir.connectors.notify.mail;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jsoup.Jsoup;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.connectors.slurm.spool.Call;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Captures;

/**
 * From Slurm's hook calls through the spool, the ledger and the dispatcher to a real SMTP server. Accounting's rows are
 * put in the log beforehand, and no lookup is ever answered.
 */
class JobMailIT {
    private static final long NOW = Instant.now().getEpochSecond();
    private static final String FIELD_ROWS = """
            JobID|JobIDRaw|JobName|User|State|ExitCode|Submit|Start|End|TimelimitRaw|NodeList|AllocTRES|NTasks|TotalCPU|MaxRSS|TRESUsageInTot
            7000_[1-5]|7000|sweep|ada|CANCELLED by 1001|0:0|T-9|None|T-0|10|None assigned|||00:00:00||
            7001|7001|early|ada|CANCELLED by 1001|0:0|T-9|None|T-0|Partition_Limit|None assigned|||00:00:00||
            7003+0|7003|both|ada|COMPLETED|0:0|T-110|T-100|T-0|10|c1|cpu=3,mem=1536M,node=1||02:30.000||
            7003+0.batch|7003.batch|batch||COMPLETED|0:0|T-100|T-100|T-0||c1|cpu=3,mem=1536M,node=1|1|02:30.000|768M|mem=768M
            7003+1|7004|both|ada|COMPLETED|0:0|T-110|T-100|T-0|10|c2|cpu=1,mem=25G,node=1||00:25.000||
            7003+1.0|7004.0|hostname||COMPLETED|0:0|T-100|T-100|T-0||c2|cpu=1,mem=25G,node=1|1|00:25.000|5G|mem=5G
            7005|7005|nightly|ada|COMPLETED|0:0|T-900|T-840|T-800|10|c1|cpu=1,mem=1G,node=1||00:10.000||
            7005.batch|7005.batch|batch||COMPLETED|0:0|T-840|T-840|T-800||c1|cpu=1,mem=1G,node=1|1|00:10.000|1M|mem=1M
            7005|7005|nightly|ada|COMPLETED|0:0|T-799|T-80|T-0|10|c2|cpu=1,mem=1G,node=1||01:00.000||
            7005.batch|7005.batch|batch||COMPLETED|0:0|T-80|T-80|T-0||c2|cpu=1,mem=1G,node=1|1|01:00.000|1M|mem=1M
            7005|7005|nightly|ada|PENDING|0:0|T-0|Unknown|Unknown|10|None assigned|||00:00:00||
            7006|7006|mpi|ada|COMPLETED|0:0|T-60|T-53|T-0|10|c1|cpu=8,mem=16000M,node=1||06:57.815||
            7006.batch|7006.batch|batch||COMPLETED|0:0|T-53|T-53|T-0||c1|cpu=8,mem=16000M,node=1|1|00:00.815|20264K|mem=20264K
            7006.extern|7006.extern|extern||COMPLETED|0:0|T-53|T-53|T-0||c1|cpu=8,mem=16000M,node=1|1|00:00:00|1052K|mem=1052K
            7006.0|7006.0|solve||COMPLETED|0:0|T-53|T-53|T-0||c1|cpu=8,mem=16000M,node=1|8|06:57.000|1947276K|mem=15578208K
            """;

    private static SmtpServer smtp;
    private static TestWeir weir;
    private static RecordedCluster slurm;
    private static final List<Call> recordedCalls = new ArrayList<>();

    @BeforeAll
    static void play() throws IOException {
        smtp = SmtpServer.start();
        weir = TestWeir.create()
                .set(smtp.settings())
                .set("mail.rate", "1000/s")
                .set("mail.time-zone", "UTC")
                .set("mail.deadline", "3s")
                .set("stats.window", "500ms")
                .set("http.public-url", "https://weir.example.org")
                .set("accounting.source", "sacct")
                .set("accounting.sacct", "/bin/false")
                .set("accounting.poll", false)
                .start();
        slurm = new RecordedCluster(weir);
        for (String hook : List.of("PrologSlurmctld", "EpilogSlurmctld", "jobcomp")) {
            slurm.spool("slurm-22.05/hooks/" + hook + ".jsonl");
        }
        slurm.spool("slurm-25.11/mixed/epilog.jsonl");
        slurm.account("lab", Captures.text("slurm-22.05/cli/sacct-all.psv"));
        slurm.account("demo", Captures.text("slurm-25.11/mixed/sacct.psv"));
        slurm.account(
                "field",
                Pattern.compile("T-(\\d+)")
                        .matcher(FIELD_ROWS)
                        .replaceAll(ago -> Long.toString(NOW - Long.parseLong(ago.group(1)))));
        slurm.awaitKnown();

        recordedCalls.addAll(slurm.spool("slurm-22.05/hooks/MailProg.jsonl"));
        recordedCalls.addAll(slurm.spool("slurm-25.11/mixed/mailprog.jsonl"));
        ended(
                7000,
                "Array Summary Job_id=7000_* (7000) Name=sweep",
                "sweep",
                "ada@example.org",
                "JOB_STATE=CANCELLED",
                "JOB_NODELIST=(null)");
        ended(
                7001,
                "Job_id=7001 Name=early",
                "early",
                "ada@example.org",
                "JOB_STATE=CANCELLED",
                "JOB_NODELIST=(null)",
                "JOB_RUN_TIME=00:00:00");
        ended(
                7003,
                "Job_id=7003 Name=both",
                "both",
                "ada@example.org",
                "HET_JOB_ID=7003",
                "HET_JOB_OFFSET=0",
                "JOB_RUN_TIME=00:01:40");
        ended(
                7005,
                "Job_id=7005 Name=nightly",
                "nightly",
                "ada@example.org",
                "JOB_RUN_TIME=00:00:40",
                "JOB_END_TIME=" + (NOW - 800));
        ended(7005, "Job_id=7005 Name=nightly", "nightly", "ada@example.org", "JOB_RUN_TIME=00:01:20");
        ended(7006, "Job_id=7006 Name=mpi", "mpi", "ada@example.org,bo@example.net", "JOB_RUN_TIME=00:00:53");
        ended(
                7007,
                "Job_id=7007 Name=unheard",
                "unheard",
                "ada@example.org",
                "JOB_RUN_TIME=00:10:00",
                "JOB_NODELIST=c9");
        ended(7008, "Job_id=7008 Name=typo", "typo", "ada at example.org");
        smtp.awaitMails(recordedCalls.size() + 7);
    }

    @AfterAll
    static void stop() {
        weir.close();
        smtp.close();
    }

    @Test
    void everyRecordedCallBecomesItsOwnMail() {
        List<ReceivedMail> mails = smtp.mails(from("field").negate());

        assertThat(mails)
                .extracting(ReceivedMail::messageId)
                .doesNotHaveDuplicates()
                .hasSameSizeAs(recordedCalls)
                .hasSize(94);
        assertThat(mails.stream().map(ReceivedMail::subject)).containsExactlyInAnyOrderElementsOf(expectedSubjects());
        assertThat(mails.stream().map(mail -> mail.header("X-Slurm-Cluster") + mail.to()))
                .containsExactlyInAnyOrderElementsOf(recordedCalls.stream()
                        .map(call -> call.env().get("SLURM_CLUSTER_NAME")
                                + call.arguments().subList(2, 3))
                        .toList());
        assertThat(mails).allSatisfy(mail -> {
            String title = mail.subject().replaceFirst("^\\[\\w+] (.*?): .*", "$1");
            assertThat(mail.recipients()).isEqualTo(mail.to());
            assertThat(mail.text()).startsWith(title + "\n");
            assertThat(Jsoup.parse(mail.html()).select("h1").text()).isEqualTo(title);
            assertThat(mail.header("Bcc")).isEmpty();
        });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            lab  | 5    | REQUEUED   | Run time: +00:00:10
            lab  | 5    | ENDED      | Attempt: +2\\n(.*\\n)*  Run time: +00:00:15
            lab  | 6    | ENDED      | Suspended: +00:00:04
            lab  | 8    | FAILED     | --array=2\\n
            lab  | 9    | ENDED      | Component 9\\+0\\n(.*\\n)*Component 9\\+1
            lab  | 12   | ENDED      | GPU +\\[ +] unknown +2 GPUs
            demo | 1    | TIME_LIMIT | Time limit: +00:01:00
            demo | 2    | ENDED      | Output: +/home/alice/slurm-2.out
            demo | 7    | REQUEUED   | Run time: +00:00:03
            demo | 9    | ENDED      | An administrator
            demo | 10   | FAILED     | COMPLETED +5 +0-2,4-5\\n  FAILED +1 +3\\n
            demo | 11_5 | ENDED      | Output: +/home/\\w+/slurm-11_5.out
            demo | 35   | ENDED      | It ran for 7 s. What follows covers the 4 s since it was resized
            demo | 12   | ENDED      | None of its 50 tasks started
            """)
    void recordedMailDescribesTheRunThatCausedIt(String cluster, String job, String type, String pattern) {
        assertThat(smtp.mails(from(cluster)
                        .and(mail -> mail.jobId().equals(job) && mail.type().equals(type))))
                .singleElement()
                .satisfies(
                        mail -> assertThat(mail.text()).containsPattern(pattern).doesNotContain("did not answer"));
    }

    @Test
    void mailsAboutOneJobThreadTogether() {
        assertThat(smtp.mails(from("lab").and(mail -> mail.jobId().equals("5"))))
                .hasSize(4)
                .extracting(mail -> mail.header("References"))
                .containsOnly(only("lab", "5", "REQUEUED").header("In-Reply-To"))
                .doesNotContain(only("demo", "5", "ENDED").header("References"));
    }

    @Test
    void arrayCancelledBeforeAnyTaskStartedHasOneMailAndNoFigures() {
        ReceivedMail mail = only("field", "7000", "ENDED");

        assertThat(mail.subject()).isEqualTo("[field] Array 7000 was cancelled before it ran: sweep");
        assertThat(mail.text()).contains("None of its 5 tasks started.").doesNotContain("%", "did not answer");
    }

    @Test
    void jobCancelledWhilePendingShowsThePartitionsLimitAndNoPercentage() {
        assertThat(only("field", "7001", "ENDED").text())
                .contains("was cancelled before it ran", "It never ran.", "Time limit:  the partition's limit")
                .doesNotContain("%", "Started");
    }

    @Test
    void heterogeneousJobHasOneMailWithEachComponentOnce() {
        assertThat(only("field", "7003", "ENDED").text())
                .containsSubsequence(
                        "Component 7003+0",
                        "3 CPUs",
                        "50.00%",
                        "768.00 MiB of 1.50 GiB",
                        "Component 7003+1",
                        "1 CPU,",
                        "25.00%",
                        "5.00 GiB of 25.00 GiB")
                .containsOnlyOnce("Component 7003+1");
    }

    @Test
    void severalRecipientsGetOneCopyEach() {
        ReceivedMail mail = only("field", "7006", "ENDED");

        assertThat(mail.to())
                .containsExactly("ada@example.org", "bo@example.net")
                .isEqualTo(mail.recipients());
    }

    @Test
    void eachRunOfARecurringJobHasItsOwnMailThoughItIsPendingAgain() {
        assertThat(smtp.mails(from("field").and(mail -> mail.jobId().equals("7005"))))
                .extracting(ReceivedMail::text)
                .satisfiesExactlyInAnyOrder(
                        first -> assertThat(first).contains("completed", "It ran for 40 s.", "25.00%", "c1"),
                        second -> assertThat(second).contains("completed", "It ran for 1 min 20 s.", "75.00%", "c2"));
    }

    @Test
    void memoryOfAStepCountsAllItsTasks() {
        assertThat(only("field", "7006", "ENDED").text())
                .containsPattern("CPU .* 98.5\\d%")
                .containsPattern("Memory .* 95.08% +14.86 GiB of 15.63 GiB");
    }

    @Test
    void whenAccountingNeverAnswersTheMailGoesAtTheDeadlineAndSaysSo() {
        assertThat(only("field", "7007", "ENDED").text())
                .contains("Job 7007 completed", "It ran for 10 min.", "did not have Slurm's full accounting", "c9")
                .doesNotContain("%");
        assertThat(weir.cli("why", "7007").ok()).containsSubsequence("MailProg: END", "written without accounting");
    }

    @Test
    void callMadeWhileTheMailServerIsDownIsMailedAfterwards() {
        smtp.stop();
        try {
            ended(
                    7006,
                    "Job_id=7006 Name=mpi",
                    "mpi",
                    "cy@example.org",
                    "JOB_RUN_TIME=00:00:53",
                    "JOB_MAIL_TYPE=Failed");
            awaitWhy("7006", "FAIL mail: queued for cy@example.org.");
            awaitWhy("7006", "All mail is held up: cannot reach 127.0.0.1");
        } finally {
            smtp.restart();
        }

        assertThat(smtp.awaitMails(1, mail -> mail.recipients().contains("cy@example.org")))
                .hasSize(1);
        awaitWhy("7006", "FAIL mail: sent to cy@example.org");
    }

    @Test
    void whyTellsEachStepInOrder() {
        awaitWhy("4 -M lab", "asked accounting");
        awaitWhy("7_2", "FAIL mail: sent to alice@example.org");

        assertThat(weir.cli("why", "7_2").ok())
                .startsWith("Job 7_2 on lab\n  7_2 FAILED, \"array\" of alice")
                .contains("prolog hook", "epilog hook: exit 1:0")
                .containsSubsequence(
                        "accounting: FAILED",
                        "MailProg: FAIL, for alice@example.org",
                        "Job 7_2 failed with exit code 1",
                        "FAIL mail to alice@example.org: sent, 250");
        assertThat(weir.cli("why", "8", "-M", "lab", "--json").json().get("mail"))
                .hasSize(2);
    }

    @Test
    void whySaysWhyNoMailCame() {
        assertThat(weir.cli("why", "33").ok()).contains("Slurm has asked for no mail about this job.", "--mail-type");
        awaitWhy("7008", "not sent, because \"ada at example.org\" is neither a mail address nor a user name.");
        assertThat(weir.cli("why", "999").stderr()).contains("heard nothing of a job 999");
        assertThat(weir.cli("why", "5").stderr()).contains("demo, lab; choose with -M");
        assertThat(weir.cli("why", "five").exitCode()).isEqualTo(2);
    }

    @Test
    void previewIsTheMailThatWasSent() {
        ReceivedMail sent = only("demo", "3", "FAILED");

        assertThat(weir.cli("mail", "preview", "3", "-M", "demo").ok().lines().toList())
                .startsWith("Subject: " + sent.subject())
                .containsSubsequence(sent.text()
                        .lines()
                        .filter(line -> !line.startsWith("  Output:"))
                        .toList());
        assertThat(weir.cli("mail", "preview", "8", "-M", "lab", "--html").ok())
                .contains("<h1", "Array 8 ended, 1 of 3 tasks failed");
        assertThat(weir.cli("mail", "preview", "7005", "--type", "began").ok()).contains("Job 7005 began", "c2");
        byte[] eml = weir.cli("mail", "preview", "7_2", "--eml").ok().getBytes(UTF_8);
        assertThat(new ReceivedMail("", List.of(), eml, Instant.EPOCH).subject())
                .isEqualTo("[lab] Job 7_2 failed with exit code 1: array");
        assertThat(weir.cli("mail", "preview", "7006", "--type", "begin").stderr())
                .contains("began");
    }

    @Test
    void templatesAreCopiedOutAndNeverOverwritten(@TempDir Path directory) throws IOException {
        assertThat(weir.cli("mail", "templates", directory.toString()).ok()).contains("job.html");

        assertThat(Templates.read(directory))
                .containsOnlyKeys(Templates.STOCK)
                .containsEntry("job.txt", Templates.stock("job.txt"));
        assertThat(weir.cli("mail", "templates", directory.toString()).ok()).isEmpty();
    }

    private static List<String> expectedSubjects() {
        try (var in = JobMailIT.class.getResourceAsStream("recorded-subjects.txt")) {
            return new String(in.readAllBytes(), UTF_8).lines().toList();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    /** @param variables without SLURM_, in place of the usual ones */
    private static void ended(long jobId, String subject, String name, String recipients, String... variables) {
        var env = new HashMap<>(Map.of(
                "SLURM_CLUSTER_NAME", "field",
                "SLURM_JOB_ID", Long.toString(jobId),
                "SLURM_JOB_NAME", name,
                "SLURM_JOB_USER", "ada",
                "SLURM_JOB_STATE", "COMPLETED",
                "SLURM_JOB_END_TIME", Long.toString(NOW),
                "SLURM_JOB_MAIL_TYPE", "Ended"));
        for (String variable : variables) {
            String[] parts = variable.split("=", 2);
            env.put("SLURM_" + parts[0], parts[1]);
        }
        slurm.mailProg(
                "Slurm " + subject + " " + env.get("SLURM_JOB_MAIL_TYPE") + ", " + env.get("SLURM_JOB_STATE"),
                recipients,
                env);
    }

    private static void awaitWhy(String job, String words) {
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(
                                weir.cli(("why " + job).split(" ", -1)).stdout())
                        .contains(words));
    }

    private static Predicate<ReceivedMail> from(String cluster) {
        return mail -> mail.header("X-Slurm-Cluster").equals(cluster);
    }

    private static ReceivedMail only(String cluster, String job, String type) {
        List<ReceivedMail> mails = smtp.mails(from(cluster)
                .and(mail -> mail.jobId().equals(job) && mail.type().equals(type)));
        assertThat(mails).hasSize(1);
        return mails.get(0);
    }
}
