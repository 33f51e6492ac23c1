package weir.deploy.tests.bench;

import static weir.deploy.tests.bench.Row.format;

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
    private LoadBenchmark() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        var arguments = Arguments.of("load [ROWS [CHECKOUT]]", args);
        long rows = arguments.number(0, 1_000_000);
        Path other = args.length > 1 ? Path.of(args[1]).toAbsolutePath() : null;
        if (other != null && !Files.isDirectory(other.resolve("deploy/target/lib"))) {
            throw arguments.refuse("CHECKOUT must be the absolute path of one that has been built");
        }
        Path file = Files.createTempFile("weir-bench", ".psv");
        try {
            try (var out = Files.newBufferedWriter(file)) {
                new Workload(
                                Instant.now()
                                        .minus(Duration.ofDays(5 + rows / Workload.RUNS_PER_DAY))
                                        .getEpochSecond(),
                                Workload.RUNS_PER_DAY)
                        .sacct(rows, out);
            }
            double cpu = load(
                    "this checkout",
                    Checkout.path("deploy/bin/weir"),
                    System.getProperty("java.class.path"),
                    file,
                    rows);
            if (other != null) {
                double baseline = load(
                        "the other checkout",
                        other.resolve("deploy/bin/weir"),
                        other.resolve("deploy/target/classes") + ":" + other.resolve("deploy/target/lib") + "/*",
                        file,
                        rows);
                Row.of("CPU time of that load")
                        .compare("%.0f s", Samples.of(cpu), "the other checkout", Samples.of(baseline))
                        .target("at most a third", 3 * cpu <= baseline)
                        .print();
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
            double seconds = Samples.secondsSince(began);
            daemon.awaitCaughtUp();
            double cpu = daemon.cpuSeconds() - cpuAtStart;
            Row.of("Loading a file of %,d rows in %s", rows, name)
                    .weir("%.0f s, with %.1f s of CPU and at most %d MB", seconds, cpu, daemon.peakMegabytes())
                    .underOneGigabyte(daemon.peakMegabytes())
                    .print();
            System.out.println(daemon.busiestThreadsSince(threadsAtStart));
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
