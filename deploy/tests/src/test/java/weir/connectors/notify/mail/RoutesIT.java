package weir.connectors.notify.mail;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static weir.connectors.notify.outbox.SampleNotices.completed;
import static weir.connectors.notify.outbox.SampleNotices.notice;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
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
import weir.connectors.notify.outbox.SendResult;
import weir.connectors.notify.outbox.SendResult.Verdict;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.status.Findings;
import weir.deploy.server.service.Configuration;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.SmtpServer.Stage;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Notice;
import weir.streams.views.report.Reporter;

/** From the configuration to the mail server, sendmail or a directory, one mail at a time and without Kafka. */
class RoutesIT {
    private static final String ADA = "ada@example.org";

    @TempDir
    static Path shared;

    private static SSLContext serverTls;
    private static String trusted;

    /** The certificate names 127.0.0.1 and not localhost. */
    @BeforeAll
    static void makeCertificate() throws Exception {
        Path file = shared.resolve("server.p12");
        char[] password = "changeit".toCharArray();
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        var command = new ArrayList<>(List.of(keytool, "-keystore", file.toString()));
        command.addAll(List.of(
                "-genkeypair -alias smtp -keyalg EC -dname CN=smtp -ext san=ip:127.0.0.1 -storepass changeit -J-XX:TieredStopAtLevel=1"
                        .split(" ", -1)));
        assertThat(new ProcessBuilder(command)
                        .redirectErrorStream(true)
                        .redirectOutput(shared.resolve("keytool.log").toFile())
                        .start()
                        .waitFor())
                .isZero();
        KeyStore store = KeyStore.getInstance(file.toFile(), password);
        var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(store, password);
        serverTls = SSLContext.getInstance("TLS");
        serverTls.init(keys.getKeyManagers(), null, null);
        String pem = "-----BEGIN CERTIFICATE-----\n"
                + Base64.getMimeEncoder()
                        .encodeToString(store.getCertificate("smtp").getEncoded()) + "\n-----END CERTIFICATE-----\n";
        trusted = "mail.smtp.ca-file=" + Files.writeString(shared.resolve("ca.pem"), pem);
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
        "SENDER, 553, REFUSED",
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
        Path sendmail = script(
                directory.resolve("sendmail"),
                "echo \"$*\" >>$0.args; case $5 in gone*) echo unknown >&2; exit 67;; busy*) exit 75;; esac; cat >$0.eml");
        Path lookUp = script(directory.resolve("look up"), "echo \"$*\" >>\"$0.args\"; echo $2.x@example.org");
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
            assertThat(smtp.connections()).isZero();
        }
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
            webhooks.ops.uri=http://hooks/x  | "ops.uri" is not known
            """)
    void mistakeInTheConfigurationIsNamed(String setting, String complaint) {
        assertThatExceptionOfType(ConfigException.class)
                .isThrownBy(() -> config(setting))
                .withMessageContaining(complaint);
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

    private static Path script(Path file, String body) throws IOException {
        return Files.setPosixFilePermissions(
                Files.writeString(file, "#!/bin/sh\n" + body + "\n"), PosixFilePermissions.fromString("rwx------"));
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
            return channel.send("<job.0123456789abcdef@slurm.weir>", notice, channel.recipients(notice))
                    .answers();
        } finally {
            channel.hangUp();
        }
    }
}
