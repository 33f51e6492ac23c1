package weir.deploy.tests.bench;

import static org.awaitility.Awaitility.await;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import weir.connectors.slurm.scheduler.SchedulerPoller;
import weir.connectors.slurm.scheduler.SchedulerSettings;
import weir.deploy.tests.testing.MadeUpCluster;
import weir.deploy.tests.testing.TestWeir;

/**
 * One poll of a large cluster against its interval. The commands print prepared output, so slurmctld's own time is not
 * in it. The optional arguments are the numbers of nodes and of jobs.
 */
public final class PollBenchmark {
    private static final Duration INTERVAL = Duration.ofMinutes(1);
    private static final int KAFKA_LIMIT = 1 << 20;
    private static final int USERS = 1000;
    private static final int ROUNDS = 7;
    private static final int SCRAPES = 21;

    private PollBenchmark() {}

    public static void main(String[] args) throws Exception {
        int nodes = args.length > 0 ? Integer.parseInt(args[0]) : 5000;
        int jobs = args.length > 1 ? Integer.parseInt(args[1]) : 100_000;
        Path commands = Files.createTempDirectory("weir-poll");
        try (TestWeir weir = TestWeir.create().start()) {
            new MadeUpCluster(Instant.now().getEpochSecond(), USERS).commands(commands, nodes, jobs);
            System.out.printf(Locale.US, "%,d nodes and %,d queued jobs of %,d users%n", nodes, jobs, USERS);
            poll(weir, commands);
            sizes(weir);
            scrape(weir, commands.resolve("calls"));
        } finally {
            MoreFiles.deleteRecursively(commands, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    private static void poll(TestWeir weir, Path commands) throws InterruptedException {
        var poller = new SchedulerPoller(
                new SchedulerSettings(
                        true, false, Optional.of(commands), INTERVAL, INTERVAL, Duration.ofMinutes(15), 2000),
                weir.service().index().orElseThrow(),
                weir.log(),
                Clock.systemUTC(),
                weir.service().monitoring());
        double[] seconds = new double[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            long began = System.nanoTime();
            poller.once(Instant.now());
            seconds[round] = (System.nanoTime() - began) / 1e9;
        }
        double first = seconds[0];
        Arrays.sort(seconds);
        System.out.printf(
                Locale.US,
                "poll, parsed and acknowledged: first %.2f s, median %.2f s = %.3f of the interval%n",
                first,
                seconds[ROUNDS / 2],
                seconds[ROUNDS / 2] / INTERVAL.toSeconds());
    }

    private static void sizes(TestWeir weir) {
        var topic = weir.topics().samples();
        var serializer = weir.log().serdes().of(topic).serializer();
        var sizes = weir.read(topic).stream()
                .mapToInt(entry -> serializer.serialize(topic.name(), entry.value()).length)
                .summaryStatistics();
        System.out.printf(
                Locale.US,
                "samples: %d records and %,d bytes a poll; the largest is %,d bytes = %.2f of Kafka's limit%n",
                sizes.getCount() / ROUNDS,
                sizes.getSum() / ROUNDS,
                sizes.getMax(),
                (double) sizes.getMax() / KAFKA_LIMIT);
    }

    private static void scrape(TestWeir weir, Path calls) throws Exception {
        await().atMost(TestWeir.PATIENCE)
                .until(() -> weir.get("/metrics").body().contains("weir_sdiag"));
        int callsBefore = Files.readAllLines(calls).size();
        double[] millis = new double[SCRAPES];
        String body = "";
        for (int scrape = 0; scrape < SCRAPES; scrape++) {
            long began = System.nanoTime();
            body = weir.get("/metrics").body();
            millis[scrape] = (System.nanoTime() - began) / 1e6;
        }
        Arrays.sort(millis);
        System.out.printf(
                Locale.US,
                "scrape: median %.0f ms for %,d series; %d scrapes ran %d Slurm commands%n",
                millis[SCRAPES / 2],
                body.lines().filter(line -> line.startsWith("weir_")).count(),
                SCRAPES,
                Files.readAllLines(calls).size() - callsBefore);
    }
}
