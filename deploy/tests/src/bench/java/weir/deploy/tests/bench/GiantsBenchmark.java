package weir.deploy.tests.bench;

import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.bench.Limit.format;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;

/** One job with very many steps, and one array with very many tasks: from the first event to the mail about it. */
final class Giants {
    private final Workload workload = new Workload(Instant.now().getEpochSecond() - 600, 1);
    private final TestWeir weir;
    private final SmtpServer smtp;

    private Giants(TestWeir weir, SmtpServer smtp) {
        this.weir = weir;
        this.smtp = smtp;
    }

    static void measure(int steps, int tasks, Consumer<Limit> table) throws IOException {
        try (var smtp = SmtpServer.start();
                var weir = TestWeir.create();
                var daemon = new Daemon(
                        weir,
                        Map.of(
                                "accounting.source",
                                "none",
                                "mail.smtp.host",
                                "127.0.0.1",
                                "mail.smtp.port",
                                smtp.port(),
                                "mail.deadline",
                                "1h",
                                "stats.window",
                                "1h"))) {
            var giants = new Giants(weir, smtp);
            table.accept(
                    giants.compare("One job with %,d steps", steps, size -> List.of(giants.workload.single(size))));
            table.accept(giants.compare("One array of %,d tasks", tasks, giants.workload::array));
            System.err.println(format("The giants took at most %d MB.", daemon.peakMegabytes()));
        }
    }

    private Limit compare(String measure, int size, IntFunction<List<Workload.Job>> jobs) {
        // The first round warms the JIT.
        secondsToMail(jobs.apply(size / 10));
        double tenth = secondsToMail(jobs.apply(size / 10));
        double whole = secondsToMail(jobs.apply(size));
        // The topics keep Kafka's default limit, so a larger record would have been rejected or have stopped the
        // ledger.
        boolean fits = weir.read(weir.topics().rejected()).isEmpty();
        return new Limit(
                format(measure, size),
                format("%.1f s", whole),
                format("a tenth, %.1f s", tenth),
                format("%.1f×", whole / tenth) + (fits ? "" : ", with rejects"),
                "at most 12×, no record over 1 MB",
                fits && whole <= 12 * tenth);
    }

    private double secondsToMail(List<Workload.Job> jobs) {
        smtp.clear();
        var last = jobs.get(jobs.size() - 1);
        boolean array = last.array() != 0;
        var request = MailRequest.newBuilder()
                .setId("giant-" + last.id())
                .setCluster(Workload.CLUSTER)
                .setJobId(last.id())
                .setStamp(Events.stampOfSecond(last.end()))
                .setType(MailType.ENDED)
                .setArraySummary(array)
                .setArrayJobId(array ? last.array() : null)
                .setRecipients("user1@example.org")
                .setSubject("")
                .setEnv(Map.of("SLURM_ARRAY_TASK_COUNT", Integer.toString(jobs.size())))
                .build();
        long started = System.nanoTime();
        jobs.forEach(job -> workload.eventsOf(job).forEach(weir.log()::append));
        weir.log().append(weir.topics().mailRequests(), RunKey.job(Workload.CLUSTER, last.id()), request);
        await().atMost(Daemon.PATIENCE)
                .pollInterval(Duration.ofMillis(20))
                .until(() -> !smtp.mails().isEmpty());
        return Limit.secondsSince(started);
    }
}
