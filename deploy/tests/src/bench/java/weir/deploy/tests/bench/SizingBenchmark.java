package weir.deploy.tests.bench;

import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.TreeMap;
import java.util.stream.Stream;
import weir.deploy.api.query.IndexCatchUp;
import weir.deploy.tests.testing.TestWeir;

/** What a run costs on disk. Argument: the number of runs (20,000). */
public final class SizingBenchmark {
    private SizingBenchmark() {}

    public static void main(String[] args) throws Exception {
        long runs = args.length > 0 ? Long.parseLong(args[0]) : 20_000;
        // A quiet cluster's records come one to a batch, and so gain nothing from compression.
        try (TestWeir weir = TestWeir.create()
                .set("kafka.properties.compression.type", "none")
                .start()) {
            long events = new Workload(Instant.now().minus(Duration.ofDays(5)).getEpochSecond(), runs)
                    .play(runs, weir.log()::append);
            weir.log().flush();
            new IndexCatchUp(weir.service().ledger(), weir.service().index()).await();
            await().atMost(TestWeir.PATIENCE)
                    .pollInterval(Duration.ofSeconds(1))
                    .until(() -> weir.cli("status", "--json")
                            .json()
                            .path("lag")
                            .valueStream()
                            .allMatch(lag -> lag.path("lag").asLong() == 0));
            Path export = weir.dataDir().resolve("export");
            weir.cli("export", export.toString()).ok();
            weir.stop();

            var bytes = new TreeMap<String, Long>();
            try (Stream<Path> files = Files.walk(weir.dataDir())) {
                files.filter(Files::isRegularFile)
                        .forEach(file -> bytes.merge(
                                part(weir.dataDir().relativize(file).toString()),
                                file.toFile().length(),
                                Long::sum));
            }
            System.out.printf(Locale.ROOT, "%,d runs, %,d events%n", runs, events);
            bytes.forEach(
                    (part, total) -> System.out.printf(Locale.ROOT, "%-28s %,7d bytes a run%n", part, total / runs));
        }
        System.exit(0);
    }

    private static String part(String file) {
        if (file.matches("kafka/weir\\.(events|jobs|steps|usage)-.*")) {
            return file.substring("kafka/".length(), file.indexOf('-'));
        }
        if (file.matches("kafka/.*-(changelog|repartition)-.*")) {
            return file.contains("-changelog-") ? "changelogs" : "repartition topics";
        }
        return file.matches("(state|index|export).*") ? file.replaceFirst("/.*", "") : "the rest";
    }
}
