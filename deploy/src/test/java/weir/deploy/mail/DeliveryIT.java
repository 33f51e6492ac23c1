package weir.deploy.mail;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;
import static weir.connectors.outbox.SampleNotices.completed;
import static weir.connectors.outbox.SampleNotices.ended;
import static weir.connectors.outbox.SampleNotices.task;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import weir.deploy.testing.ReceivedMail;
import weir.deploy.testing.SmtpServer;
import weir.deploy.testing.SmtpServer.Stage;
import weir.deploy.testing.TestWeir;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Outgoing;

/** From the outbox to a real SMTP server. */
class DeliveryIT {
    private static SmtpServer smtp;
    private static TestWeir weir;
    private static Outbox outbox;

    @BeforeAll
    static void start() {
        smtp = SmtpServer.start();
        weir = TestWeir.create()
                .set(smtp.settings())
                .set("mail.from", "HPC <hpc@example.org>")
                .set("mail.rate", "1000/s")
                .set("mail.retry-delay", "200ms")
                .only(new MailFeature())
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
        smtp.acceptAll();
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
        var worker = weir.service().find(Mailroom.class).orElseThrow().workers().get("mail");
        await().atMost(TestWeir.PATIENCE).until(() -> worker.outage().isPresent());
        assertThat(worker.outage().orElseThrow()).startsWith("cannot reach 127.0.0.1:" + smtp.port());

        smtp.restart();

        assertThat(smtp.awaitMails(2)).extracting(ReceivedMail::jobId).containsExactly("40", "41");
    }

    @Test
    void noticeThatComesTwiceIsMailedOnce() {
        Outgoing twice = ended("di@example.org", completed(50));

        outbox.put(List.of(twice, twice, ended("di@example.org", completed(51))));

        assertThat(smtp.awaitMails(2)).extracting(ReceivedMail::jobId).containsExactly("50", "51");
    }
}
