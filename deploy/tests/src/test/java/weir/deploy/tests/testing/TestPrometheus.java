package weir.deploy.tests.testing;

import static org.awaitility.Awaitility.await;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import weir.schemas.testing.Captures;

/**
 * A real Prometheus on loopback, with the default evaluation_interval.
 *
 * <pre>{@code
 * try (var prometheus = TestPrometheus.create().loadGolden().start()) {
 *     weir.set("prometheus.url", prometheus.url());
 * }
 * }</pre>
 */
public final class TestPrometheus implements AutoCloseable {
    private final Path dir;
    private final int port = FreePorts.one();
    private final List<String> flags = new ArrayList<>();
    private String configuration = "";
    private Process process;

    private TestPrometheus(Path dir) {
        this.dir = dir;
    }

    /** One that is not up yet. Its URL is already known. */
    public static TestPrometheus create() {
        try {
            return new TestPrometheus(Files.createTempDirectory("weir-prometheus"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The series of jobstats' golden cases, on cluster alpha. */
    public TestPrometheus loadGolden() {
        return load(Captures.text("jobstats/series.om.gz"));
    }

    /** Adds OpenMetrics text with timestamps, for the next start. */
    public TestPrometheus load(String openMetrics) {
        String file = write("series.om", openMetrics.endsWith("# EOF\n") ? openMetrics : openMetrics + "# EOF\n");
        Shell.run(
                        "promtool",
                        "tsdb",
                        "create-blocks-from",
                        "--max-block-duration=24h",
                        "openmetrics",
                        file,
                        dir + "/data")
                .checked();
        return this;
    }

    /** The text of prometheus.yml, as for scraping. */
    public TestPrometheus configuration(String yaml) {
        configuration = yaml;
        return this;
    }

    public TestPrometheus flag(String flag) {
        flags.add(flag);
        return this;
    }

    /** Puts a file beside the configuration, and returns its path. */
    public String write(String name, String content) {
        try {
            return Files.writeString(dir.resolve(name), content).toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns once it answers queries. After {@link #stop} it starts again on the same data and port. */
    public TestPrometheus start() {
        if (process != null) {
            return this;
        }
        var command = new ArrayList<>(List.of("prometheus"));
        command.add("--config.file=" + write("prometheus.yml", configuration));
        command.add("--storage.tsdb.path=" + dir + "/data");
        command.add("--storage.tsdb.retention.time=100y");
        command.add("--web.listen-address=127.0.0.1:" + port);
        command.addAll(flags);
        Path log = dir.resolve("log");
        process = Tethered.start(log, command);
        await().atMost(TestWeir.PATIENCE).pollInterval(Duration.ofMillis(50)).until(() -> {
            if (!process.isAlive()) {
                throw new AssertionError("Prometheus did not start\n" + Files.readString(log));
            }
            return Files.readString(log).contains("Server is ready to receive web requests");
        });
        return this;
    }

    public void stop() {
        if (process != null) {
            process.destroy();
            process.onExit().join();
            process = null;
        }
    }

    public int port() {
        return port;
    }

    public String url() {
        return "http://127.0.0.1:" + port;
    }

    @Override
    public void close() {
        stop();
        try {
            MoreFiles.deleteRecursively(dir, RecursiveDeleteOption.ALLOW_INSECURE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
