package weir.deploy.tests.bench;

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
    /** With no accounting to ask, a mail goes when the window closes, and that would cut the time short. */
    private static final Map<String, Object> PATIENT = Map.of("stats.window", "1h", "mail.deadline", "1h");

    private record Mailed(double seconds, boolean complete) {}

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
        for (var changed : List.of(PATIENT, Map.<String, Object>of())) {
            try (var smtp = SmtpServer.start();
                    var weir = TestWeir.create();
                    var daemon = new Daemon(weir, Daemon.both(changed, smtp.settings()))) {
                var giants = new GiantsBenchmark(weir, smtp);
                giants.measure("One job with %,d steps", steps, size -> List.of(giants.workload.single(size)), changed);
                giants.measure("One array of %,d tasks", tasks, giants.workload::array, changed);
                System.err.println(format("The giants took at most %d MB.", daemon.peakMegabytes()));
            }
        }
    }

    private void measure(String what, int size, IntFunction<List<Workload.Job>> jobs, Map<String, Object> changed) {
        Row row = Row.of(what + ": first event to mail", size).settings(changed);
        // The first round warms the JIT.
        mail(jobs.apply(size / 10));
        if (changed.isEmpty()) {
            Mailed whole = mail(jobs.apply(size));
            row.weir("%.1f s", whole.seconds())
                    .result(
                            whole.complete()
                                    ? "complete"
                                    : "incomplete: with no accounting to ask, it went at the window's close")
                    .print();
            return;
        }
        Mailed tenth = mail(jobs.apply(size / 10));
        Mailed whole = mail(jobs.apply(size));
        // The topics keep Kafka's default limit, so a larger record would have been rejected.
        boolean sound = whole.complete() && weir.read(weir.topics().rejected()).isEmpty();
        row.compare("%.1f s", Samples.of(whole.seconds()), "a tenth", Samples.of(tenth.seconds()))
                .target("at most 12×, complete, no record over 1 MB", sound && whole.seconds() <= 12 * tenth.seconds())
                .print();
    }

    private Mailed mail(List<Workload.Job> jobs) {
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
        String sign = array ? format("(?i)completed +%,d\\b", jobs.size()) : "core time";
        return new Mailed(
                seconds,
                Pattern.compile(sign).matcher(smtp.mails().get(0).text()).find());
    }
}
