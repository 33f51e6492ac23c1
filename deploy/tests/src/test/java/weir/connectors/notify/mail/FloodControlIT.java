package weir.connectors.notify.mail;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.connectors.notify.outbox.SampleNotices.completed;
import static weir.connectors.notify.outbox.SampleNotices.ended;

import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.SmtpServer.Stage;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Delivery;

class FloodControlIT {
    private static final int RELAY_LIMIT = 10;
    private static final int RATE = 12;

    private static SmtpServer smtp;
    private static TestWeir weir;
    private static Outbox outbox;

    @BeforeAll
    static void start() {
        smtp = SmtpServer.start();
        weir = TestWeir.create()
                .set(smtp.settings())
                .set("mail.rate", RATE + "/s")
                .set("mail.digest-threshold", 5)
                .set("mail.digest-delay", "200ms")
                .roles(ServiceRole.WORKERS)
                .start();
        outbox = new Outbox(weir);
    }

    @AfterAll
    static void stop() {
        weir.close();
        smtp.close();
    }

    @BeforeEach
    void reset() {
        smtp.clear();
    }

    /** Weir's rate is set a little above the relay's limit, so that both the pacing and the back-off are needed. */
    @Test
    void hundredJobsEndTogetherAndTheRelayTakesTenASecond() {
        List<Instant> tries = new CopyOnWriteArrayList<>();
        smtp.refuse(step -> {
            if (step.stage() != Stage.RECIPIENT) {
                return null;
            }
            Instant now = Instant.now();
            tries.add(now);
            boolean tooMany =
                    smtp.mails(mail -> mail.time().isAfter(now.minusSeconds(1))).size() >= RELAY_LIMIT;
            return tooMany || tries.size() == 1 ? "451 4.7.0 too many messages" : null;
        });

        outbox.put(LongStream.rangeClosed(1, 100)
                .mapToObj(job -> ended("user" + job % 20, completed(job)))
                .toList());
        smtp.awaitMails(100);

        assertThat(outbox.awaitReceipts(100, receipt -> receipt.getRecipient().startsWith("user")))
                .extracting(Delivery::getOutcome)
                .containsOnly("sent");
        assertThat(smtp.mails())
                .extracting(ReceivedMail::jobId)
                .doesNotHaveDuplicates()
                .hasSize(100);
        assertThat(smtp.refused()).hasSizeBetween(1, 25);
        assertThat(tries)
                .allSatisfy(start -> assertThat(tries.stream()
                                .filter(time -> !time.isBefore(start) && time.isBefore(start.plusSeconds(1))))
                        .hasSizeLessThanOrEqualTo(RATE));
    }

    @Test
    void retryBringsBackTheMembersOfADigestThatWasRefused() {
        smtp.refuse(step -> step.stage() == Stage.DATA && smtp.mails().size() == 5 ? "552 too large" : null);
        outbox.put(LongStream.rangeClosed(201, 206)
                .mapToObj(job -> ended("ada", completed(job)))
                .toList());
        outbox.awaitReceipts(
                1, receipt -> receipt.getJobId() == 0 && receipt.getOutcome().equals("failed"));
        smtp.acceptAll();

        assertThat(weir.cli("mail", "retry").ok())
                .isEqualTo("lab/206 mail to ada: 552 too large\n1 message queued again.\n");

        assertThat(smtp.awaitMails(6).get(5).text()).contains("COMPLETED, 1 job: 206\n");
        outbox.awaitReceipts(2, receipt -> receipt.getJobId() == 0);
        // A message leaves the queue only after Kafka has its receipt.
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(
                        () -> assertThat(weir.cli("status").ok())
                                .containsPattern(
                                        "mail.*SMTP to 127.0.0.1:\\d+, at most 12/s; 0 queued, \\d+ sent, 2 digested, 1 failed"));
        assertThat(weir.get("/metrics").body()).contains("weir_messages_total{kind=\"mail\",outcome=\"failed\"} 1.0");
    }
}
