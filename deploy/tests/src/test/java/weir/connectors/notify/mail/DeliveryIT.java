package weir.connectors.notify.mail;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.format.DateTimeFormatter.ofPattern;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;
import static weir.connectors.notify.outbox.SampleNotices.completed;
import static weir.connectors.notify.outbox.SampleNotices.ended;
import static weir.connectors.notify.outbox.SampleNotices.notice;
import static weir.connectors.notify.outbox.SampleNotices.outgoing;
import static weir.connectors.notify.outbox.SampleNotices.task;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.List;
import java.util.stream.LongStream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.SmtpServer.Stage;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Outgoing;

/** From the outbox to a real SMTP server, and to webhooks. */
class DeliveryIT {
    private static SmtpServer smtp;
    private static WebhookServer hooks;
    private static TestWeir weir;
    private static Outbox outbox;

    @BeforeAll
    static void start() throws IOException {
        hooks = new WebhookServer();
        smtp = SmtpServer.start();
        weir = TestWeir.create()
                .set(smtp.settings())
                .set("mail.from", "HPC <hpc@example.org>")
                .set("mail.rate", "1000/s")
                .set("mail.connections", 4)
                .set("mail.retry-delay", "200ms")
                .set("mail.digest-delay", "1s")
                .set("mail.smtp.timeout", "5m")
                .set("webhooks.ops.url", hooks.url("/ops"))
                .set("webhooks.ops.secret", "open sesame")
                .set("webhooks.ops.accounts", "ops")
                .set("webhooks.chat.url", hooks.url("/chat"))
                .set("webhooks.chat.format", "slack")
                .set("webhooks.chat.users", "chatty")
                .set("webhooks.chat.types", "failed,time-limit-90")
                .roles(ServiceRole.WORKERS)
                .start();
        outbox = new Outbox(weir);
    }

    @AfterAll
    static void stop() {
        weir.close();
        smtp.close();
        hooks.close();
    }

    @BeforeEach
    void reset() {
        smtp.clear();
        smtp.acceptAll();
        hooks.clear();
    }

    @Test
    void burstOf300IsAsManySeparateMailsOverFewConnections() {
        outbox.put(LongStream.rangeClosed(1, 300)
                .mapToObj(task -> ended("burst@example.org", task(1000, task)))
                .toList());

        List<Delivery> receipts =
                outbox.awaitReceipts(300, receipt -> "burst@example.org".equals(receipt.getRecipient()));

        assertThat(receipts).extracting(Delivery::getOutcome).containsOnly("sent");
        assertThat(smtp.mails())
                .extracting(ReceivedMail::messageId)
                .doesNotHaveDuplicates()
                .hasSize(300);
        assertThat(smtp.mails())
                .extracting(ReceivedMail::jobId)
                .startsWith("1000_1", "1000_2")
                .endsWith("1000_300");
        assertThat(smtp.connections()).isLessThan(10);
    }

    @Test
    void eachRecipientOfOneMailHasTheirOwnFate() {
        smtp.refuse(step -> switch (step.address()) {
            case "gone@example.org" -> "550 no such user";
            case "grey@example.org" -> smtp.refused().size() < 3 ? "450 greylisted" : null;
            default -> null;
        });

        Outgoing mail = outbox.put(ended("ada,gone@example.org,grey@example.org,-oQ/tmp", completed(20)));

        assertThat(outbox.awaitReceipts(4, mail))
                .extracting(Delivery::getRecipient, Delivery::getAddress, Delivery::getOutcome, Delivery::getAttempts)
                .containsExactlyInAnyOrder(
                        tuple("ada", "ada@example.org", "sent", 1L),
                        tuple("gone@example.org", "gone@example.org", "failed", 1L),
                        tuple("grey@example.org", "grey@example.org", "sent", 3L),
                        tuple("-oQ/tmp", null, "skipped", 0L));
        assertThat(outbox.awaitReceipts(4, mail))
                .extracting(Delivery::getReceiptKey)
                .doesNotContainNull()
                .doesNotHaveDuplicates();
        assertThat(smtp.mails())
                .flatExtracting(ReceivedMail::recipients)
                .containsExactly("ada@example.org", "grey@example.org");
        assertThat(smtp.refused())
                .filteredOn(step -> step.address().startsWith("gone"))
                .hasSize(1);
    }

    @Test
    void fullMailboxHoldsUpNobodyElse() {
        smtp.refuse(
                step -> step.stage() == Stage.DATA && step.address().startsWith("full") ? "452 mailbox full" : null);

        Outgoing stuck = outbox.put(ended("full@example.org", completed(30)));
        outbox.put(ended("bo@example.org", completed(31)));

        assertThat(smtp.awaitMails(1)).extracting(ReceivedMail::jobId).containsExactly("31");
        smtp.acceptAll();
        assertThat(outbox.awaitReceipts(1, stuck).get(0).getOutcome()).isEqualTo("sent");
    }

    @Test
    void mailWaitsWhileTheServerIsDownAndKeepsItsOrder() {
        smtp.stop();
        outbox.put(List.of(ended("cy@example.org", completed(40)), ended("cy@example.org", completed(41))));
        await().atMost(TestWeir.PATIENCE)
                .until(() -> weir.get("/metrics").body().contains("weir_route_down{kind=\"mail\"} 1"));
        assertThat(weir.cli("status").ok()).contains("DOWN: cannot reach 127.0.0.1:" + smtp.port());

        smtp.restart();

        assertThat(smtp.awaitMails(2)).extracting(ReceivedMail::jobId).containsExactly("40", "41");
    }

    @ParameterizedTest
    @CsvSource({
        "SENDER, 550 5.7.1 not today, 400",
        "RECIPIENT, 504 5.5.2 <ctl>: Helo command rejected, 420",
        "DATA, 550 5.4.5 Daily quota, 440"
    })
    void refusalThatHoldsForEverybodyIsAnOutageAndLosesNothing(Stage stage, String reply, long first) {
        smtp.refuse(step -> step.stage() == stage ? reply : null);
        outbox.put(LongStream.range(first, first + 10)
                .mapToObj(job -> ended("held" + job, completed(job)))
                .toList());
        await().atMost(TestWeir.PATIENCE)
                .until(() -> weir.get("/metrics").body().contains("weir_route_down{kind=\"mail\"} 1"));
        assertThat(weir.cli("status").stdout()).contains(reply);

        smtp.acceptAll();
        assertThat(outbox.awaitReceipts(10, receipt -> receipt.getJobId() >= first && receipt.getJobId() < first + 10))
                .extracting(Delivery::getOutcome)
                .containsOnly("sent");
        assertThat(smtp.mails()).hasSize(10);
    }

    @Test
    void noticeThatComesTwiceIsMailedOnce() {
        Outgoing twice = ended("di@example.org", completed(50));

        outbox.put(List.of(twice, twice, ended("di@example.org", completed(51))));

        assertThat(smtp.awaitMails(2)).extracting(ReceivedMail::jobId).containsExactly("50", "51");
    }

    @Test
    void burstOfTenThousandHoldsUpNobodyAndEachTaskIsToldOfOnce() {
        try (TestWeir late = TestWeir.create()
                .brokerOf(weir)
                .set(smtp.settings())
                .set("kafka.topic-prefix", "burst.")
                .set("kafka.partitions", 1)
                .set("mail.rate", "1000/s")
                .set("mail.digest-delay", "1s")) {
            // A mail has no turn until it has been fetched, so all is on the outbox before any worker starts.
            var queue = new Outbox(late.set("roles", "agent").start());
            queue.put(LongStream.rangeClosed(1, 10_000)
                    .mapToObj(task -> ended("flood@example.org", task(100_000, task)))
                    .toList());
            queue.put(ended("one@example.org", completed(60)));
            late.stop();

            late.set("roles", "workers").start();

            String digest = smtp.awaitMails(1, mail -> mail.type().equals("DIGEST"))
                    .get(0)
                    .text();

            List<String> order = smtp.mails().stream().map(ReceivedMail::jobId).toList();
            assertThat(order.indexOf("60")).isOne();
            assertThat(order.stream().filter(id -> id.startsWith("100000_")))
                    .containsExactlyElementsOf(LongStream.rangeClosed(1, 500)
                            .mapToObj(task -> "100000_" + task)
                            .toList());
            assertThat(digest).contains("COMPLETED, 9,500 tasks: 501-10000\n");
            assertThat(order).hasSize(502);
            List<Delivery> receipts =
                    queue.awaitReceipts(10_001, receipt -> "flood@example.org".equals(receipt.getRecipient()));
            assertThat(receipts.stream().map(Delivery::getJobId).distinct().count())
                    .isEqualTo(receipts.size())
                    .isEqualTo(10_001);
        }
    }

    @Test
    void retrySendsWhatFailedToThoseItMissedAndOnlyOnce() {
        smtp.refuse(step -> step.address().startsWith("typo") ? "550 relaying denied" : null);
        Outgoing mail = outbox.put(ended("typo@example.org,fine@example.org", completed(70)));
        outbox.awaitReceipts(2, mail);
        smtp.acceptAll();

        assertThat(weir.cli("mail", "retry", "--dry-run", "70").ok())
                .isEqualTo("lab/70 mail to typo@example.org: 550 relaying denied\n1 message would be queued again.\n");
        String lately = LocalDateTime.now(ZoneOffset.UTC).minusHours(1).format(ofPattern("uuuu-MM-dd'T'HH:mm"));
        String since = "/api/v1/mail/retry?dry_run=true&jobs=70&since=" + lately;
        assertThat(weir.adminPost(since + "&tz=UTC", new byte[0]).body()).contains("1 message");
        assertThat(weir.adminPost(since + "&tz=America/Denver", new byte[0]).body())
                .contains("Nothing");
        assertThat(weir.cli("mail", "retry", "70").ok()).endsWith("1 message queued again.\n");
        weir.cli("mail", "retry", "70").ok();
        outbox.awaitReceipts(1, outbox.put(ended("typo@example.org", completed(71))));

        List<ReceivedMail> mails = smtp.mails(it -> it.jobId().equals("70"));
        assertThat(mails)
                .extracting(ReceivedMail::recipients)
                .containsExactly(List.of("fine@example.org"), List.of("typo@example.org"));
        assertThat(mails.get(1).messageId()).isEqualTo(mails.get(0).messageId());
        assertThat(weir.cli("mail", "retry", "70").ok()).isEqualTo("Nothing to send again.\n");
    }

    @Test
    void testMailShowsTheServersAnswer() {
        assertThat(weir.cli("mail", "test", "ada").ok()).startsWith("Sent to ada@example.org (SMTP to 127.0.0.1:");
        assertThat(smtp.mails()).singleElement().satisfies(mail -> {
            assertThat(mail.subject()).isEqualTo("Test mail from Weir");
            assertThat(mail.sender()).isEqualTo("hpc@example.org");
            assertThat(mail.header("From")).isEqualTo("HPC <hpc@example.org>");
        });

        smtp.refuse(step -> step.stage() == Stage.RECIPIENT ? "550 no such user" : null);
        var refused = weir.cli("mail", "test", "nobody@example.org");
        assertThat(refused.exitCode()).isEqualTo(1);
        assertThat(refused.stderr()).contains("550 no such user");
        assertThat(weir.cli("mail", "test", "no address").exitCode()).isEqualTo(2);
        assertThat(weir.post("/api/v1/mail/test?to=ada", new byte[0]).status()).isEqualTo(401);
    }

    @Test
    void jsonPostIsSignedAndTriedAgainUnderTheSameId() throws GeneralSecurityException {
        hooks.answer(503, 429);

        outbox.put(ended("", completed(80).setAccount("ops")));

        List<WebhookServer.Post> posts = hooks.awaitPosts(3);
        var post = posts.get(2);
        String id = post.headers().getFirst("webhook-id");
        var mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec("open sesame".getBytes(UTF_8), "HmacSHA256"));
        byte[] signature = mac.doFinal(
                (id + "." + post.headers().getFirst("webhook-timestamp") + "." + post.body()).getBytes(UTF_8));
        assertThat(post.headers().getFirst("webhook-signature"))
                .isEqualTo("v1," + Base64.getEncoder().encodeToString(signature));
        assertThat(posts)
                .allMatch(each -> each.path().equals("/ops")
                        && each.json().get("id").asText().equals(id));
        assertThat(post.json().get("state").asText()).isEqualTo("COMPLETED");
        assertThat(post.json().at("/runs/0/cpu_efficiency").asDouble()).isEqualTo(90.0);
    }

    @Test
    void redirectIsAFailureAndIsNotFollowed() {
        hooks.answer(307);

        outbox.put(ended("", completed(81).setAccount("ops")));

        assertThat(outbox.awaitReceipts(1, receipt -> receipt.getKind().equals("webhook") && receipt.getJobId() == 81))
                .extracting(Delivery::getOutcome, Delivery::getDetail)
                .containsExactly(tuple("failed", "HTTP 307"));
        assertThat(hooks.posts()).extracting(WebhookServer.Post::path).containsExactly("/ops");
    }

    @Test
    void chatGetsTheTypesItAskedForAndNoMarkupOfTheUsers() {
        outbox.put(List.of(
                ended("", completed(82).setUserName("chatty")),
                outgoing(notice(
                        MailType.FAILED,
                        "",
                        completed(83).setUserName("chatty").setState("TIMEOUT").setJobName("`<!channel> @all")))));

        var post = hooks.awaitPosts(1).get(0);

        assertThat(post.json().get("text").asText())
                .isEqualTo("Job 83 timed out: `'&lt;!channel&gt; @all` of `chatty` on `lab`");
        assertThat(post.json().at("/attachments/0/text").asText()).contains("CPU 90.00% · Memory 75.00%");
    }
}
