package weir.deploy.tests.bench;

import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.bench.Limit.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.function.Consumer;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.TestWeir;

/** The limits that concern a Weir with much history: the ledger's speed, the start, memory, and idling. */
final class LongHistory {
    private static final long RUNS_PER_DAY = 50_000;
    private static final long BURST = 10_000;

    private static final Map<String, String> ALONE = Map.of("accounting.source", "none");

    private final long runs;
    private final Consumer<Limit> table;
    private final Workload workload;

    LongHistory(long runs, Consumer<Limit> table) {
        this.runs = runs;
        this.table = table;
        this.workload = new Workload(
                Instant.now()
                        .minus(Duration.ofDays(10 + 2 * runs / RUNS_PER_DAY))
                        .getEpochSecond(),
                RUNS_PER_DAY);
    }

    void measure() throws IOException, InterruptedException {
        try (var weir = TestWeir.create().roles(ServiceRole.AGENT).start()) {
            raceTheLedger(new FoldRace(weir.service()));
            weir.stop();
            try (var first = new Daemon(weir, ALONE)) {
                awaitCaughtUp(weir);
                System.err.println(
                        format("The dispatcher and the index caught up in at most %d MB.", first.peakMegabytes()));
            }
            weir.stop();
            Path bare = Files.createDirectories(weir.dataDir().resolveSibling("bare"));
            double bareStart = BareBroker.secondsToReady(bare);
            try (var daemon = new Daemon(weir, ALONE)) {
                double start = daemon.secondsToReady();
                table.accept(new Limit(
                        format("Start to ready with %,d runs", runs),
                        format("%.1f s", start),
                        format("bare broker, %.1f s", bareStart),
                        format("%.1f×", start / bareStart),
                        "within 3×",
                        start <= 3 * bareStart));
                watch(weir, daemon);
            }
        }
    }

    private void raceTheLedger(FoldRace race) {
        long sample = Math.min(30_000, runs / 30);
        // The first round of each warms the JIT.
        race.bare(10 * sample);
        race.ledger(sink -> workload.play(sample, sink));
        race.ledger(sink -> workload.backfill(runs / 10 - sample, sink));
        double bare = race.bare(30 * sample);
        double early = race.ledger(sink -> workload.play(sample, sink));
        table.accept(new Limit(
                "Ledger throughput",
                format("%,.0f events/s", early),
                format("bare fold, %,.0f/s", bare),
                format("%.2f×", early / bare),
                "at least 0.4×",
                early >= 0.4 * bare));

        race.ledger(sink -> workload.backfill(runs - runs / 10 - sample, sink));
        double late = race.ledger(sink -> workload.play(sample, sink));
        table.accept(new Limit(
                format("Cost per event at %,d runs", runs),
                format("%.0f µs", 1e6 / late),
                format("at %,d, %.0f µs", runs / 10, 1e6 / early),
                format("%.2f×", early / late),
                "within 1.25×",
                early <= 1.25 * late));
    }

    private void watch(TestWeir weir, Daemon daemon) throws InterruptedException, IOException {
        workload.play(Math.min(BURST, runs), weir.log()::append);
        weir.log().flush();
        awaitCaughtUp(weir);
        long burst = daemon.peakMegabytes();
        double percent = daemon.idleCpu();
        long idle = daemon.residentMegabytes();
        table.accept(new Limit("Resident memory in a burst", burst + " MB", "", "", "under 1 GB", burst < 1000));
        table.accept(new Limit("Resident memory, idle", idle + " MB", "", "", "under 1 GB", idle < 1000));
        table.accept(new Limit("Idle CPU", format("%.1f%% of a core", percent), "", "", "under 5%", percent < 5));
        try (var files = Files.walk(weir.dataDir())) {
            long bytes = files.filter(file -> !file.toString().contains("/bare")
                            && !file.toString().endsWith("index"))
                    .mapToLong(file -> file.toFile().length())
                    .sum();
            System.err.println(format("The data directory holds %,d MB.", bytes / 1_000_000));
        }
    }

    /** Until the ledger, the dispatcher and the index have stopped moving. */
    static void awaitCaughtUp(TestWeir weir) {
        await().atMost(Daemon.PATIENCE)
                .pollInterval(Duration.ofSeconds(1))
                .during(Duration.ofSeconds(8))
                .until(() -> weir.adminGet("/metrics")
                        .body()
                        .lines()
                        .filter(line -> line.matches("weir_(\\w*lag\\w*|dispatch_waiting)[{ ].*"))
                        // A transaction's marker counts as a record.
                        .allMatch(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))) < 20));
    }
}
