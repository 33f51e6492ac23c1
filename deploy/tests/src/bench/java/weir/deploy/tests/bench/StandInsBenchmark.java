package weir.deploy.tests.bench;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import weir.deploy.standins.StandInSite;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;

/**
 * Times {@code sacct -j ID}, in turn through the stand-in and without it: while Weir answers, and while it is hung,
 * stopped or behind.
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
        var arguments = Arguments.of("stand-ins [ROUNDS [relay|sql|sacct]]", args);
        int rounds = arguments.number(0, 100);
        var source = arguments.choice(1, StandInSite.Source.RELAY);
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
                benchmark.compare("while Weir hangs", 2, Duration.ZERO).print();
            } finally {
                Shell.run("sh", "-c", "kill -CONT " + pid).checked();
            }
            weir.stop();
            benchmark.compare("while Weir is stopped", 10, Duration.ZERO).print();

            site.useTls();
            site.launch();
            benchmark.whileAnswered("TLS", rounds);
            weir.stop();

            // Without a ledger, Weir hears of a new job and never shows it.
            weir.set("roles", "agent,workers,api");
            site.launch();
            job = site.lab().sbatch("alice", "--wrap", "true");
            site.lab().awaitAccounted(job, "COMPLETED");
            new StandInsBenchmark(site, job)
                    .compare("while Weir is behind", 10, Duration.ZERO)
                    .settings("no ledger runs")
                    .print();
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
        compare("over " + transport + ", one call after another", rounds, Duration.ZERO)
                .atMost(1)
                .print();
        compare("over " + transport + ", calls " + APART.toMillis() + " ms apart", lone, APART)
                .atMost(1)
                .print();
        System.out.println(
                "  Weir answered " + (site.load().path("answered").asLong() - before) + " of " + (rounds + lone));
    }

    private Row compare(String what, int rounds, Duration pause) throws IOException, InterruptedException {
        var own = new Samples();
        var real = new Samples();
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
        return Row.of("`sacct -j` through the stand-in %s", what).compare("%,.1f ms", own, "`sacct`", real);
    }

    private static String timed(RepeatedCommand command, Samples millis) throws IOException {
        long began = System.nanoTime();
        String output = command.run();
        millis.addMillisSince(began);
        return output;
    }
}
