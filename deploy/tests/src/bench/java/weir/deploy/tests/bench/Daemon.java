package weir.deploy.tests.bench;

import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.bench.Row.format;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;

/** {@code weir run} through the real launcher, and so with the JVM options that a site gets. */
final class Daemon implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofHours(1);

    private final TestWeir weir;
    private final Process process;
    private final double secondsToReady;

    /** It takes the directory and ports of {@code weir}, which must not be running itself. */
    Daemon(TestWeir weir, Map<String, ?> settings) throws IOException {
        this(Checkout.path("deploy/bin/weir"), System.getProperty("java.class.path"), weir, settings);
    }

    /** The same for another checkout. */
    Daemon(Path launcher, String classPath, TestWeir weir, Map<String, ?> settings) throws IOException {
        this.weir = weir;
        var command = new ArrayList<>(List.of(
                launcher.toString(),
                "run",
                "--data-dir",
                weir.dataDir().toString(),
                "--set",
                "http.listen=" + weir.url().substring("http://".length()),
                "--set",
                "kafka.embedded.port=" + weir.config().kafka().embeddedPort(),
                "--set",
                "scheduler.source=none",
                "--set",
                "log.level=warn"));
        var all = new HashMap<String, Object>(settings);
        if (!all.containsKey("accounting.url")) {
            // It would otherwise find this host's sacct.
            all.putIfAbsent("accounting.source", "none");
        }
        all.forEach((key, value) -> command.addAll(List.of("--set", key + "=" + value)));
        var builder = new ProcessBuilder(command).inheritIO();
        builder.environment().put("WEIR_CLASSPATH", classPath);
        long started = System.nanoTime();
        process = builder.start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        await().atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(100))
                .failFast(() -> !process.isAlive())
                .until(weir::isReady);
        secondsToReady = Samples.secondsSince(started);
    }

    /** @param changed what a row must name, unlike the servers' addresses */
    static Map<String, Object> both(Map<String, ?> changed, Map<String, ?> addresses) {
        var settings = new HashMap<String, Object>(changed);
        settings.putAll(addresses);
        return settings;
    }

    double secondsToReady() {
        return secondsToReady;
    }

    double cpuSeconds() {
        return process.info().totalCpuDuration().orElseThrow().toMillis() / 1000.0;
    }

    /** By the first letters of their names, the CPU seconds of the threads that have used any. */
    Map<String, Double> cpuSecondsByThread() throws IOException {
        var seconds = new HashMap<String, Double>();
        try (var threads = Files.newDirectoryStream(Path.of("/proc", Long.toString(process.pid()), "task"))) {
            for (Path thread : threads) {
                try {
                    double used = Long.parseLong(Files.readString(thread.resolve("schedstat"))
                                    .split(" ", 2)[0])
                            / 1e9;
                    seconds.merge(
                            Files.readString(thread.resolve("comm")).strip().replaceAll("[-#\\d]+$", ""),
                            used,
                            Double::sum);
                } catch (IOException e) {
                    // The thread has ended meanwhile.
                }
            }
        }
        return seconds;
    }

    /** @param before from {@link #cpuSecondsByThread} */
    String busiestThreadsSince(Map<String, Double> before) throws IOException {
        var threads = cpuSecondsByThread();
        threads.replaceAll((thread, used) -> used - before.getOrDefault(thread, 0.0));
        return threads.entrySet().stream()
                .sorted(Map.Entry.<String, Double>comparingByValue().reversed())
                .limit(14)
                .map(thread -> format("%s %.1f", thread.getKey(), thread.getValue()))
                .collect(joining(", ", "  by thread: ", ""));
    }

    /** Until the ledger, the dispatcher and the index have stopped moving. */
    void awaitCaughtUp() {
        await().atMost(PATIENCE)
                .pollInterval(Duration.ofSeconds(1))
                .during(Duration.ofSeconds(8))
                .until(() -> weir.adminGet("/metrics")
                        .body()
                        .lines()
                        .filter(line -> line.matches("weir_(\\w*lag\\w*|dispatch_waiting)[{ ].*"))
                        // A transaction's marker counts as a record.
                        .allMatch(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))) < 20));
    }

    long pid() {
        return process.pid();
    }

    long residentMegabytes() {
        return status("VmRSS:");
    }

    long peakMegabytes() {
        return status("VmHWM:");
    }

    private long status(String field) {
        try {
            return Files.readAllLines(Path.of("/proc", Long.toString(process.pid()), "status")).stream()
                    .filter(line -> line.startsWith(field))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) * 1024 / 1_000_000)
                    .sum();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        // This only closes the benchmark's own Kafka clients.
        weir.stop();
        process.destroy();
        process.onExit().join();
    }
}
