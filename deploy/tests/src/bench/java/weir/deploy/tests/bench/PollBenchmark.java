package weir.deploy.tests.bench;

import static org.awaitility.Awaitility.await;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import weir.connectors.slurm.scheduler.SchedulerPoller;
import weir.connectors.slurm.scheduler.SchedulerSettings;
import weir.deploy.tests.testing.MadeUpCluster;
import weir.deploy.tests.testing.TestWeir;

/**
 * One poll of a large cluster against its interval. The commands print prepared output, so slurmctld's own time is not
 * in it.
 */
public final class PollBenchmark {
    private static final Duration INTERVAL = Duration.ofMinutes(1);
    private static final int KAFKA_LIMIT = 1 << 20;
    private static final int USERS = 1000;
    private static final int ROUNDS = 7;
    private static final int SCRAPES = 21;

    private PollBenchmark() {}

    public static void main(String[] args) throws Exception {
        var arguments = Arguments.of("poll [NODES [JOBS]]", args);
        int nodes = arguments.number(0, 5000);
        int jobs = arguments.number(1, 100_000);
        Jvm.moveToShippedOptions(PollBenchmark.class, args);
        Path commands = Files.createTempDirectory("weir-poll");
        try (TestWeir weir = TestWeir.create().start()) {
            new MadeUpCluster(Instant.now().getEpochSecond(), USERS).commands(commands, nodes, jobs);
            Row.of("One poll of %,d nodes and %,d queued jobs, parsed and acknowledged by Kafka", nodes, jobs)
                    .compare("%.2f s", poll(weir, commands), "the interval", Samples.of(INTERVAL.toSeconds()))
                    .print();
            sizes(weir);
            scrape(weir, commands.resolve("calls"));
        } finally {
            MoreFiles.deleteRecursively(commands, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    private static Samples poll(TestWeir weir, Path commands) throws InterruptedException {
        var poller = new SchedulerPoller(
                new SchedulerSettings(
                        true, false, Optional.of(commands), INTERVAL, INTERVAL, Duration.ofMinutes(15), 2000),
                weir.service().index().orElseThrow(),
                weir.log(),
                Clock.systemUTC(),
                weir.service().monitoring());
        var seconds = new Samples();
        for (int round = 0; round < ROUNDS; round++) {
            long began = System.nanoTime();
            poller.once(Instant.now());
            seconds.add(Samples.secondsSince(began));
        }
        return seconds;
    }

    private static void sizes(TestWeir weir) {
        var topic = weir.topics().samples();
        var serializer = weir.log().serdes().of(topic).serializer();
        var sizes = weir.read(topic).stream()
                .mapToInt(entry -> serializer.serialize(topic.name(), entry.value()).length)
                .summaryStatistics();
        Row.of("That poll's samples")
                .weir("%d records, %,d bytes", sizes.getCount() / ROUNDS, sizes.getSum() / ROUNDS)
                .result("the largest is %.2f of Kafka's limit", (double) sizes.getMax() / KAFKA_LIMIT)
                .print();
    }

    private static void scrape(TestWeir weir, Path calls) throws Exception {
        await().atMost(TestWeir.PATIENCE)
                .until(() -> weir.get("/metrics").body().contains("weir_sdiag"));
        int callsBefore = Files.readAllLines(calls).size();
        var millis = new Samples();
        String body = "";
        for (int scrape = 0; scrape < SCRAPES; scrape++) {
            long began = System.nanoTime();
            body = weir.get("/metrics").body();
            millis.addMillisSince(began);
        }
        Row.of(
                        "A scrape of %,d series",
                        body.lines().filter(line -> line.startsWith("weir_")).count())
                .median("%.0f ms", millis)
                .target("no Slurm command", Files.readAllLines(calls).size() == callsBefore)
                .print();
    }
}
