package weir.connectors.notify.mail;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.connectors.notify.outbox.SampleNotices.ended;
import static weir.connectors.notify.outbox.SampleNotices.task;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import weir.connectors.notify.outbox.SampleNotices;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;

/** {@code kill -9} in the middle of a burst. For a longer run, set the property weir.kills. */
class CrashIT {
    private static final int MAILS = 1000;
    private static final int RECIPIENTS = 4;
    private static final int FOLDED = 40;

    @Test
    void killsLoseNothingAndRepeatAtMostTheMailInFlight() {
        int[] points = new Random(6)
                .ints(Integer.getInteger("weir.kills", 2), 1, MAILS - 100)
                .sorted()
                .toArray();
        try (var smtp = SmtpServer.start();
                var broker = TestWeir.create().roles(ServiceRole.AGENT).start();
                var weir = TestWeir.create().brokerOf(broker).set(smtp.settings())) {
            weir.set("roles", "workers")
                    .set("mail.rate", "1000/s")
                    .set("mail.digest-threshold", MAILS / RECIPIENTS)
                    .set("mail.digest-window", "1h")
                    .set("mail.digest-delay", "500ms")
                    .set("mail.smtp.timeout", "5m")
                    // The new process takes the dead one's place at once, without waiting for its session to end.
                    .set("kafka.properties.group.instance.id", "only");
            var outbox = new Outbox(broker);
            outbox.put(LongStream.rangeClosed(1, MAILS)
                    .mapToObj(task -> ended("user" + task % RECIPIENTS + "@example.org", task(5000, task)))
                    .toList());

            for (int point : points) {
                weir.launch();
                smtp.awaitMails(point);
                weir.kill();
            }
            // These are over the threshold, which the new process can know only from the receipts.
            outbox.put(LongStream.rangeClosed(MAILS + 1, MAILS + FOLDED)
                    .mapToObj(task -> ended("user0@example.org", task(5000, task)))
                    .toList());
            killInFlight(weir, smtp, mail -> mail.type().equals("DIGEST"));
            weir.launch();
            outbox.awaitReceipts(MAILS + FOLDED + 1, receipt -> true);

            var seen = new HashSet<String>();
            List<ReceivedMail> repeats = smtp.mails(mail -> !seen.add(mail.messageId()));
            System.out.println((points.length + 1) + " kills repeated " + repeats.size() + " mails");
            assertThat(repeats).hasSizeBetween(1, points.length + 1);
            assertThat(seen).hasSize(MAILS + 1);
            assertThat(smtp.mails().stream()
                            .map(ReceivedMail::jobId)
                            .filter(id -> !id.isEmpty())
                            .distinct())
                    .containsExactlyInAnyOrderElementsOf(IntStream.rangeClosed(1, MAILS)
                            .mapToObj(task -> "5000_" + task)
                            .toList());
            assertThat(smtp.mails(mail -> mail.type().equals("DIGEST")))
                    .hasSize(2)
                    .allSatisfy(digest -> assertThat(digest.text()).contains("COMPLETED, 40 tasks: 1001-1040\n"));
        }
    }

    @Test
    void killWithEveryConnectionAtItsWorstMomentRepeatsOneMailForEach() {
        int connections = 8;
        try (var smtp = SmtpServer.start();
                var broker = TestWeir.create().roles(ServiceRole.AGENT).start();
                var weir = TestWeir.create().brokerOf(broker).set(smtp.settings())) {
            weir.set("roles", "workers")
                    .set("mail.rate", "1000/s")
                    .set("mail.connections", connections)
                    .set("kafka.properties.group.instance.id", "only");
            var outbox = new Outbox(broker);
            outbox.put(LongStream.rangeClosed(1, 200)
                    .mapToObj(job -> ended("user" + job % 20, SampleNotices.completed(job)))
                    .toList());
            var arrived = new AtomicInteger();
            var killed = new CompletableFuture<Void>();
            smtp.onMail(mail -> {
                if (arrived.incrementAndGet() > 100) {
                    killed.join();
                }
            });
            try {
                weir.launch();
                smtp.awaitMails(100 + connections);
                weir.kill();
            } finally {
                killed.complete(null);
            }
            weir.launch();
            outbox.awaitReceipts(200, receipt -> true);

            assertThat(smtp.mails()).hasSize(200 + connections);
            assertThat(smtp.mails().stream().map(ReceivedMail::messageId).distinct())
                    .hasSize(200);
            assertThat(smtp.mails().stream()
                            .collect(groupingBy(ReceivedMail::recipients))
                            .values())
                    .allSatisfy(mails -> assertThat(mails.stream()
                                    .map(mail -> Long.valueOf(mail.jobId()))
                                    .toList())
                            .isSorted());
        }
    }

    /** Kills when the server has the mail and has not said so: the worst moment. */
    private static void killInFlight(TestWeir weir, SmtpServer smtp, Predicate<ReceivedMail> which) {
        var arrived = new CompletableFuture<String>();
        var killed = new CompletableFuture<Void>();
        smtp.onMail(mail -> {
            if (which.test(mail) && arrived.complete(mail.messageId())) {
                killed.join();
            }
        });
        try {
            weir.launch();
            await().atMost(TestWeir.PATIENCE)
                    .pollInterval(Duration.ofMillis(20))
                    .until(arrived::isDone);
            weir.kill();
        } finally {
            killed.complete(null);
        }
    }
}
