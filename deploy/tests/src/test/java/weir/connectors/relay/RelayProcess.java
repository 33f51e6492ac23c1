package weir.connectors.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import weir.schemas.testing.Checkout;

/** {@code weir relay}, started by the real launcher and so with its real JVM options. */
public final class RelayProcess implements AutoCloseable {
    private final Process process;
    private final Path output = Files.createTempFile("weir-relay", ".log");

    public RelayProcess(int port, int upstream, Path spool, String... options) throws IOException {
        this(List.of(), port, upstream, spool, options);
    }

    /** @param wrapper a command that ends by executing its arguments */
    public RelayProcess(List<String> wrapper, int port, int upstream, Path spool, String... options)
            throws IOException {
        this(wrapper, "127.0.0.1:" + port, "127.0.0.1:" + upstream, spool, options);
    }

    public RelayProcess(List<String> wrapper, String listen, String upstream, Path spool, String... options)
            throws IOException {
        var command = new ArrayList<>(List.of("env", "--default-signal=HUP"));
        command.addAll(wrapper);
        command.addAll(List.of(Checkout.path("deploy/bin/weir").toString(), "relay", "--spool", spool.toString()));
        command.addAll(List.of("--listen", listen, "--upstream", upstream));
        command.addAll(List.of(options));
        var builder = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
        builder.environment().put("WEIR_CLASSPATH", System.getProperty("java.class.path"));
        process = builder.start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        await().atMost(PATIENCE).until(() -> output().contains("Relaying") || !process.isAlive());
        assertThat(process.isAlive()).as(output()).isTrue();
    }

    public long pid() {
        return process.pid();
    }

    public String output() throws IOException {
        return Files.readString(output);
    }

    /** The most that it has had resident so far. */
    public double peakMegabytes() throws IOException {
        return Files.readAllLines(Path.of("/proc/" + pid() + "/status")).stream()
                        .filter(line -> line.startsWith("VmHWM"))
                        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                        .sum()
                * 1024
                / 1e6;
    }

    /** SIGTERM. Returns the exit code. */
    public int stop() {
        process.destroy();
        return process.onExit().join().exitValue();
    }

    /** {@code kill -9}. */
    @Override
    public void close() throws IOException {
        process.destroyForcibly().onExit().join();
        Files.deleteIfExists(output);
    }
}
