package weir.connectors.notify.alerts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.extension.TestWatcher;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.notify.mail.WebhookServer;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.slurm.scheduler.Scancel;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Alert;
import weir.schemas.avro.AlertKind;
import weir.schemas.avro.Run;
import weir.streams.views.alerts.AlertSettings;
import weir.streams.views.alerts.Alerts;
import weir.streams.views.alerts.EndedRun;
import weir.streams.views.alerts.MailCalendar;
import weir.streams.views.index.TimeRange;
import weir.streams.views.report.Reporter;

/**
 * The rules against waste on a real Slurm, Prometheus and SMTP server, with a made-up exporter. The tests run in order,
 * and the role workers passes from one instance to the next.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class WasteRulesIT {
    private static final int WINDOW = 6;
    private static final int GRACE = 4;
    private static final String LOADED_JOB = "9100";

    /** One in which it is about noon, so that no new day begins during the tests. */
    private static final ZoneId ZONE =
            ZoneId.of("Etc/GMT%+d".formatted(LocalTime.now(ZoneOffset.UTC).getHour() - 12));

    private static final LocalDate TODAY = LocalDate.now(ZONE);
    private static final List<TestWeir> workers = new ArrayList<>();

    private static Lab lab;
    private static GpuExporter exporter;
    private static TestPrometheus prometheus;
    private static SmtpServer smtp;
    private static WebhookServer webhook;
    private static TestWeir weir;

    // These stay idle from one test to the next, with warnings that did not arrive.
    private static String bounced;
    private static String requeued;

    private static boolean hasFailed;

    /** Once one has failed, each later one would only wait until its patience is at an end. */
    @RegisterExtension
    static final TestWatcher WATCHER = new TestWatcher() {
        @Override
        public void testFailed(ExtensionContext test, Throwable cause) {
            hasFailed = true;
        }
    };

    @BeforeEach
    void earlierTestsHavePassed() {
        assertThat(hasFailed).as("an earlier test has failed").isFalse();
    }

    @BeforeAll
    static void start() throws IOException {
        lab = Lab.create().start();
        List.of("squeue", "scancel", "scontrol").forEach(lab::program);
        exporter = new GpuExporter();
        prometheus = TestPrometheus.create()
                .configuration(exporter.scrapeConfiguration())
                .start();
        smtp = SmtpServer.start();
        webhook = new WebhookServer();
        weir = instance()
                .roles(ServiceRole.AGENT, ServiceRole.PROCESSOR, ServiceRole.API)
                .start();
    }

    @AfterAll
    static void stop() throws Exception {
        workers.forEach(TestWeir::close);
        for (AutoCloseable server : new AutoCloseable[] {weir, webhook, smtp, prometheus, exporter, lab}) {
            if (server != null) {
                server.close();
            }
        }
    }

    @Test
    @Order(1)
    void ofTwoWritersWhoKnewTheSameOnlyOneCounts() {
        // As shadow records they mean nothing to the instances that follow.
        try (var one = new TopicJournal(weir.log(), true, Clock.systemUTC(), alert -> {});
                var other = new TopicJournal(weir.log(), true, Clock.systemUTC(), alert -> {})) {
            assertThat(one.append(List.of(roundUntil(100)))).isTrue();
            assertThat(other.append(List.of(roundUntil(200), roundUntil(300)))).isFalse();
            assertThat(other.history().roundUntil()).isEqualTo(100);

            assertThat(other.append(List.of(roundUntil(400)))).isTrue();
            one.catchUp();
            assertThat(one.history().roundUntil()).isEqualTo(400);
        }
    }

    @Test
    @Order(2)
    void startWithoutRulesRecordsTheRoundThatPassedWhileWeirWasDown() {
        Clock clock = Clock.systemUTC();
        AlertSettings noRules = AlertSettings.read(Config.of(AlertSettings.ALL), ZONE);
        var sources = new AlertWorker.Sources(
                weir.service().index().orElseThrow(),
                Reporter.standard(),
                null,
                Duration.ZERO,
                new Scancel(weir.config().scheduler()));
        var worker = new AlertWorker(() -> noRules, sources, true, weir.log(), clock, new Monitoring(clock));
        MailCalendar calendar = noRules.calendar();
        long missed =
                calendar.period(calendar.latestBeforeToday(clock.instant())).end();
        var thread = Executors.newSingleThreadExecutor();

        try (var journal = new TopicJournal(weir.log(), true, clock, alert -> {})) {
            journal.catchUp();
            assertThat(journal.append(List.of(roundUntil(500)))).isTrue();
            var unused = thread.submit(() -> {
                worker.contend();
                return null;
            });

            eventually(() -> {
                journal.catchUp();
                assertThat(journal.history().roundUntil()).isEqualTo(missed);
            });
        } finally {
            thread.shutdownNow();
        }
    }

    @Test
    @Order(3)
    void trialNamesTheUsersWhoAreThenMailedAndLoadedHistoryCausesNoMail(@TempDir Path directory) throws Exception {
        long yesterday = TODAY.atStartOfDay(ZONE).toEpochSecond() - 3600;
        publish(EndedRun.of(24).gpus(0).ended(9001, "ada", yesterday));
        publish(EndedRun.of(23.9).gpus(0).ended(9002, "ben", yesterday));
        publish(EndedRun.of(30).gpus(0).ended(9003, "cem", yesterday).setJobName("interactive"));
        Path history = Files.writeString(directory.resolve("history.psv"), """
                Cluster|JobID|User|State|Submit|Start|End|NodeList|AllocTRES|AdminComment
                old|9099|dora|COMPLETED|%d|%1$d|%d|c1|cpu=1,gres/gpu=1,node=1|%s
                old|%s|dora|RUNNING|%d|%5$d|Unknown|g1|cpu=1,gres/gpu=1,node=1|
                """.formatted(
                        yesterday - 30 * 3600,
                        yesterday,
                        EndedRun.of(30).gpus(0).ended(9099, "dora", yesterday).getStatsSummary(),
                        LOADED_JOB,
                        Instant.now().getEpochSecond() - 60));
        exporter.show(LOADED_JOB, "g1", 0);
        weir.cli("ingest", history.toString()).ok();

        eventually(() -> assertThat(lastWeek("--json").json().path("mailed_users"))
                .extracting(JsonNode::asText)
                .containsExactly("ada", "dora"));
        TestWeir.Result table = lastWeek();
        assertThat(table.stdout()).contains("Weir would have\n  mailed 2 users about ended jobs\n");
        assertThat(table.stderr()).contains("rests on loaded history", "The next periodic mail is about");
        assertThat(lastWeek("--no-loaded", "--csv").ok().lines().skip(1))
                .containsExactly(yesterday + 3600
                        + ",mail,gpu-unused,ada,,,1,0,24,24,GPU-hours,\"1 job, 24 of 24 GPU-hours unused\"");
        assertThat(weir.get("/api/v1/waste/try").status()).isEqualTo(401);
        assertThat(weir.cli("waste", "try", "gpu-unusd").stderr()).contains("there is no rule \"gpu-unusd\"");
        assertThat(weir.cli("waste", "--json", "try").stderr()).contains("write the options after");
        worker("first").startProcess();

        assertThat(smtp.awaitMails(2))
                .extracting(ReceivedMail::type, ReceivedMail::to)
                .containsExactlyInAnyOrder(
                        tuple("WASTE_REPORT", List.of("ada@example.org")),
                        tuple("WASTE_SUMMARY", List.of("hpc@example.org")));
        assertThat(smtp.mails()).noneMatch(mail -> mail.text().contains("dora"));
        eventually(() -> assertThat(weir.cli("why", "9001").ok())
                .contains("rule gpu-unused named it in the periodic mail", "Periodic mail: sent to ada@example.org"));
    }

    @Test
    @Order(4)
    void idleJobIsWarnedAndThenCancelledAndNoOtherIs() throws Exception {
        // Root's first warning arrives, and no later one does.
        smtp.refuse(step -> step.stage() == SmtpServer.Stage.RECIPIENT
                        && (step.address().startsWith("bob@")
                                || (step.address().startsWith("root@")
                                        && !smtp.mails(about("requeued")).isEmpty()))
                ? "550 5.1.1 no such user"
                : null);
        // The last task has the array's own id, by which scancel would end both.
        String array = submit("alice", "g1", "sweep", "--array=1-2");
        String busy = array + "_1";
        String idle = array + "_2";
        String resumes = submit("alice", "g1", "resumes");
        String withoutData = submit("alice", "g1", "without-data");
        String exempt = submit("alice", "g2", "interactive");
        bounced = submit("bob", "g2", "bounced");
        requeued = submit("root", "g2", "requeued", "--requeue");
        // This happens before Weir hears that the mail is accepted, and so before the grace.
        smtp.onMail(mail -> {
            if (about("resumes").test(mail)) {
                exporter.show(resumes, "g1", 70);
            } else if (about("requeued").test(mail)) {
                lab.run("scontrol", "requeue", requeued);
            }
        });
        exporter.show(busy, "g1", 90);
        Stream.of(idle, resumes).forEach(job -> exporter.show(job, "g1", 0));
        Stream.of(exempt, bounced, requeued).forEach(job -> exporter.show(job, "g2", 0));

        smtp.awaitMails(1, mail -> mail.type().equals("IDLE_CANCELLED"));
        eventually(() -> assertThat(alertKinds(requeued)).containsExactly(AlertKind.WARNED, AlertKind.WARNED));
        eventually(() -> assertThat(alertKinds(resumes)).containsExactly(AlertKind.WARNED, AlertKind.RESUMED));
        cancelAnother("later");

        assertThat(lab.run("squeue", "-hr", "-t", "running", "-o", "%i").lines())
                .containsExactlyInAnyOrder(busy, resumes, withoutData, exempt, bounced, requeued);
        assertThat(alertKinds(idle)).containsExactly(AlertKind.WARNED, AlertKind.CANCELLING, AlertKind.CANCELLED);
        assertThat(alertKinds(bounced)).containsExactly(AlertKind.WARNED);
        assertThat(List.of(busy, withoutData, exempt, LOADED_JOB))
                .allMatch(job -> alertKinds(job).isEmpty());
        assertThat(smtp.mails(about("sweep")))
                .extracting(ReceivedMail::type)
                .containsExactly("IDLE_WARNING", "IDLE_CANCELLED");

        Alert warning = alerts(idle).get(0);
        Alert cancelling = alerts(idle).get(1);
        long age = warning.getEndTime() - run(cancelling).getStartTime();
        assertThat(age).isGreaterThanOrEqualTo(WINDOW);
        assertThat(cancelling.getTime() - cancelling.getWarnedTime()).isGreaterThanOrEqualTo(GRACE);
        // Had the index not heard of the requeue, slurmctld's answer would have saved the next attempt.
        var slurm = new Scancel(weir.config().scheduler());
        assertThat(slurm.current(run(alerts(requeued).get(0)))).isEmpty();
        assertThat(slurm.current(run(alerts(requeued).get(1)))).isPresent();

        eventually(() -> assertThat(weir.cli("why", idle).ok())
                .containsSubsequence(
                        "rule idle-for-a-while warned of a cancellation in 4 s",
                        "rule idle-for-a-while cancelled the job",
                        "Warning mail: sent to alice@example.org",
                        "Cancellation mail: sent to alice@example.org"));
        assertThat(weir.cli("why", resumes).ok()).contains("dropped the warning");
        eventually(
                () -> assertThat(weir.cli("why", bounced).ok()).contains("Warning mail: refused for bob@example.org"));
        eventually(() -> assertThat(webhook.posts().stream().map(WebhookServer.Post::json))
                .filteredOn(post -> post.path("jobs").findValuesAsText("job_id").contains(idle))
                .extracting(post -> post.path("type").asText())
                .containsExactly("idle_warning", "idle_cancelled"));
        eventually(() -> assertThat(
                        weir.cli("waste", "try", "idle-for-a-while", "-S", "now-20minutes", "--no-loaded", "--json")
                                .json()
                                .path("rows")
                                .findValuesAsText("job_id"))
                .contains(bounced)
                .doesNotContain(busy, withoutData, exempt, LOADED_JOB));
        lab.run("scancel", busy, resumes, withoutData, exempt);
    }

    @Test
    @Order(5)
    void killSecondInstanceReplayAndOutageRepeatNoWarningAndCancelNothingWithoutOne() {
        String survivor = submit("alice", "g1", "survivor");
        // Without data its grace cannot pass before the faults have.
        smtp.onMail(mail -> exporter.hide(survivor));
        exporter.show(survivor, "g1", 0);
        eventually(() -> assertThat(weir.cli("why", survivor).ok()).contains("Warning mail: sent"));
        smtp.onMail(mail -> {});

        workers.get(0).kill();
        workers.remove(0).close();
        List<TestWeir> pair = List.of(worker("first").start(), worker("second").start());
        weir.cli("replay").ok();
        prometheus.stop();
        exporter.show(survivor, "g1", 0);
        eventually(() -> assertThat(
                        pair.stream().flatMap(each -> each.service().monitoring().health().degraded().stream()))
                .anyMatch(part -> part.name().equals("idle-check")));
        assertThat(alertKinds(survivor)).containsExactly(AlertKind.WARNED);
        prometheus.start();

        assertThat(smtp.awaitMails(2, about("survivor")))
                .extracting(ReceivedMail::type)
                .containsExactly("IDLE_WARNING", "IDLE_CANCELLED");
        assertThat(alertKinds(survivor)).containsExactly(AlertKind.WARNED, AlertKind.CANCELLING, AlertKind.CANCELLED);
        assertThat(alertKinds(bounced)).containsExactly(AlertKind.WARNED);
        assertThat(alertKinds(requeued)).containsExactly(AlertKind.WARNED, AlertKind.WARNED);
        assertThat(smtp.mails(mail -> mail.type().startsWith("WASTE"))).hasSize(2);
        assertThat(lab.run("squeue", "-h", "-t", "running", "-o", "%i").lines())
                .containsExactlyInAnyOrder(bounced, requeued);
    }

    @Test
    @Order(6)
    void warningThatIsSentAgainBeginsTheGrace() {
        smtp.acceptAll();

        weir.cli("mail", "retry", bounced).ok();

        assertThat(smtp.awaitMails(2, about("bounced")))
                .extracting(ReceivedMail::type)
                .containsExactly("IDLE_WARNING", "IDLE_CANCELLED");
        assertThat(workers.get(0).doctor().stdout()).contains("root may cancel idle jobs on lab");
    }

    @Test
    @Order(7)
    void shadowModeSendsAndCancelsNothing() {
        workers.forEach(TestWeir::stop);
        int mails = smtp.mails().size();

        workers.get(0).set("shadow", true).start();

        eventually(() -> assertThat(weir.cli("why", requeued).ok())
                .containsSubsequence("would have warned of a cancellation", "would have cancelled the job"));
        assertThat(smtp.mails()).hasSize(mails);
        assertThat(lab.run("squeue", "-h", "-t", "running", "-o", "%i").lines()).containsExactly(requeued);
    }

    private static TestWeir instance() {
        return TestWeir.create()
                .env("TZ", ZONE.getId())
                .set(lab.sqlSettings())
                .set(smtp.settings())
                .set(Map.of("mail.domain", "example.org", "mail.time-zone", ZONE.getId()))
                .set(Map.of("webhooks.ops.url", webhook.url("/ops"), "webhooks.ops.secret", "sixteen-letters!"))
                .set(Map.of("prometheus.url", prometheus.url(), "prometheus.sampling-period", "1s"))
                .set("accounting.poll-interval", "1s")
                .set("scheduler.bin-dir", lab.program("squeue").getParent())
                .set("waste.check-interval", "2s")
                .set("waste.rules.idle-for-a-while.enabled", true)
                .set("waste.rules.idle-for-a-while.window", WINDOW + "s")
                .set("waste.rules.idle-for-a-while.cancel-after", GRACE + "s")
                .set("waste.rules.gpu-unused.enabled", true)
                .set("waste.exempt.interactive", true)
                .set("waste.mail.weekdays", TODAY.getDayOfWeek())
                .set("waste.mail.staff", "hpc@example.org");
    }

    /** One with a dead instance's name takes its place at once, without waiting for its session to end. */
    private static TestWeir worker(String name) {
        TestWeir worker =
                instance().brokerOf(weir).roles(ServiceRole.WORKERS).set("kafka.properties.group.instance.id", name);
        workers.add(worker);
        return worker;
    }

    /** Once a job that started later has been cancelled, every earlier one has had its turn. */
    private static void cancelAnother(String name) {
        exporter.show(submit("alice", "g2", name), "g2", 0);
        smtp.awaitMails(2, about(name));
    }

    private static String submit(String user, String node, String name, String... more) {
        Stream<String> options = Stream.of("-p", "gpu", "--gres=gpu:1", "-w", node, "-J", name, "--wrap", "sleep 3000");
        return Long.toString(
                lab.sbatch(user, Stream.concat(options, Stream.of(more)).toArray(String[]::new)));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // flush reports a failure
    private static void publish(Run.Builder run) {
        weir.log()
                .append(
                        weir.topics().jobs(),
                        run.getRunKey(),
                        run.setComplete(true).build());
        weir.log().flush();
    }

    private static TestWeir.Result lastWeek(String... more) {
        Stream<String> command =
                Stream.of("waste", "try", "gpu-unused", "-S", TODAY.minusDays(7).toString(), "-E", TODAY.toString());
        return weir.cli(Stream.concat(command, Stream.of(more)).toArray(String[]::new));
    }

    private static Predicate<ReceivedMail> about(String jobName) {
        return mail -> mail.text().contains(" \"" + jobName + "\": ");
    }

    private static List<Alert> alerts(String job) {
        return weir.read(weir.topics().alerts()).stream()
                .filter(Alerts::isValid)
                .map(TopicRecord::value)
                .filter(alert -> Alerts.lines(alert).stream()
                        .anyMatch(line -> line.getSubject().equals(job)))
                .toList();
    }

    private static List<AlertKind> alertKinds(String job) {
        return alerts(job).stream().map(Alert::getKind).toList();
    }

    private static Run run(Alert alert) {
        return weir.service()
                .index()
                .orElseThrow()
                .index()
                .run(Alerts.runKeys(alert).get(0))
                .orElseThrow();
    }

    private static Alert roundUntil(long end) {
        return Alerts.of(AlertKind.SUMMARY, new TimeRange(0, end), end, List.of());
    }

    private static void eventually(ThrowingRunnable check) {
        await().atMost(TestWeir.PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofSeconds(1))
                .untilAsserted(check);
    }
}
