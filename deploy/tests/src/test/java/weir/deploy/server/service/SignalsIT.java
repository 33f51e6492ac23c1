package weir.deploy.server.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.subethamail.smtp.auth.EasyAuthenticationHandlerFactory;
import org.subethamail.smtp.auth.LoginFailedException;
import weir.connectors.runtime.command.Installation;
import weir.connectors.slurm.spool.CallFiles;
import weir.deploy.tests.testing.MadeUpJobs;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;

/** What one {@code weir run} does on SIGHUP, and what it logs after SIGKILL. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SignalsIT {
    private static final MadeUpJobs JOBS = new MadeUpJobs();
    private static final Set<String> LOGINS = ConcurrentHashMap.newKeySet();

    @TempDir
    static Path dir;

    private static HttpServer stores;
    private static SmtpServer smtp;
    private static TestWeir weir;

    @BeforeAll
    static void start() throws IOException {
        // Stands for a Prometheus and an InfluxDB that have changed their tokens.
        stores = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        stores.createContext("/", exchange -> {
            LOGINS.add(String.valueOf(exchange.getRequestHeaders().getFirst("Authorization")));
            exchange.sendResponseHeaders(401, -1);
            exchange.close();
        });
        stores.start();
        String url = "http://127.0.0.1:" + stores.getAddress().getPort();
        Files.writeString(dir.resolve("token"), "first-token-of-the-test");
        var login = new EasyAuthenticationHandlerFactory((user, password, context) -> {
            if (!password.equals("right-password")) {
                throw new LoginFailedException();
            }
        });
        smtp = SmtpServer.start(server -> server.requireAuth().authenticationHandlerFactory(login));
        weir = TestWeir.create()
                .set(smtp.settings())
                .set("mail.smtp.user", "weir")
                .set("mail.smtp.password-file", Files.writeString(dir.resolve("password"), "wrong-password"))
                .set("mail.templates", Files.createDirectory(dir.resolve("templates")))
                .env("WEIR_CONFIG", configure("").toString())
                .set("kafka.partitions", 1)
                .set("stats.window", "100ms")
                .set("mail.deadline", "1s")
                .set("access.private-jobs", true)
                .set("access.scraper-tokens-file", dir.resolve("token"))
                .set("prometheus.url", url)
                .set("prometheus.bearer-token-file", dir.resolve("token"))
                .set("influx.url", url)
                .set("influx.bucket", "slurm")
                .set("influx.token-file", dir.resolve("token"))
                .startProcess();
        weir.log().append(JOBS.ended(1));
        soon().until(() -> weir.cli("report", "1").exitCode() == 0);
    }

    @AfterAll
    static void stop() {
        stores.stop(0);
        smtp.close();
        weir.close();
    }

    @Test
    @Order(1)
    void newSecretsAreUsedAndTheOldOnesRefused() throws IOException {
        soon().untilAsserted(() ->
                assertThat(LOGINS).contains("Bearer first-token-of-the-test", "Token first-token-of-the-test"));
        String oldAdmin = weir.adminToken();
        Files.delete(weir.dataDir().resolve(Installation.TOKEN_FILE));
        Files.writeString(dir.resolve("token"), "second-token-of-the-test");

        assertThat(weir.reload()).endsWith("Reloaded the configuration");

        assertThat(Stream.of("first-token-of-the-test", oldAdmin, "second-token-of-the-test", weir.adminToken())
                        .map(token -> weir.get("/metrics", "Authorization", "Bearer " + token)
                                .status()))
                .containsExactly(401, 401, 200, 200);
        soon().untilAsserted(() ->
                assertThat(LOGINS).contains("Bearer second-token-of-the-test", "Token second-token-of-the-test"));
    }

    @Test
    @Order(2)
    void newAdviceAppliesAndABadFileLeavesItInForce() throws IOException {
        configure("""
                retention: 30d
                advice.rules.greeting: {when: {partition: cpu}, text: Ask the help desk.}
                """);
        assertThat(weir.reload()).endsWith("a restart is needed for retention");
        assertThat(weir.cli("report", "1").ok()).contains("Ask the help desk.");
        assertThat(weir.cli("status").ok()).contains("a restart is needed for retention");

        configure("advice.rules.greeting: {when: {partitoin: cpu}, text: Never shown.}");
        assertThat(weir.reload()).contains("ERROR", "the old one stays", "partitoin");
        assertThat(weir.cli("report", "1").ok()).contains("Ask the help desk.");
        assertThat(weir.cli("status", "--check").stdout()).contains("configuration is degraded", "partitoin");

        configure("");
        weir.reload();
        assertThat(weir.cli("status", "--check").stdout()).doesNotContain("configuration");
    }

    @Test
    @Order(3)
    void mailThatWaitsGoesOnceWithTheNewPasswordAndTemplate() throws IOException {
        mailAbout(2);
        soon().until(() -> weir.cli("status", "--check").stdout().contains("mail is degraded"));
        Files.writeString(dir.resolve("password"), "right-password");
        Files.writeString(dir.resolve("templates/subject.txt"), "From the new template");
        weir.reload();
        smtp.awaitMails(1);

        weir.reload();
        mailAbout(3);

        assertThat(smtp.awaitMails(2))
                .extracting(mail -> String.valueOf(mail.jobId()), ReceivedMail::subject)
                .containsExactly(tuple("2", "From the new template"), tuple("3", "From the new template"));
    }

    @Test
    @Order(4)
    void webhookIsAddedAndRemoved() throws IOException {
        configure("webhooks.chat: {url: 'http://127.0.0.1:%d/chat', format: slack}"
                .formatted(stores.getAddress().getPort()));
        weir.reload();
        mailAbout(4);
        soon().until(() -> weir.cli("status", "--check").stdout().contains("webhook-chat is degraded: HTTP 401"));

        configure("");
        weir.reload();
        soon().untilAsserted(() -> assertThat(weir.adminGet("/metrics").body()).doesNotContain("webhook-chat"));
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void startAfterACrashLogsNoError() {
        LongStream.rangeClosed(100, 600).mapToObj(JOBS::ended).forEach(weir.log()::append);
        soon().until(() -> weir.cli("report", "100").exitCode() == 0);
        weir.kill();
        int before = weir.output().length();

        weir.startProcess();
        weir.log().append(JOBS.ended(601));
        soon().until(() -> weir.cli("report", "601").exitCode() == 0);

        assertThat(weir.output().substring(before)).contains("is ready at").doesNotContain(" ERROR ", "Exception");
    }

    private static void mailAbout(long job) throws IOException {
        weir.log().append(JOBS.ended(job));
        CallFiles.write(JOBS.endCalls(job).get(1), weir.spoolDir());
    }

    private static Path configure(String yaml) throws IOException {
        return Files.writeString(dir.resolve("weir.yaml"), yaml);
    }

    private static ConditionFactory soon() {
        return await().atMost(PATIENCE).pollInterval(Duration.ofMillis(250));
    }
}
