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
    private static final int STARTS = 3;
    private static final Duration REST = Duration.ofSeconds(30);
    private static final Duration WATCH = Duration.ofMinutes(1);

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
            starts(weir);
            try (var daemon = new Daemon(weir, Map.of())) {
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

    private void starts(TestWeir weir) throws IOException {
        var own = new Samples();
        var bare = new Samples();
        for (int round = 0; round < STARTS; round++) {
            bare.add(BareBroker.secondsToReady(
                    Files.createDirectories(weir.dataDir().resolveSibling("bare" + round))));
            try (var daemon = new Daemon(weir, Map.of())) {
                own.add(daemon.secondsToReady());
            }
        }
        Row.of("Start to ready with %,d runs", runs)
                .compare("%.1f s", own, "an empty broker", bare)
                .atMost(3)
                .print();
    }

    private void burstAndIdle(TestWeir weir, Daemon daemon) throws IOException, InterruptedException {
        workload.play(runs / 100, weir.log()::append);
        weir.log().flush();
        daemon.awaitCaughtUp();
        memory("Peak resident memory with %,d runs, in a burst of a hundredth more", daemon.peakMegabytes());

        Thread.sleep(REST.toMillis());
        idle(daemon, REST);
        idle(daemon, REST.plus(WATCH));
        memory("Resident memory then, with %,d runs", daemon.residentMegabytes());
    }

    private void idle(Daemon daemon, Duration sinceBurst) throws IOException, InterruptedException {
        Map<String, Double> threads = daemon.cpuSecondsByThread();
        double before = daemon.cpuSeconds();
        Thread.sleep(WATCH.toMillis());
        double percent = 100 * (daemon.cpuSeconds() - before) / WATCH.toSeconds();
        System.err.println(daemon.busiestThreadsSince(threads));
        Row.of("Idle CPU with %,d runs, for a minute from %d s after that burst", runs, sinceBurst.toSeconds())
                .weir("%.1f%% of a core", percent)
                .target("under 5%", percent < 5)
                .print();
    }

    private void memory(String measure, long megabytes) {
        Row.of(measure, runs)
                .weir("%d MB", megabytes)
                .underOneGigabyte(megabytes)
                .print();
    }
}
