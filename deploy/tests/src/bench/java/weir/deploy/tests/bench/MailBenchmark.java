package weir.deploy.tests.bench;

import static weir.connectors.notify.outbox.SampleNotices.ended;
import static weir.connectors.notify.outbox.SampleNotices.task;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import weir.connectors.notify.mail.SmtpRoute;
import weir.connectors.notify.mail.SmtpSettings;
import weir.connectors.slurm.spool.Spool;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;

/**
 * How long a single job's mail takes on an otherwise silent cluster, from Slurm's call of the hook to the SMTP server,
 * against the window plus three seconds. Then how fast mail can go at all, against handing the server one finished
 * message over and over. The optional arguments are the numbers of jobs and of mails.
 */
public final class MailBenchmark {
    private MailBenchmark() {}

    public static void main(String[] args) throws Exception {
        latency(args.length > 0 ? Integer.parseInt(args[0]) : 5);
        throughput(args.length > 1 ? Integer.parseInt(args[1]) : 3000);
    }

    private static void latency(int jobs) throws Exception {
        try (var smtp = SmtpServer.start();
                var weir = TestWeir.create().set(smtp.settings());
                var lab = Lab.create()) {
            new Spool(weir.spoolDir()).create();
            lab.hooks(weir.spoolDir()).start();
            Map<String, Object> sql = Map.of(
                    "accounting.source",
                    "sql",
                    "accounting.url",
                    lab.jdbcUrl(),
                    "accounting.user",
                    Lab.DB_USER,
                    "accounting.password",
                    Lab.DB_PASSWORD);
            Map<String, Object> sacct = Map.of("accounting.source", "sacct", "accounting.sacct", lab.program("sacct"));
            for (var source : List.of(sql, sacct)) {
                weir.set(source).startProcess();
                double bound = weir.config().processor().window().plusSeconds(3).toMillis() / 1e3;
                double[] seconds = new double[jobs];
                for (int i = 0; i < jobs; i++) {
                    seconds[i] = oneJob(lab, weir, smtp);
                }
                Arrays.sort(seconds);
                System.out.printf(
                        "%-5s  hook to server, %d jobs: median %.2f s, slowest %.2f s, which is %.2f of the window plus 3 s%n",
                        source.get("accounting.source"),
                        jobs,
                        seconds[jobs / 2],
                        seconds[jobs - 1],
                        seconds[jobs - 1] / bound);
                weir.stop();
            }
        }
    }

    private static double oneJob(Lab lab, TestWeir weir, SmtpServer smtp) {
        long job = lab.sbatch("alice", "--mail-type=END", "--mail-user=alice@example.org", "--wrap=sleep 2");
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

    @SuppressWarnings("FutureReturnValueIgnored") // flush reports a failure
    private static void throughput(int mails) {
        try (var smtp = SmtpServer.start();
                var weir = TestWeir.create()
                        .set(smtp.settings())
                        .set("mail.rate", "100000/s")
                        .set("mail.digest-threshold", 0)
                        .roles(ServiceRole.WORKERS)
                        .start()) {
            for (int task = 1; task <= mails; task++) {
                var outgoing = ended("user" + task % 50 + "@example.org", task(1000, task));
                weir.log().append(weir.topics().outbox(), outgoing.getId(), outgoing);
            }
            weir.log().flush();
            List<ReceivedMail> sent = smtp.awaitMails(mails);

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
            System.out.printf(
                    "unpaced, with a receipt for each: %.0f mails/s; one finished message over and over: %.0f/s; ratio %.2f%n",
                    rate(sent), rate(smtp.mails()), rate(sent) / rate(smtp.mails()));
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
