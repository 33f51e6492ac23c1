package weir.deploy.tests.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.TestWeir;

/** One large history, and all that depends on its size: the ledger's speed, the start, memory, idling and queries. */
public final class HistoryBenchmark {
    private static final int ROUNDS = 2;
    private static final Duration REST = Duration.ofSeconds(30);
    private static final Duration WATCH = Duration.ofSeconds(30);

    private final int runs;
    private final long firstSubmit;
    private final Workload workload;

    private HistoryBenchmark(int runs) {
        this.runs = runs;
        this.firstSubmit = Instant.now()
                .minus(Duration.ofDays(10 + 2 * runs / Workload.RUNS_PER_DAY))
                .getEpochSecond();
        this.workload = new Workload(firstSubmit, Workload.RUNS_PER_DAY);
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        int runs = Arguments.of("history [RUNS]", args).number(0, 1_000_000, 10_000);
        Jvm.moveToShippedOptions(HistoryBenchmark.class, args);
        new HistoryBenchmark(runs).measure();
    }

    private void measure() throws IOException, InterruptedException {
        try (var weir = TestWeir.create().roles(ServiceRole.AGENT).start()) {
            costPerEvent(new FoldRace(weir.service()));
            weir.stop();
            try (var first = new Daemon(weir, Map.of())) {
                first.awaitCaughtUp();
                memory("Peak resident memory while the dispatcher and the index read %,d runs", first.peakMegabytes());
            }
            double bare = BareBroker.secondsToReady(
                    Files.createDirectories(weir.dataDir().resolveSibling("bare")));
            try (var daemon = new Daemon(weir, Map.of())) {
                Row.of("Start to ready with %,d runs", runs)
                        .compare("%.1f s", Samples.of(daemon.secondsToReady()), "an empty broker", Samples.of(bare))
                        .atMost(3)
                        .print();
                burstAndIdle(weir, daemon);
                new Queries(weir, daemon, runs, firstSubmit).measure();
            }
        }
    }

    private void costPerEvent(FoldRace race) {
        int sample = Math.min(15_000, runs / 50);
        // This warms the JIT.
        race.ledger(sink -> workload.play(2L * sample, sink) + workload.backfill(runs / 10 - 3L * sample, sink));
        Samples early = microsPerEvent(race, sample);
        race.ledger(sink -> workload.backfill(runs - runs / 10 - (2L * ROUNDS - 1) * sample, sink));
        Row.of("The ledger's time for each event at %,d runs", runs)
                .compare("%.0f µs", microsPerEvent(race, sample), "at a tenth of them", early)
                .atMost(1.25)
                .settings("the ledger alone")
                .print();
    }

    private Samples microsPerEvent(FoldRace race, int sample) {
        var micros = new Samples();
        for (int round = 0; round < ROUNDS; round++) {
            micros.add(1e6 / race.ledger(sink -> workload.play(sample, sink)));
        }
        return micros;
    }

    private void burstAndIdle(TestWeir weir, Daemon daemon) throws IOException, InterruptedException {
        workload.play(runs / 100, weir.log()::append);
        weir.log().flush();
        daemon.awaitCaughtUp();
        memory("Peak resident memory with %,d runs, in a burst of a hundredth more", daemon.peakMegabytes());

        Thread.sleep(REST.toMillis());
        Map<String, Double> threads = daemon.cpuSecondsByThread();
        double before = daemon.cpuSeconds();
        Thread.sleep(WATCH.toMillis());
        double percent = 100 * (daemon.cpuSeconds() - before) / WATCH.toSeconds();
        System.err.println(daemon.busiestThreadsSince(threads));
        Row.of("Idle CPU with %,d runs, over %d s soon after that burst", runs, WATCH.toSeconds())
                .weir("%.1f%% of a core", percent)
                .target("under 5%", percent < 5)
                .print();
        memory("Resident memory then, with %,d runs", daemon.residentMegabytes());
    }

    private void memory(String measure, long megabytes) {
        Row.of(measure, runs)
                .weir("%d MB", megabytes)
                .target("under 1 GB", megabytes < 1000)
                .print();
    }
}
