package weir.deploy.tests.bench;

import static weir.deploy.tests.bench.Row.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Prints the table of figures, and everything else to stderr. Each part is a benchmark in a JVM of its own, so one that
 * fails costs only its own remaining rows. A part takes that benchmark's arguments, as in {@code ledger=40000,3}.
 */
public final class FiguresBenchmark {
    /** A part at its usual size is stopped after so many times its usual time. */
    private static final int PATIENCE = 3;

    /** @param seconds about how long it takes on two cores */
    private record Part(String name, Class<?> benchmark, int seconds) {}

    private record Chosen(Part part, List<String> arguments) {}

    private static final List<Part> PARTS = List.of(
            new Part("exit", ExitBenchmark.class, 280),
            new Part("relay", RelayBenchmark.class, 20),
            new Part("ledger", LedgerBenchmark.class, 220),
            new Part("history", HistoryBenchmark.class, 560),
            new Part("stats", StatsBenchmark.class, 70),
            new Part("hook", HookBenchmark.class, 35),
            new Part("giants", GiantsBenchmark.class, 90),
            new Part("mail", MailBenchmark.class, 100),
            new Part("poll", PollBenchmark.class, 30),
            new Part("wait", WaitBenchmark.class, 90),
            new Part("drain", DrainBenchmark.class, 220),
            new Part("stand-ins", StandInsBenchmark.class, 100),
            new Part("connections", ConnectionsBenchmark.class, 65),
            new Part("month", MonthBenchmark.class, 120),
            new Part("flood", FloodBenchmark.class, 180),
            new Part("relay-burst", RelayBurstBenchmark.class, 120),
            new Part("sizing", SizingBenchmark.class, 80),
            new Part("gpu-check", GpuCheckBenchmark.class, 60),
            new Part("pollers", PollersBenchmark.class, 240),
            new Part("load", LoadBenchmark.class, 300),
            new Part("live-mail", LiveMailBenchmark.class, 1200));

    private FiguresBenchmark() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        var arguments = Arguments.of("figures [PART[=ARGUMENT,...]...]", args);
        List<String> names = PARTS.stream().map(Part::name).toList();
        var chosen = new ArrayList<Chosen>();
        for (String word : args.length == 0 ? names : arguments.words()) {
            List<String> pieces = List.of(word.split("[=,]", -1));
            if (!names.contains(pieces.get(0))) {
                throw arguments.refuse(pieces.get(0) + " is not one of " + String.join(", ", names));
            }
            chosen.add(new Chosen(PARTS.get(names.indexOf(pieces.get(0))), pieces.subList(1, pieces.size())));
        }
        System.out.println(Row.HEADER);
        boolean allRan = true;
        for (Chosen each : chosen) {
            allRan &= run(each.part(), each.arguments());
        }
        System.exit(allRan ? 0 : 1);
    }

    private static boolean run(Part part, List<String> arguments) throws IOException, InterruptedException {
        System.err.println(format("bench: %s, which usually takes %d s", part.name(), part.seconds()));
        // Not a pipe, which a server that a failed part left behind would hold open.
        Path output = Files.createTempFile("weir-bench", ".out");
        try {
            long began = System.nanoTime();
            Process process = Jvm.benchmark(Jvm.ownOptions(), part.benchmark(), arguments)
                    .redirectOutput(output.toFile())
                    .start();
            boolean ended =
                    process.waitFor(arguments.isEmpty() ? PATIENCE * part.seconds() : Long.MAX_VALUE, TimeUnit.SECONDS);
            if (!ended) {
                // Its shutdown hooks stop its servers.
                process.destroy();
            }
            int exitCode = process.waitFor();
            Files.readAllLines(output).forEach(line -> (Row.isOne(line) ? System.out : System.err).println(line));
            System.err.println(format("bench: %s took %.0f s", part.name(), Samples.secondsSince(began)));
            if (exitCode != 0) {
                Row.of("`bench %s` %s", part.name(), ended ? "failed" : "took too long, and was stopped")
                        .target("runs to its end", false)
                        .print();
            }
            return exitCode == 0;
        } finally {
            Files.delete(output);
        }
    }
}
