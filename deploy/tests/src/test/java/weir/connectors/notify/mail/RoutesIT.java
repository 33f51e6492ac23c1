package weir.connectors.notify.mail;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;
import static weir.connectors.notify.outbox.SampleNotices.completed;
import static weir.connectors.notify.outbox.SampleNotices.notice;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.jsoup.Jsoup;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.subethamail.smtp.auth.EasyAuthenticationHandlerFactory;
import org.subethamail.smtp.auth.LoginFailedException;
import weir.connectors.notify.mail.SmtpSettings.Tls;
import weir.connectors.notify.outbox.SampleNotices;
import weir.connectors.notify.outbox.SendResult;
import weir.connectors.notify.outbox.SendResult.Verdict;
import weir.connectors.notify.webhook.Payloads;
import weir.connectors.notify.webhook.WebhookChannel;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.retry.Retry;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.tls.PemTls;
import weir.deploy.server.service.Configuration;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.SmtpServer.Stage;
import weir.deploy.tests.testing.TestCertificate;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Notice;
import weir.streams.views.report.Reporter;

/** From the configuration to the mail server, sendmail or a directory, one mail at a time and without Kafka. */
class RoutesIT {
    private static final String ADA = "ada@example.org";

    private static TestCertificate certificate;
    private static SSLContext serverTls;
    private static String trusted;

    @BeforeAll
    static void makeCertificate(@TempDir Path directory) throws Exception {
        certificate = TestCertificate.in(directory);
        serverTls = PemTls.context(null, certificate.file(), certificate.key());
        trusted = "mail.smtp.ca-file=" + certificate.file();
    }

    @Test
    void startTlsChecksTheCertificateAndLogsIn() {
        var login = new EasyAuthenticationHandlerFactory((user, password, context) -> {
            if (!(user + ":" + password).equals("weir:sesame")) {
                throw new LoginFailedException();
            }
        });
        try (var smtp = SmtpServer.start(server -> server.requireTLS()
                .startTlsSocketFactory(serverTls)
                .requireAuth()
                .authenticationHandlerFactory(login))) {
            String tls = "mail.smtp.tls=starttls";
            String user = "mail.smtp.user=weir";
            String password = "mail.smtp.password=sesame";

            assertWaits(send(smtp, tls, user, password), "TLS with 127.0.0.1");
            assertWaits(send(smtp, tls, user, password, trusted, "mail.smtp.host=localhost"), "localhost");
            assertWaits(
                    send(smtp, tls, user, "mail.smtp.password=wrong-one", trusted),
                    "refused mail.smtp.user and mail.smtp.password");
            assertWaits(send(smtp, tls, trusted), "530");
            assertThat(smtp.mails()).isEmpty();

            assertThat(send(smtp, tls, user, password, trusted).verdict()).isEqualTo(Verdict.ACCEPTED);
            assertThat(smtp.mails()).hasSize(1);
        }
    }

    @Test
    void implicitTlsChecksTheCertificate() {
        try (var smtp = SmtpServer.start(server -> server.serverSocketFactory(serverTls))) {
            assertWaits(send(smtp, "mail.smtp.tls=implicit"), "TLS with 127.0.0.1");

            assertThat(send(smtp, "mail.smtp.tls=implicit", trusted).verdict()).isEqualTo(Verdict.ACCEPTED);
            assertThat(smtp.mails()).hasSize(1);
        }
    }

    @Test
    void nothingGoesInTheClearWhenStartTlsIsAskedFor() {
        try (var smtp = SmtpServer.start()) {
            assertWaits(send(smtp, "mail.smtp.tls=starttls"), "STARTTLS is required");
            assertThat(smtp.mails()).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "mail.example.org, 25, '', OFFERED",
        "mail.example.org, 25, weir, STARTTLS",
        "mail.example.org, 587, '', STARTTLS",
        "mail.example.org, 465, weir, IMPLICIT",
        "localhost, 25, '', NONE"
    })
    void tlsFollowsThePortAndNeverLetsAPasswordLeaveTheHostBare(String host, int port, String user, Tls tls) {
        var config = config("mail.smtp.port=" + port, "mail.smtp.user=" + user, "mail.smtp.password=" + user);

        assertThat(config.mailFactory().tls(host)).isEqualTo(tls);
    }

    @ParameterizedTest
    @CsvSource({
        "SENDER, 451, UNREACHABLE",
        "SENDER, 421, UNREACHABLE",
        "SENDER, 553, UNREACHABLE",
        "SENDER, 550, UNREACHABLE",
        "RECIPIENT, 450, DEFERRED",
        "RECIPIENT, 421, DEFERRED",
        "RECIPIENT, 550, REFUSED",
        "DATA, 452, DEFERRED",
        "DATA, 554, REFUSED"
    })
    void refusalIsTemporaryOrPermanentByItsCode(Stage stage, int code, Verdict verdict) {
        try (var smtp = SmtpServer.start()) {
            smtp.refuse(step -> step.stage() == stage ? code + " not this one" : null);

            SendResult answer = send(smtp);

            assertThat(answer.verdict()).isEqualTo(verdict);
            assertThat(answer.detail()).contains(code + " not this one");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a\r\nBcc: bo@example.net\r\n\r\n.\r\nbody",
                "<script>alert(1)</script><a href=\"x\">&amp;",
                "{{signature}} {{> footer}} {{{user}}}",
                "=?UTF-8?Q?other=0D=0A?=",
                "résumé 计算 🚀"
            })
    void usersTextStaysText(String text) throws Exception {
        Notice notice = notice(
                MailType.ENDED,
                ADA,
                completed(7).setJobName(text).setComment("comment " + text).setStdOut("/out/" + text));
        String shown = text.replaceAll("[\r\n]", " ");
        try (var smtp = SmtpServer.start()) {
            send(notice, config(smtp));
            send(smtp);
            ReceivedMail mail = smtp.mails().get(0);
            ReceivedMail harmless = smtp.mails().get(1);

            assertThat(mail.recipients()).containsExactly(ADA);
            assertThat(headerNames(mail)).isEqualTo(headerNames(harmless));
            assertThat(mail.subject()).endsWith("completed: " + shown);
            var page = Jsoup.parse(mail.html());
            assertThat(page.select("script, a")).isEmpty();
            assertThat(mail.text()).contains("comment " + shown, "/out/" + shown);
            String inHtml = shown.replaceAll(" +", " ");
            assertThat(page.text()).contains("comment " + inHtml, "/out/" + inHtml);
        }
    }

    @Test
    void sendmailAndTheLookUpGetPlainNamesOnly(@TempDir Path directory) throws IOException {
        Path sendmail = Shell.script(
                directory.resolve("sendmail"),
                "echo \"$*\" >>$0.args; case $5 in gone*) echo unknown >&2; exit 67;; busy*) exit 75;; esac; cat >$0.eml");
        Path lookUp = Shell.script(directory.resolve("look up"), "echo \"$*\" >>\"$0.args\"; echo $2.x@example.org");
        Notice notice = notice(
                MailType.ENDED,
                "ada,-C/tmp/cf,-oQ@example.org,bo -t,gone@example.org,busy@example.org,cy@example.net",
                completed(7));

        Map<String, SendResult> answers = send(
                notice,
                config(
                        "mail.sendmail=" + sendmail,
                        "mail.from=HPC <hpc@example.org>",
                        "mail.allowed-domains=example.org",
                        "mail.lookup-command=\"" + lookUp + "\" --mail"));

        assertThat(Files.readAllLines(Path.of(lookUp + ".args"))).containsExactly("--mail ada");
        assertThat(Files.readAllLines(Path.of(sendmail + ".args")))
                .containsExactly(
                        "-i -f hpc@example.org -- ada.x@example.org",
                        "-i -f hpc@example.org -- gone@example.org",
                        "-i -f hpc@example.org -- busy@example.org");
        assertThat(Stream.of("ada", "gone@example.org", "busy@example.org", "cy@example.net", "bo -t")
                        .map(name -> answers.get(name).verdict()))
                .containsExactly(Verdict.ACCEPTED, Verdict.REFUSED, Verdict.DEFERRED, Verdict.SKIPPED, Verdict.SKIPPED);
        assertThat(ReceivedMail.read(Path.of(sendmail + ".eml")).to())
                .containsExactly("ada.x@example.org", "gone@example.org", "busy@example.org");
    }

    @Test
    void connectionThatTheServerHasDroppedOrTiredOfCostsNoAttempt() {
        try (var smtp = SmtpServer.start()) {
            var factory = config(smtp).mailFactory();
            MailChannel channel = factory.channel(factory.composer(Reporter.standard(), JobLinks.NONE));
            var draft = channel.write("<job.0123456789abcdef@slurm.weir>", notice(MailType.ENDED, ADA, completed(7)));
            Supplier<Verdict> send =
                    () -> draft.send(0, List.of(ADA)).answer(ADA).verdict();

            assertThat(send.get()).isEqualTo(Verdict.ACCEPTED);
            smtp.restart();
            assertThat(send.get()).isEqualTo(Verdict.ACCEPTED);
            smtp.refuse(step -> smtp.refused().isEmpty() ? "421 too many mails on one connection" : null);
            assertThat(send.get()).isEqualTo(Verdict.ACCEPTED);
            smtp.refuse(step -> "550 not you");
            assertThat(send.get()).isEqualTo(Verdict.UNREACHABLE);

            assertThat(smtp.mails()).hasSize(3);
        }
    }

    @Test
    void longListOfRecipientsIsCut() {
        try (var smtp = SmtpServer.start()) {
            var answers = send(
                    notice(MailType.ENDED, "a,b,c,d", completed(7)),
                    config(smtp, "mail.max-recipients=2", "mail.domain=example.net"));

            assertThat(smtp.mails())
                    .flatExtracting(ReceivedMail::recipients)
                    .containsExactly("a@example.net", "b@example.net");
            assertThat(answers.get("(the rest)").detail()).contains("mail.max-recipients");
        }
    }

    @Test
    void withNoServerMailBecomesOneFileHoweverOftenItIsTried(@TempDir Path data) throws IOException {
        Notice notice = notice(MailType.ENDED, ADA, completed(7));

        send(notice, config("data-dir=" + data));
        send(notice, config("data-dir=" + data));

        try (Stream<Path> files = Files.list(data.resolve("mail"))) {
            assertThat(files).singleElement().satisfies(file -> {
                assertThat(file.getFileName().toString()).matches("7-ended-\\w+\\.eml");
                assertThat(ReceivedMail.read(file).subject()).isEqualTo("[lab] Job 7 completed: align");
            });
        }
    }

    @Test
    void doctorTriesTheServerAndSendsNothing() {
        try (var smtp = SmtpServer.start()) {
            var findings = new Findings();

            MailDoctor.examine(config(smtp).mailFactory(), findings);
            smtp.stop();
            MailDoctor.examine(config(smtp).mailFactory(), findings);

            assertThat(findings.all())
                    .extracting(Findings.Finding::verdict)
                    .containsExactly(Findings.Verdict.OK, Findings.Verdict.FAULT);
            assertThat(smtp.mails()).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "SENDER, 550 5.7.1 not you, FAULT",
        "RECIPIENT, 504 5.5.2 <ctl>: Helo command rejected, FAULT",
        "RECIPIENT, 554 5.7.1 Relay access denied, FAULT",
        "RECIPIENT, 550 5.1.1 no such user, WARNING",
        "RECIPIENT, 450 greylisted, WARNING"
    })
    void doctorMeetsWhatTheServerSaysToSenderAndRecipient(Stage stage, String reply, Findings.Verdict verdict) {
        try (var smtp = SmtpServer.start()) {
            smtp.refuse(step -> step.stage() == stage ? reply : null);
            Findings.Finding finding = examine(config(smtp));
            assertThat(finding.verdict()).isEqualTo(verdict);
            assertThat(finding.detail()).contains(reply);
            assertThat(finding.detail().contains("mail.smtp.ehlo-name")).isEqualTo(reply.contains("Helo"));
        }
    }

    @Test
    void senderNeedsNoMailboxAndGreetsByTheNameItIsGiven() {
        try (var smtp = SmtpServer.start()) {
            smtp.refuse(
                    step -> step.stage() == Stage.RECIPIENT && step.address().startsWith("slurm@")
                            ? "550 5.1.1 no such user"
                            : null);
            assertThat(examine(config(smtp, "mail.smtp.ehlo-name=ctl.example.org"))
                            .verdict())
                    .isEqualTo(Findings.Verdict.OK);
            assertThat(smtp.greeting()).isEqualTo("ctl.example.org");
        }
    }

    @Test
    void answerToTheWholeMailIsAwaitedBeyondTheTimeoutOfTheOthers() {
        try (var smtp = SmtpServer.start(server -> server.serverSocketFactory(serverTls))) {
            String tls = "mail.smtp.tls=implicit";
            assertThat(send(smtp, tls, trusted).verdict()).isEqualTo(Verdict.ACCEPTED);
            smtp.onMail(mail -> Retry.pause(Duration.ofSeconds(7)));
            // On a busy machine one of the other answers may take too long, and then it tries again.
            await().atMost(TestWeir.PATIENCE)
                    .untilAsserted(() -> assertThat(send(smtp, tls, trusted, "mail.smtp.timeout=3s")
                                    .verdict())
                            .isEqualTo(Verdict.ACCEPTED));
            assertThat(send(smtp, tls, trusted, "mail.smtp.timeout=3s", "mail.smtp.data-timeout=1s")
                            .detail())
                    .contains("timed out");
        }
    }

    @Test
    void mailerThatNeedsItsSetgidHelperIsWarnedOf(@TempDir Path directory) throws IOException {
        String sendmail = "mail.sendmail=" + Shell.script(directory.resolve("sendmail"), "exit 0");
        Path postdrop = Files.setAttribute(Shell.script(directory.resolve("postdrop"), "exit 0"), "unix:mode", 02755);
        Findings.Finding finding = examine(config(sendmail));
        assertThat(finding.verdict()).isEqualTo(Findings.Verdict.WARNING);
        assertThat(finding.detail()).contains("NoNewPrivileges", postdrop.toString());
        assertThat(finding.remedy()).contains("mail.smtp.host");
    }

    private static Findings.Finding examine(Configuration config) {
        var findings = new Findings();
        MailDoctor.examine(config.mailFactory(), findings);
        return findings.all().get(0);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            mail.from=hpc                    | mail.from: "hpc" is not a mail address
            mail.time-zone=Oslo              | mail.time-zone: "Oslo" is not a time zone
            mail.smtp.user=weir              | mail.smtp.password go together
            mail.subject=Job {{#title}}      | mail.subject: subject.txt: Failed to close
            mail.templates=/no/such          | cannot read the directory /no/such
            mail.smtp.ca-file=/dev/null      | cannot read certificates from /dev/null
            mail.allowed-domains=*.org       | "*.org" is not a domain
            webhooks.ops.url=http://hooks/x  | ops: JSON posts are signed
            webhooks.ops.url=file:///etc     | ops: give a url that begins http
            mail.smtp.ehlo-name=a b          | "a b" is not a host name
            webhook.proxy=https://proxy      | write the proxy as http://HOST:PORT
            webhook.ca-file=/dev/null        | /dev/null holds no certificate
            webhooks.ops.uri=http://hooks/x  | "ops.uri" is not known
            """)
    void mistakeInTheConfigurationIsNamed(String setting, String complaint) {
        assertThatExceptionOfType(ConfigException.class)
                .isThrownBy(() -> config(setting))
                .withMessageContaining(complaint);
    }

    @Test
    void webhookIsReachedThroughTheProxyAndTrustedByItsAuthority() throws Exception {
        var hooks = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        hooks.setHttpsConfigurator(new HttpsConfigurator(serverTls));
        hooks.createContext("/", exchange -> {
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        hooks.start();
        try (var proxy = new TunnelProxy(hooks.getAddress())) {
            String server = "127.0.0.1:" + hooks.getAddress().getPort();
            String url = "webhooks.chat.url=https://" + server + "/hook";
            String through = "webhook.proxy=" + proxy.url();
            Path authority = certificate.file();
            assertThat(post(url).detail()).contains("certification path");
            assertThat(post(url, through, "webhooks.chat.proxy=none", "webhook.ca-file=" + authority)
                            .detail())
                    .isEqualTo("HTTP 204");
            assertThat(proxy.requests()).isEmpty();
            assertThat(post(url, through, "webhooks.chat.ca-file=" + authority).detail())
                    .isEqualTo("HTTP 204");
            assertThat(proxy.requests()).containsExactly("CONNECT " + server + " HTTP/1.1");
        } finally {
            hooks.stop(0);
        }
    }

    @Test
    void chatRestsASecondOrAsLongAsItAsks() throws IOException {
        try (var hooks = new WebhookServer()) {
            String url = "webhooks.chat.url=" + hooks.url("/chat");
            assertThat(post(url).rest()).hasSeconds(1);
            assertThat(post(url, "webhooks.chat.rate=10/s").rest()).hasMillis(100);
            hooks.answer(429, 503, 429, 429, 401, 404);
            hooks.retryAfter("30");
            assertThat(post(url).rest()).hasSeconds(30);
            hooks.retryAfter("Mon, 02 Mar 2026 09:02:00 GMT");
            assertThat(post(url).rest()).hasMinutes(2);
            hooks.retryAfter("999999999999");
            assertThat(post(url).rest()).hasHours(1);
            hooks.retryAfter("soon");
            assertThat(post(url).rest()).hasSeconds(1);
            assertThat(List.of(post(url).verdict(), post(url).verdict()))
                    .containsExactly(Verdict.DEFERRED, Verdict.REFUSED);
        }
    }

    private static SendResult post(String... settings) {
        var config = config(Stream.concat(Stream.of("webhooks.chat.format=slack"), Stream.of(settings))
                .toArray(String[]::new));
        Clock clock = Clock.fixed(Instant.ofEpochSecond(SampleNotices.SUBMITTED), ZoneOffset.UTC);
        var channel = new WebhookChannel(
                config.webhooks().webhooks(),
                new Payloads(Reporter.standard(), JobLinks.NONE),
                TestWeir.PATIENCE,
                false,
                clock,
                new Monitoring(clock));
        return channel.write("<job.0123456789abcdef@slurm.weir>", notice(MailType.ENDED, ADA, completed(7)))
                .send(0, List.of("chat"))
                .answer("chat");
    }

    private static void assertWaits(SendResult answer, String reason) {
        assertThat(answer.detail()).contains(reason);
        assertThat(answer.verdict()).isEqualTo(Verdict.UNREACHABLE);
    }

    private static List<String> headerNames(ReceivedMail mail) throws Exception {
        return Collections.list(mail.message().getAllHeaders()).stream()
                .map(header -> header.getName())
                .toList();
    }

    private static Configuration config(SmtpServer smtp, String... settings) {
        return config(Stream.concat(smtp.settings().entrySet().stream().map(Object::toString), Stream.of(settings))
                .toArray(String[]::new));
    }

    private static Configuration config(String... settings) {
        return Configuration.read(null, List.of(settings));
    }

    private static SendResult send(SmtpServer smtp, String... settings) {
        return send(notice(MailType.ENDED, ADA, completed(7)), config(smtp, settings))
                .get(ADA);
    }

    private static Map<String, SendResult> send(Notice notice, Configuration config) {
        var factory = config.mailFactory();
        MailChannel channel = factory.channel(factory.composer(Reporter.standard(), JobLinks.NONE));
        try {
            return channel.write("<job.0123456789abcdef@slurm.weir>", notice)
                    .send(0, channel.recipients(notice))
                    .answers();
        } finally {
            channel.hangUp(0);
        }
    }
}
