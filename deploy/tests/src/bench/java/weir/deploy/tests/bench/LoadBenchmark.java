package weir.deploy.tests.bench;

import static java.util.stream.Collectors.joining;
import static weir.deploy.tests.bench.Limit.format;

import com.google.common.base.Preconditions;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import weir.connectors.runtime.text.Json;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;

/**
 * {@code bench load [ROWS [CHECKOUT]]} loads a saved sacct file into an empty {@code weir run}, and gives the CPU time
 * and the peak memory of the service until the dispatcher and the index have caught up. Given another checkout, which
 * must have been built, it does the same there with that checkout's launcher.
 */
public final class LoadBenchmark {
    private static final long RUNS_PER_DAY = 50_000;

    private LoadBenchmark() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        Path other = args.length > 1 ? Path.of(args[1]).toAbsolutePath() : null;
        if (args.length > 2
                || (args.length > 0 && !args[0].matches("[1-9]\\d{0,8}"))
                || (other != null && !Files.isDirectory(other.resolve("deploy/target/lib")))) {
            System.err.println(
                    "usage: deploy/bin/bench load [ROWS [CHECKOUT]], where CHECKOUT is the absolute path of one that has been built");
            System.exit(2);
        }
        long rows = args.length > 0 ? Long.parseLong(args[0]) : 1_000_000;
        Path file = Files.createTempFile("weir-bench", ".psv");
        try {
            try (var out = Files.newBufferedWriter(file)) {
                new Workload(
                                Instant.now()
                                        .minus(Duration.ofDays(5 + rows / RUNS_PER_DAY))
                                        .getEpochSecond(),
                                RUNS_PER_DAY)
                        .sacct(rows, out);
            }
            double cpu = load(
                    "This checkout",
                    Checkout.path("deploy/bin/weir"),
                    System.getProperty("java.class.path"),
                    file,
                    rows);
            if (other != null) {
                double baseline = load(
                        other.toString(),
                        other.resolve("deploy/bin/weir"),
                        other.resolve("deploy/target/classes") + ":" + other.resolve("deploy/target/lib") + "/*",
                        file,
                        rows);
                System.out.println(format("This checkout takes %.2f of the other's CPU time.", cpu / baseline));
            }
        } finally {
            Files.delete(file);
        }
        System.exit(0);
    }

    private static double load(String name, Path launcher, String classPath, Path file, long rows)
            throws IOException, InterruptedException {
        try (var weir = TestWeir.create();
                var daemon = new Daemon(launcher, classPath, weir, Map.of("accounting.source", "none"))) {
            double cpuAtStart = daemon.cpuSeconds();
            Map<String, Double> threadsAtStart = daemon.cpuSecondsByThread();
            long began = System.nanoTime();
            var request = HttpRequest.newBuilder(URI.create(weir.url() + "/api/v1/ingest?tz=UTC"))
                    .header("Authorization", "Bearer " + weir.adminToken())
                    .POST(HttpRequest.BodyPublishers.ofFile(file))
                    .build();
            String answer = HttpClient.newBuilder()
                    .version(HttpClient.Version.HTTP_1_1)
                    .build()
                    .send(request, HttpResponse.BodyHandlers.ofString())
                    .body();
            Preconditions.checkState(
                    Json.read(answer).path("loaded").path("run").asLong() == rows, "not all was loaded: %s", answer);
            double seconds = Limit.secondsSince(began);
            LongHistory.awaitCaughtUp(weir);
            double cpu = daemon.cpuSeconds() - cpuAtStart;
            System.out.println(format(
                    "%s: %,d rows in %.0f s, with %.1f s of CPU time and at most %d MB",
                    name, rows, seconds, cpu, daemon.peakMegabytes()));
            var threads = daemon.cpuSecondsByThread();
            threads.replaceAll((thread, used) -> used - threadsAtStart.getOrDefault(thread, 0.0));
            System.out.println(threads.entrySet().stream()
                    .sorted(Map.Entry.<String, Double>comparingByValue().reversed())
                    .limit(14)
                    .map(thread -> format("%s %.1f", thread.getKey(), thread.getValue()))
                    .collect(joining(", ", "  by thread: ", "")));
            long started = weir.adminGet("/api/v1/usage?by=cluster")
                    .json()
                    .path("total")
                    .path("runs")
                    .asLong();
            System.out.println(format("  usage counts %,d runs", started));
            return cpu;
        }
    }
}
