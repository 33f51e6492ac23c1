package weir.deploy.tests.bench;

import static weir.connectors.notify.outbox.SampleNotices.ended;
import static weir.connectors.notify.outbox.SampleNotices.task;
import static weir.deploy.tests.bench.Row.format;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import weir.connectors.notify.mail.SmtpRoute;
import weir.connectors.notify.mail.SmtpSettings;
import weir.connectors.slurm.spool.Spool;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;

/**
 * How long a single job's mail takes on an otherwise silent cluster, from Slurm's call of the hook to the SMTP server,
 * against the window plus three seconds. Then how fast mail can go at all, against handing the server one finished
 * message over and over.
 */
public final class MailBenchmark {
    static final Map<String, Object> UNPACED = Map.of("mail.rate", "100000/s");

    private MailBenchmark() {}

    public static void main(String[] args) throws Exception {
        var arguments = Arguments.of("mail [JOBS [MAILS]]", args);
        int mails = arguments.number(1, 3000, 10);
        latency(arguments.number(0, 3));
        throughput(mails);
    }

    private static void latency(int jobs) throws Exception {
        try (var smtp = SmtpServer.start();
                var weir = TestWeir.create();
                var lab = Lab.create()) {
            new Spool(weir.spoolDir()).create();
            lab.hooks(weir.spoolDir()).start();
            Map<String, Object> sacct = WaitBenchmark.bySacct(lab);
            double bound = weir.config().processor().window().plusSeconds(3).toMillis() / 1e3;
            for (var source : List.of(lab.sqlSettings(), sacct)) {
                var seconds = new Samples();
                try (var daemon = new Daemon(weir, Daemon.both(source, smtp.settings()))) {
                    for (int job = 0; job < jobs; job++) {
                        seconds.add(oneJob(lab, weir, smtp));
                    }
                }
                Row.of("One job's mail, from the hook to the server, by %s", source.equals(sacct) ? "`sacct`" : "SQL")
                        .median("%.1f s", seconds)
                        .target(format("each within the window and 3 s, %.0f s", bound), seconds.max() <= bound)
                        .print();
            }
        }
    }

    private static double oneJob(Lab lab, TestWeir weir, SmtpServer smtp) {
        long job = lab.sbatch("alice", "--mail-type=END", "--mail-user=alice@example.org", "--wrap=sleep 1");
        ReceivedMail mail =
                smtp.awaitMails(1, it -> it.jobId().equals(Long.toString(job))).get(0);
        if (!mail.text().contains("core time")) {
            throw new IllegalStateException("the mail has no figures:\n" + mail.text());
        }
        long called = weir.read(weir.topics().mailRequests()).stream()
                .filter(entry -> entry.value().getJobId() == job)
                .findFirst()
                .orElseThrow()
                .value()
                .getStamp();
        return mail.time().toEpochMilli() / 1e3 - called / 1e6;
    }

    private static void throughput(int mails) throws IOException {
        try (var smtp = SmtpServer.start()) {
            List<ReceivedMail> sent = sendFromOutbox(smtp, UNPACED, mails);

            smtp.clear();
            var bare = new SmtpRoute(
                    new SmtpSettings(
                            "127.0.0.1",
                            smtp.port(),
                            SmtpSettings.Tls.NONE,
                            null,
                            null,
                            null,
                            null,
                            Duration.ofMinutes(1),
                            Duration.ofMinutes(1)),
                    "slurm@example.org");
            for (int i = 0; i < mails; i++) {
                bare.deliver(sent.get(0).message(), sent.get(0).recipients());
            }
            bare.hangUp();
            Row.of("Mails written, sent and their receipts stored, of %,d", mails)
                    .compare(
                            "%.0f/s",
                            Samples.of(rate(sent)),
                            "one finished message over and over",
                            Samples.of(rate(smtp.mails())))
                    .settings(UNPACED)
                    .print();
        }
    }

    /** Has a new Weir send so many mails, and too few to each recipient for a digest. */
    @SuppressWarnings("FutureReturnValueIgnored") // flush reports a failure
    static List<ReceivedMail> sendFromOutbox(SmtpServer smtp, Map<String, Object> changed, int mails)
            throws IOException {
        smtp.clear();
        try (var weir = TestWeir.create();
                var daemon = new Daemon(weir, Daemon.both(changed, smtp.settings()))) {
            for (int task = 1; task <= mails; task++) {
                var outgoing = ended("user" + task % Math.max(50, mails / 100) + "@example.org", task(1000, task));
                weir.log().append(weir.topics().outbox(), outgoing.getId(), outgoing);
            }
            weir.log().flush();
            return smtp.awaitMails(mails);
        }
    }

    /** Over the second half, when the code is warm. */
    static double rate(List<ReceivedMail> mails) {
        int from = mails.size() / 2;
        return (mails.size() - 1 - from)
                * 1e9
                / Duration.between(
                                mails.get(from).time(),
                                mails.get(mails.size() - 1).time())
                        .toNanos();
    }
}
