package weir.deploy.tests.bench;

import static com.google.common.base.Preconditions.checkState;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.bench.Row.format;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;

/** One job with very many steps, and one array with very many tasks: from the first event to the mail about it. */
public final class GiantsBenchmark {
    private final Workload workload = new Workload(Instant.now().getEpochSecond() - 600, 1);
    private final TestWeir weir;
    private final SmtpServer smtp;

    private GiantsBenchmark(TestWeir weir, SmtpServer smtp) {
        this.weir = weir;
        this.smtp = smtp;
    }

    public static void main(String[] args) throws IOException {
        var arguments = Arguments.of("giants [STEPS [TASKS]]", args);
        int steps = arguments.number(0, 10_000, 10);
        int tasks = arguments.number(1, 30_000, 20);
        try (var smtp = SmtpServer.start();
                var weir = TestWeir.create();
                var daemon = new Daemon(weir, smtp.settings())) {
            var giants = new GiantsBenchmark(weir, smtp);
            giants.compare("One job with %,d steps", steps, size -> List.of(giants.workload.single(size)));
            giants.compare("One array of %,d tasks", tasks, giants.workload::array);
            System.err.println(format("The giants took at most %d MB.", daemon.peakMegabytes()));
        }
    }

    private void compare(String measure, int size, IntFunction<List<Workload.Job>> jobs) {
        // The first round warms the JIT.
        secondsToMail(jobs.apply(size / 10));
        double tenth = secondsToMail(jobs.apply(size / 10));
        double whole = secondsToMail(jobs.apply(size));
        // The topics keep Kafka's default limit, so a larger record would have been rejected.
        boolean fits = weir.read(weir.topics().rejected()).isEmpty();
        Row.of(measure + ": first event to mail", size)
                .compare("%.1f s", Samples.of(whole), "a tenth", Samples.of(tenth))
                .target("at most 12×, no record over 1 MB", fits && whole <= 12 * tenth)
                .print();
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
        double seconds = Samples.secondsSince(started);
        // A mail that went at its deadline, without all of them, would flatter the time.
        String text = smtp.mails().get(0).text();
        checkState(
                array
                        ? Pattern.compile(format("(?i)completed +%,d\\b", jobs.size()))
                                .matcher(text)
                                .find()
                        : text.contains("core time"),
                "the mail is not complete:\n%s",
                text);
        return seconds;
    }
}
