package weir.deploy.tests.bench;

import static weir.deploy.tests.bench.Row.format;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.TestWeir;

/**
 * {@code bench ledger [RUNS [ROUNDS]]} races the ledger against the bare fold, each on one thread, in a JVM with the
 * options of {@code weir run}. WEIR_JAVA_OPTS adds to them.
 */
public final class LedgerBenchmark {
    private static final int BARE_RECORDS_PER_RUN = 15;

    private LedgerBenchmark() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        var arguments = Arguments.of("ledger [RUNS [ROUNDS]]", args);
        int runs = arguments.number(0, 40_000);
        int rounds = arguments.number(1, 5);
        Jvm.moveToShippedOptions(LedgerBenchmark.class, args);
        race(runs, rounds);
    }

    private static void race(long runs, int rounds) {
        var workload = new Workload(
                Instant.now()
                        .minus(Duration.ofDays(3 + (rounds + 1) * runs / Workload.RUNS_PER_DAY))
                        .getEpochSecond(),
                Workload.RUNS_PER_DAY);
        try (var weir = TestWeir.create().roles(ServiceRole.AGENT).start()) {
            var race = new FoldRace(weir.service());
            var ledgerRates = new Samples();
            var bareRates = new Samples();
            var ratios = new Samples();
            for (int round = 0; round <= rounds; round++) {
                double bare = race.bare(BARE_RECORDS_PER_RUN * runs);
                double bareMicros = race.threadMicros();
                double ledger = race.ledger(sink -> workload.play(runs, sink));
                System.out.println(format(
                        "%s: ledger %,.0f events/s, bare fold %,.0f/s: %.2f×. CPU time of the thread: %.1f µs and %.1f µs: %.2f×",
                        round == 0 ? "Warming up" : "Round " + round,
                        ledger,
                        bare,
                        ledger / bare,
                        race.threadMicros(),
                        bareMicros,
                        bareMicros / race.threadMicros()));
                if (round > 0) {
                    ledgerRates.add(ledger);
                    bareRates.add(bare);
                    ratios.add(ledger / bare);
                }
            }
            Row.of("The ledger's throughput on one thread, in rounds of %,d runs", runs)
                    .compare("%,.0f events/s", ledgerRates, "the bare fold", bareRates)
                    .result("%.2f×", ratios.median())
                    .spread("%s", ratios.spread("%.2f×"))
                    .target("at least 0.4×", ratios.median() >= 0.4)
                    .settings("the ledger alone")
                    .print();
        }
    }
}
