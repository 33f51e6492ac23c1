package weir.deploy.server.service;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.subethamail.smtp.auth.EasyAuthenticationHandlerFactory;
import org.subethamail.smtp.auth.LoginFailedException;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.status.Findings;
import weir.connectors.slurm.accounting.worker.AccountingDoctor;
import weir.connectors.slurm.spool.Spool;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.MadeUpJobs;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestInflux;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;

/** A Weir with private jobs, as its own process beside a real Slurm, MariaDB, Prometheus, InfluxDB and SMTP server. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class OperationsIT {
    private static final String PROXY_SECRET = "secret-of-the-test-proxy";
    private static final String SCRAPER_TOKEN = "token-of-the-test-scraper";
    private static final String DB_PASSWORD = "password-of-the-database";
    private static final String SMTP_PASSWORD = "password-of-the-mail-server";
    private static final long LATE_JOB = 900;
    private static final int HISTORY = 1000;

    /** Without a start, the list begins at midnight, which may pass after the jobs have ended. */
    private static final String RECENT_JOBS = "/api/v1/jobs?start=now-1hour";

    @TempDir
    static Path dir;

    private static Lab lab;
    private static SmtpServer smtp;
    private static TestPrometheus prometheus;
    private static TestInflux influx;
    private static TestWeir weir;
    private static final Map<String, Long> JOBS = new TreeMap<>();

    private static volatile boolean smtpKnowsThePassword;
    private static String statusOnceRefused = "";
    private static TestWeir.Result doctorWhileRefused;

    /** At first the database and the mail server each expect another password than Weir has. */
    @BeforeAll
    static void runOneJobForEachUser() throws IOException {
        var login = new EasyAuthenticationHandlerFactory((user, password, context) -> {
            if (!smtpKnowsThePassword || !password.equals(SMTP_PASSWORD)) {
                throw new LoginFailedException();
            }
        });
        smtp = SmtpServer.start(server -> server.requireAuth().authenticationHandlerFactory(login));
        prometheus = TestPrometheus.create().start();
        influx = new TestInflux(dir).start();
        weir = TestWeir.create();
        weir.set("spool.dir", weir.dataDir().resolveSibling("spool"));
        new Spool(weir.spoolDir()).create();
        lab = Lab.create().hooks(weir.spoolDir()).start();
        lab.sql("CREATE USER weir@'%' IDENTIFIED BY 'another'; GRANT SELECT ON *.* TO weir@'%';"
                + " SET GLOBAL log_output = 'TABLE'; SET GLOBAL general_log = 1");
        connect(weir)
                .set("access.private-jobs", true)
                .set("access.operators", "operator")
                .set("access.munge.socket", lab.mungeSocket())
                .set("access.proxy.header", "X-User")
                .set("access.proxy.secret", PROXY_SECRET)
                .set("access.scraper-tokens", SCRAPER_TOKEN)
                .set("http.public-url", weir.url())
                .env("WEIR_MUNGE_SOCKET", lab.mungeSocket().toString())
                .startProcess();
        for (String user : List.of("alice", "bob")) {
            JOBS.put(
                    user,
                    lab.sbatch(
                            user,
                            "-J",
                            "plan-of-" + user,
                            "--mail-type=END",
                            "--mail-user=" + user + "@example.org",
                            "--wrap",
                            "sleep 1"));
        }
        doctorWhileRefused = weir.doctor();
        awaitRefusals("weir_accounting_failures_total");
        lab.sql("ALTER USER weir@'%' IDENTIFIED BY '" + DB_PASSWORD + "'");
        awaitRefusals("weir_message_retries_total{kind=\"mail\"}");
        smtpKnowsThePassword = true;
        smtp.awaitMails(2);
    }

    private static void awaitRefusals(String series) {
        soon().until(() -> weir.adminGet("/metrics")
                .body()
                .lines()
                .anyMatch(line ->
                        line.startsWith(series + " ") && Double.parseDouble(line.substring(series.length())) >= 2));
        statusOnceRefused += weir.cli("status").stdout();
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable server : Arrays.asList(weir, lab, influx, prometheus, smtp)) {
            if (server != null) {
                server.close();
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"alice,bob", "bob,alice"})
    void userSeesTheirOwnJobAndNeverTheOthers(String user, String other) {
        for (String route : routesAbout(JOBS.get(user))) {
            assertThat(as(user, route).status()).as(route).isEqualTo(200);
        }
        for (String route : routesAbout(JOBS.get(other))) {
            assertThat(as(user, route).body()).as(route).doesNotContain("plan-of-" + other, other + "@", "COMPLETED");
        }
        for (String route :
                List.of("/", "/jobs", "/usage", RECENT_JOBS, "/api/v1/usage?by=user", "/api/v1/efficiency?by=user")) {
            TestWeir.Answer answer = as(user, route);
            assertThat(answer.status()).as(route).isEqualTo(200);
            assertThat(answer.body()).as(route).doesNotContain(other);
        }
        assertThat(as(user, RECENT_JOBS).body()).contains("plan-of-" + user);
        assertThat(as(user, "/metrics").status()).isEqualTo(403);
        assertThat(as(user, "/api/v1/status").status()).isEqualTo(403);
    }

    @Test
    void waiterHearsNothingOfAnothersJobAsItEnds() {
        var answers = new HashMap<String, CompletableFuture<String>>();
        for (String user : JOBS.keySet()) {
            for (String route : List.of("wait", "wait/events")) {
                // Bob's wait ends only when its grace does.
                String path = "/api/v1/" + route + "?jobs=" + LATE_JOB
                        + (user.equals("alice") ? "&grace=4m&timeout=4m" : "&grace=3s");
                answers.put(
                        user + " " + route,
                        CompletableFuture.supplyAsync(() -> as(user, path).body(), task -> new Thread(task).start()));
            }
        }
        soon().until(() -> weir.adminGet("/metrics").body().contains("weir_waiters 4.0")
                || answers.get("bob wait").isDone()
                || answers.get("bob wait/events").isDone());
        var history = new MadeUpJobs();
        Event end = history.ended(LATE_JOB);
        ((AccountingRow) end.getBody()).setUserName("alice");
        List.of(history.summary(LATE_JOB), end).forEach(weir.log()::append);

        for (String route : List.of("wait", "wait/events")) {
            assertThat(answers.get("alice " + route).join()).contains("COMPLETED");
            String ofNoJob = withoutHeartbeats(
                            as("bob", "/api/v1/" + route + "?grace=0&jobs=901").body())
                    .replace("901", "" + LATE_JOB);
            // A stream's heartbeats come by the clock.
            assertThat(withoutHeartbeats(answers.get("bob " + route).join()))
                    .contains("unknown")
                    .isEqualTo(ofNoJob);
            assertThat(withoutHeartbeats(as("bob", "/api/v1/" + route + "?grace=0&jobs=" + LATE_JOB)
                            .body()))
                    .isEqualTo(ofNoJob);
        }
    }

    @Test
    void wrongPasswordsGiveOneMessageEachAndLoseNothing() {
        String database = "refused accounting.user and accounting.password";
        String mail = "refused mail.smtp.user and mail.smtp.password";

        assertThat(weir.output().lines().filter(line -> line.contains("Access denied") || line.contains("refused")))
                .satisfiesExactly(
                        line -> assertThat(line).contains(database),
                        line -> assertThat(line).contains(mail));
        assertThat(statusOnceRefused).contains(database, mail);
        assertThat(doctorWhileRefused.exitCode()).isEqualTo(1);
        assertThat(doctorWhileRefused.stdout())
                .containsPattern("FAULT +accounting .*" + database)
                .containsPattern("FAULT +mail .*" + mail);
        assertThat(weir.output() + statusOnceRefused + doctorWhileRefused).doesNotContain(DB_PASSWORD, SMTP_PASSWORD);

        assertThat(weir.cli("status").ok()).doesNotContain("refused");
        assertThat(weir.read(weir.topics().deliveries()))
                .extracting(entry -> entry.value().getOutcome())
                .containsOnly("sent");
        assertThat(smtp.mails()).hasSize(2);
    }

    @Test
    void doctorNamesTheGrantThatIsMissing() throws Exception {
        lab.sql("CREATE USER half@'%' IDENTIFIED BY 'half-of-it'; GRANT SELECT ON lab_job_table TO half@'%'");
        try (TestWeir other = connect(TestWeir.create())) {
            assertThat(accountingFindings(other)).containsExactly("OK the tables of lab can be read");

            other.set("accounting.user", "half").set("accounting.password", "half-of-it");
            assertThat(accountingFindings(other))
                    .singleElement(STRING)
                    .startsWith("FAULT")
                    .contains("lab_step_table");
        }
    }

    @Test
    void sacctServesTheDoctorAndABackfillAsTheDatabaseDoes() throws Exception {
        try (TestWeir other = TestWeir.create()
                .roles(ServiceRole.API, ServiceRole.PROCESSOR, ServiceRole.WORKERS)
                .brokerOf(weir)
                .set(Map.of("kafka.topic-prefix", "sacct.", "kafka.partitions", 1, "accounting.poll", false))
                .set(Map.of(
                        "accounting.source", "sacct", "accounting.sacct", "/bin/false", "accounting.rate", "20/s"))) {
            assertThat(accountingFindings(other)).singleElement(STRING).startsWith("FAULT");
            other.set("accounting.sacct", lab.program("sacct"));
            assertThat(accountingFindings(other)).singleElement(STRING).startsWith("OK sacct answers");

            other.start().cli("backfill", "--since", "now-1hour").ok();

            String[] jobs = {
                "jobs",
                "-anP",
                "-j",
                JOBS.get("alice") + "," + JOBS.get("bob"),
                "-o",
                "JobID,Cluster,User,JobName,State,Start,End,AllocTRES"
            };
            soon().untilAsserted(() -> assertThat(other.cli(jobs).ok())
                    .contains("plan-of-bob|COMPLETED", ".batch|")
                    .isEqualTo(weir.cli(jobs).ok()));
        }
    }

    @Test
    void userCanChangeNothing() {
        for (String route : List.of("ingest", "replay", "backfill", "mail/retry", "rejected/discard")) {
            assertThat(weir.post("/api/v1/" + route, new byte[0], "Authorization", lab.mungeAuthorization("bob"))
                            .status())
                    .as(route)
                    .isEqualTo(401);
        }
        for (String route : List.of("export", "client-config", "rejected")) {
            assertThat(as("bob", "/api/v1/" + route).status()).as(route).isEqualTo(401);
        }
        assertThat(lab.attempt(
                                "bob",
                                "touch",
                                weir.spoolDir().resolve("1-1-1.call").toString())
                        .err())
                .contains("Permission denied");
        for (String name : List.of("admin.token", "kafka.secret", "kafka/meta.properties", "index/.", "state/.")) {
            assertThat(lab.attempt("bob", "cat", weir.dataDir().resolve(name).toString())
                            .err())
                    .as(name)
                    .contains("Permission denied");
        }
    }

    @Test
    void commandsSayWhoRunsThemThroughMunge() {
        Map<String, String> noToken = Map.of("WEIR_TOKEN_FILE", "", "HOME", dir.toString());

        assertThat(weir.cli(noToken, InputStream.nullInputStream(), "jobs", "-a", "-S", "now-1hour", "-X", "-n")
                        .ok())
                .isEmpty();
        assertThat(weir.cli("jobs", "-a", "-S", "now-1hour", "-P", "-o", "jobname")
                        .ok())
                .contains("plan-of-alice", "plan-of-bob");
        String once = lab.mungeAuthorization("alice");
        assertThat(weir.get("/api/v1/jobs", "Authorization", once).status()).isEqualTo(200);
        assertThat(weir.get("/api/v1/jobs", "Authorization", once).status()).isEqualTo(401);
    }

    @Test
    void linkInAMailOpensThatJobOnly() {
        Matcher link = Pattern.compile("/jobs/lab/\\d+(\\?link=[\\w.-]+)")
                .matcher(smtp.mails(mail -> mail.to().contains("alice@example.org"))
                        .get(0)
                        .text());
        assertThat(link.find()).isTrue();

        assertThat(weir.get(link.group()).body()).contains("plan-of-alice");
        assertThat(weir.get("/jobs/lab/" + JOBS.get("bob") + link.group(1)).status())
                .isEqualTo(404);
        assertThat(weir.get("/jobs/lab/" + JOBS.get("alice")).status()).isEqualTo(401);
    }

    @Test
    void proxyAndScraperAreBelievedOnlyWithTheirSecrets() {
        assertThat(weir.get(RECENT_JOBS, "X-User", "alice").status()).isEqualTo(401);
        assertThat(weir.get(RECENT_JOBS, "X-User", "alice", "X-Weir-Proxy-Secret", PROXY_SECRET)
                        .body())
                .contains("plan-of-alice")
                .doesNotContain("bob");
        assertThat(weir.get(RECENT_JOBS, "X-User", "operator", "X-Weir-Proxy-Secret", PROXY_SECRET)
                        .body())
                .contains("plan-of-alice", "plan-of-bob");
        assertThat(weir.get("/metrics").status()).isEqualTo(401);
        assertThat(weir.get("/metrics", "Authorization", "Bearer " + SCRAPER_TOKEN)
                        .body())
                .contains("weir_consumer_lag");
        assertThat(weir.output() + weir.cli("status").ok())
                .doesNotContain(PROXY_SECRET, SCRAPER_TOKEN, DB_PASSWORD, weir.adminToken());
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void replayAndExportGiveTheSameAnswersAndAskNobody() throws IOException {
        var history = new MadeUpJobs();
        for (long id = 1000; id < 1000 + HISTORY; id++) {
            // The first few are left for Prometheus to be asked about; the lab's own jobs are too short for that.
            if (id >= 1005) {
                weir.log().append(history.summary(id));
            }
            weir.log().append(history.ended(id));
        }
        await().atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(500))
                .until(() -> weir.read(weir.topics().jobs()).stream()
                                .filter(entry -> entry.value() != null
                                        && entry.value().getComplete()
                                        && entry.value().getStatsSummary() != null)
                                .map(TopicRecord::key)
                                .distinct()
                                .count()
                        >= HISTORY
                                + weir.cli("jobs", "-anX", "-j", "1,2," + LATE_JOB)
                                        .ok()
                                        .lines()
                                        .count());
        soon().until(() -> influx.query("SELECT * FROM /.*/").size() >= 2 * HISTORY);
        List<Object> answers = soon().until(() -> answers(weir), first -> first.equals(answers(weir)));
        List<Long> requests = requestsToOthers();
        assertThat(requests).allMatch(count -> count > 0);

        assertThat(weir.cli("replay", "--dry-run").ok()).matches("would replay 2,\\d{3} events into the ledger\n");
        assertThat(weir.adminPost("/api/v1/replay", new byte[0]).status()).isEqualTo(200);
        soon().until(() -> weir.adminGet("/api/v1/replay").json().path("left").asLong() < 2 * HISTORY);
        weir.kill();
        for (String derived : List.of("state", "index")) {
            MoreFiles.deleteRecursively(weir.dataDir().resolve(derived));
        }
        weir.startProcess();
        weir.cli("replay").ok();
        assertThat(answers(weir)).isEqualTo(answers);

        influx.query("DROP SERIES FROM /.*/");
        assertThat(weir.cli("replay", "--sink", "influx", "--since", "now-1days")
                        .ok())
                .startsWith("replayed ");
        assertThat(answers(weir)).isEqualTo(answers);

        String export = dir.resolve("weir.avro").toString();
        weir.cli("export", export).ok();
        weir.stop();
        assertThat(weir.process().exitValue()).isZero();
        influx.query("DROP SERIES FROM /.*/");
        try (TestWeir empty =
                connect(TestWeir.create()).set("kafka.partitions", 2).start()) {
            assertThat(empty.cli("ingest", export).ok()).contains("2 receipts");
            soon().untilAsserted(() -> assertThat(answers(empty)).isEqualTo(answers));
            soon().until(() -> empty.cli("status", "--json")
                    .json()
                    .path("lag")
                    .valueStream()
                    .allMatch(lag -> lag.path("lag").asLong() == 0));
            assertThat(empty.get("/metrics").body()).doesNotContain("weir_jobs_finished_total{");
            assertThat(empty.read(empty.topics().statsRequests())).isEmpty();
            assertThat(empty.read(empty.topics().accountingRequests())).isEmpty();
        }
        assertThat(requestsToOthers()).isEqualTo(requests);
    }

    private static TestWeir connect(TestWeir instance) {
        return instance.set(smtp.settings())
                .set("mail.smtp.user", "weir")
                .set("mail.smtp.password", SMTP_PASSWORD)
                .set(influx.settings())
                .set("prometheus.url", prometheus.url())
                .set("accounting.url", lab.jdbcUrl())
                .set("accounting.user", "weir")
                .set("accounting.password", DB_PASSWORD)
                .set("accounting.poll", false)
                .set("stats.window", "1s");
    }

    private static String withoutHeartbeats(String answer) {
        return answer.replaceAll("(?m)^:\n\n", "");
    }

    private static List<String> accountingFindings(TestWeir instance) throws InterruptedException {
        var findings = new Findings();
        AccountingDoctor.examine(instance.config().accounting(), findings);
        return findings.all().stream()
                .map(finding -> finding.verdict() + " " + finding.detail())
                .toList();
    }

    private static List<Object> answers(TestWeir instance) {
        return List.of(
                instance.cli("jobs", "-a", "-D", "-S", "now-2days", "--json").ok(),
                instance.cli("usage", "--by", "user,account", "-S", "now-2days", "--csv")
                        .ok(),
                influx.query("SELECT * FROM /.*/"));
    }

    /** Mails, queries of Prometheus, and statements that read jobs from Slurm's database. */
    private static List<Long> requestsToOthers() throws IOException {
        String statements = lab.sql(
                "SELECT COUNT(*) FROM mysql.general_log WHERE user_host LIKE '%weir%' AND argument LIKE '%job_table%'");
        try (InputStream metrics =
                URI.create(prometheus.url() + "/metrics").toURL().openStream()) {
            long queries = new String(metrics.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> line.startsWith("prometheus_http_requests_total") && line.contains("/api/v1/query"))
                    .mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)))
                    .sum();
            return List.of((long) smtp.mails().size(), queries, Long.parseLong(statements.replaceAll("\\D", "")));
        }
    }

    private static List<String> routesAbout(long job) {
        return Stream.of(
                        "/jobs/lab/%d",
                        "/api/v1/jobs/%d",
                        "/api/v1/jobs?jobs=%d",
                        "/api/v1/reports/%d",
                        "/api/v1/why/%d",
                        "/api/v1/mail/preview/%d",
                        "/api/v1/wait?jobs=%d&timeout=1",
                        "/api/v1/wait/events?jobs=%d&timeout=1")
                .map(route -> route.formatted(job))
                .toList();
    }

    private static TestWeir.Answer as(String user, String route) {
        return weir.get(route, "Authorization", lab.mungeAuthorization(user));
    }

    private static ConditionFactory soon() {
        return await().atMost(PATIENCE).pollInterval(Duration.ofMillis(400));
    }
}
