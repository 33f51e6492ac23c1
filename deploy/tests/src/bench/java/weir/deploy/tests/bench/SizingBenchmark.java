package weir.deploy.tests.bench;

import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.bench.Row.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import weir.deploy.api.query.IndexCatchUp;
import weir.deploy.tests.testing.TestWeir;

/** What a run costs on disk. */
public final class SizingBenchmark {
    private SizingBenchmark() {}

    public static void main(String[] args) throws Exception {
        int runs = Arguments.of("sizing [RUNS]", args).number(0, 10_000);
        measure(runs, Map.of());
        // A quiet cluster's records come one to a batch, and so gain nothing from compression.
        measure(runs, Map.of("kafka.properties.compression.type", "none"));
    }

    private static void measure(long runs, Map<String, Object> changed) throws IOException, InterruptedException {
        try (TestWeir weir = TestWeir.create().set(changed).start()) {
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
            System.out.println(format("%,d runs, %,d events, and these bytes: %s", runs, events, bytes));
            Row.of("Size of an export, for each of %,d runs", runs)
                    .weir("%,d bytes", bytes.remove("export") / runs)
                    .settings(changed)
                    .print();
            // Kafka purges the first, and the second does not grow with the runs.
            bytes.keySet().removeAll(List.of("repartition topics", "the rest"));
            Row.of("Disk for each of %,d runs, before compaction", runs)
                    .weir(
                            "%,d bytes",
                            bytes.values().stream().mapToLong(Long::longValue).sum() / runs)
                    .result(
                            "%s",
                            bytes.entrySet().stream()
                                    .map(part -> format("%s %,d", part.getKey(), part.getValue() / runs))
                                    .collect(joining("; ")))
                    .settings(changed)
                    .print();
        }
    }

    private static String part(String file) {
        if (file.matches("kafka/weir\\.(events|jobs|steps|usage)-.*")) {
            return file.substring("kafka/".length(), file.indexOf('-'));
        }
        if (file.matches("kafka/.*-(changelog|repartition)-.*")) {
            return file.contains("-changelog-") ? "changelogs" : "repartition topics";
        }
        return file.matches("(state|index|usage|export).*") ? file.replaceFirst("/.*", "") : "the rest";
    }
}
