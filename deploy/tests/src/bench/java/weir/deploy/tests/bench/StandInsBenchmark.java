package weir.deploy.tests.bench;

import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.bench.Limit.format;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import weir.deploy.standins.StandInSite;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;

/**
 * Times {@code sacct -j ID}, in turn through the stand-in and without it: while Weir answers, and while it is hung,
 * stopped or behind. Arguments: rounds (200), and how Weir hears of accounting (relay, sql or sacct).
 */
public final class StandInsBenchmark {
    /** Long enough that no call can use the check of freshness of the one before. */
    private static final Duration APART = Duration.ofMillis(1500);

    private final StandInSite site;
    private final List<String> lookup;

    private StandInsBenchmark(StandInSite site, long job) {
        this.site = site;
        this.lookup = List.of("sacct", "-j", Long.toString(job));
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 200;
        var source = StandInSite.Source.valueOf(args.length > 1 ? args[1].toUpperCase(Locale.ROOT) : "RELAY");
        try (var site = new StandInSite(source)) {
            TestWeir weir = site.weir();
            site.launch();
            long job = site.lab().sbatch("alice", "--wrap", "true");
            site.lab().awaitAccounted(job, "COMPLETED");
            var benchmark = new StandInsBenchmark(site, job);
            benchmark.whileAnswered("HTTP", rounds);

            String pid = Long.toString(weir.process().pid());
            Shell.run("sh", "-c", "kill -STOP " + pid).checked();
            try {
                benchmark.compare("Weir is hung", 2, Duration.ZERO);
            } finally {
                Shell.run("sh", "-c", "kill -CONT " + pid).checked();
            }
            weir.stop();
            benchmark.compare("Weir is stopped", 10, Duration.ZERO);

            site.useTls();
            site.launch();
            benchmark.whileAnswered("TLS", rounds);
            weir.stop();

            // Without a ledger, Weir hears of a new job and never shows it.
            weir.set("roles", "agent,workers,api");
            site.launch();
            job = site.lab().sbatch("alice", "--wrap", "true");
            site.lab().awaitAccounted(job, "COMPLETED");
            new StandInsBenchmark(site, job).compare("Weir is behind", 10, Duration.ZERO);
            System.out.println("  handed over: " + site.load().path("reasons"));
        }
        System.exit(0);
    }

    private void whileAnswered(String transport, int rounds) throws IOException, InterruptedException {
        try (var standIn = new RepeatedCommand(site, "alice", true, lookup)) {
            await().atMost(TestWeir.PATIENCE).until(() -> {
                standIn.run();
                return site.load().path("answered").asLong() > 0;
            });
            for (int warming = 0; warming < rounds; warming++) {
                standIn.run();
            }
        }
        long before = site.load().path("answered").asLong();
        int lone = Math.max(2, rounds / 20);
        compare(transport + ", one call after another", rounds, Duration.ZERO);
        compare(transport + ", calls far apart", lone, APART);
        System.out.println(
                "  Weir answered " + (site.load().path("answered").asLong() - before) + " of " + (rounds + lone));
    }

    private void compare(String what, int rounds, Duration pause) throws IOException, InterruptedException {
        var own = new ArrayList<Double>();
        var real = new ArrayList<Double>();
        try (var standIn = new RepeatedCommand(site, "alice", true, lookup);
                var sacct = new RepeatedCommand(site, "alice", false, lookup)) {
            for (int round = 0; round < rounds; round++) {
                Thread.sleep(pause.toMillis());
                String answer = timed(standIn, own);
                String expected = timed(sacct, real);
                if (!answer.equals(expected)) {
                    throw new AssertionError(what + ": the stand-in printed\n" + answer + "and sacct\n" + expected);
                }
            }
        }
        own.sort(null);
        real.sort(null);
        System.out.println(format(
                "%s: stand-in %.1f ms (longest %.0f), sacct %.1f ms; %.2f times sacct's",
                what,
                own.get(rounds / 2),
                own.get(rounds - 1),
                real.get(rounds / 2),
                own.get(rounds / 2) / real.get(rounds / 2)));
    }

    private static String timed(RepeatedCommand command, List<Double> millis) throws IOException {
        long began = System.nanoTime();
        String output = command.run();
        millis.add(1000 * Limit.secondsSince(began));
        return output;
    }
}
