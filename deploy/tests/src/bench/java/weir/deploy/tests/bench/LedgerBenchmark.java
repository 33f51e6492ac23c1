package weir.deploy.tests.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static weir.deploy.tests.bench.Limit.format;

import com.google.common.base.Preconditions;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;

/**
 * {@code bench ledger [RUNS [ROUNDS]]} races the ledger against the bare fold, each on one thread, in a JVM with the
 * options of {@code weir run}. WEIR_JAVA_OPTS adds to them.
 */
public final class LedgerBenchmark {
    private static final String IN_RACE = "weir.bench.race";
    private static final long RUNS_PER_DAY = 50_000;
    private static final int BARE_RECORDS_PER_RUN = 15;

    private LedgerBenchmark() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        if (args.length > 2 || !Stream.of(args).allMatch(word -> word.matches("[1-9]\\d{0,7}"))) {
            System.err.println("usage: deploy/bin/bench ledger [RUNS [ROUNDS]]");
            System.exit(2);
        }
        if (Boolean.getBoolean(IN_RACE)) {
            race(args.length > 0 ? Long.parseLong(args[0]) : 40_000, args.length > 1 ? Integer.parseInt(args[1]) : 3);
            System.exit(0);
        }
        var command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(shippedOptions());
        command.addAll(List.of(
                "-D" + IN_RACE + "=true",
                "-cp",
                System.getProperty("java.class.path"),
                LedgerBenchmark.class.getName()));
        command.addAll(List.of(args));
        System.exit(new ProcessBuilder(command).inheritIO().start().waitFor());
    }

    private static void race(long runs, int rounds) {
        var workload = new Workload(
                Instant.now()
                        .minus(Duration.ofDays(3 + (rounds + 1) * runs / RUNS_PER_DAY))
                        .getEpochSecond(),
                RUNS_PER_DAY);
        try (var weir = TestWeir.create().roles(ServiceRole.AGENT).start()) {
            var race = new FoldRace(weir.service());
            var ratios = new ArrayList<Double>();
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
                    ratios.add(ledger / bare);
                }
            }
            Collections.sort(ratios);
            System.out.println(
                    format("The median is %.2f× the bare fold. The target is 0.4×.", ratios.get((rounds - 1) / 2)));
        }
    }

    /** Asks the launcher, by giving it a Java that prints its arguments. */
    private static List<String> shippedOptions() throws IOException {
        Path home = Files.createTempDirectory("weir-bench");
        try {
            Path java = Files.writeString(
                    Files.createDirectory(home.resolve("bin")).resolve("java"), "#!/bin/sh\nprintf '%s\\n' \"$@\"\n");
            Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));
            var launcher = new ProcessBuilder(Checkout.path("deploy/bin/weir").toString(), "run")
                    .redirectError(ProcessBuilder.Redirect.INHERIT);
            launcher.environment().putAll(Map.of("JAVA_HOME", home.toString(), "WEIR_CLASSPATH", "none"));
            try (var printed = launcher.start().inputReader(UTF_8)) {
                var options =
                        printed.lines().takeWhile(word -> !word.equals("-cp")).toList();
                Preconditions.checkState(
                        options.stream().anyMatch(word -> word.startsWith("-Xmx")), "the launcher gave no options");
                return options;
            }
        } finally {
            MoreFiles.deleteRecursively(home, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }
}
