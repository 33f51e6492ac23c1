package weir.deploy.tests.bench;

import com.google.common.base.Ascii;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import weir.connectors.runtime.logging.Logging;
import weir.connectors.slurm.fuzz.FuzzedParser;
import weir.connectors.slurm.fuzz.ParserFuzzer;
import weir.schemas.testing.Checkout;

/**
 * Fuzzes the parsers of text for a number of seconds (120), in a heap of 256 MB. Half goes to mutants of up to 64 kB, each
 * with a limit on its CPU time, and half to Jazzer.
 */
public final class ParserFuzzBenchmark {
    private static final Duration LONGEST_PARSE = Duration.ofSeconds(1);

    private ParserFuzzBenchmark() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        String half =
                Integer.toString(Arguments.of("parser-fuzz [SECONDS]", args).number(0, 120, 2) / 2);
        Path dir = Files.createTempDirectory("weir-fuzz");
        System.out.println("The corpus and any finding are kept in " + dir);
        ParserFuzzer.seed(Files.createDirectory(dir.resolve("corpus")));
        int mutants = java(Checkout.root(), Mutants.class.getName(), half, dir.toString());
        int jazzer = java(
                dir,
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + ParserFuzzer.class.getName(),
                "--instrumentation_includes=weir.schemas.**:weir.connectors.slurm.**",
                "--custom_hook_includes=weir.schemas.**:weir.connectors.slurm.**",
                "--keep_going=10",
                "-max_len=8000",
                "-timeout=10",
                "-rss_limit_mb=0",
                "-verbosity=0",
                "-print_final_stats=1",
                "-max_total_time=" + half,
                "corpus");
        System.exit(mutants == 0 && jazzer == 0 ? 0 : 1);
    }

    private static int java(Path dir, String... words) throws IOException, InterruptedException {
        var command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:+UseSerialGC",
                "-Dorg.apache.avro.SERIALIZABLE_PACKAGES=weir",
                "-cp",
                System.getProperty("java.class.path")));
        command.addAll(List.of(words));
        return new ProcessBuilder(command)
                .directory(dir.toFile())
                .inheritIO()
                .start()
                .waitFor();
    }

    /** Runs for so many seconds, and keeps each parser's first finding of each kind in a directory. */
    public static final class Mutants {
        private Mutants() {}

        public static void main(String[] args) throws IOException {
            Logging.setLevels("error", "error");
            var threads = ManagementFactory.getThreadMXBean();
            long end = System.nanoTime()
                    + Duration.ofSeconds(Long.parseLong(args[0])).toNanos();
            var random = new Random();
            var found = new HashSet<String>();
            int tried = 0;
            for (; System.nanoTime() < end; tried++) {
                FuzzedParser parser = FuzzedParser.values()[tried % FuzzedParser.values().length];
                byte[] input = ParserFuzzer.mutant(parser, random, 64_000);
                long before = threads.getCurrentThreadCpuTime();
                try {
                    ParserFuzzer.check(parser, input);
                    long nanos = threads.getCurrentThreadCpuTime() - before;
                    if (nanos > LONGEST_PARSE.toNanos()) {
                        throw new AssertionError(parser + " is too slow, with " + nanos / 1_000_000 + " ms for "
                                + ParserFuzzer.describe(input));
                    }
                } catch (AssertionError | OutOfMemoryError e) {
                    if (found.add(parser
                            + Ascii.truncate(String.valueOf(e.getMessage()).replaceAll("\\d", ""), 70, ""))) {
                        Files.write(Path.of(args[1], "finding-" + found.size()), input);
                        System.out.println(parser + ": " + e.getMessage());
                    }
                }
            }
            System.out.println(tried + " mutants, " + found.size() + " findings");
            System.exit(found.isEmpty() ? 0 : 1);
        }
    }
}
