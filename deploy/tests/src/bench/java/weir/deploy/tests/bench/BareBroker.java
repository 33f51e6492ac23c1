package weir.deploy.tests.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import weir.deploy.broker.EmbeddedBroker;
import weir.deploy.tests.testing.FreePorts;

/** A JVM with the options of {@code weir run} that starts the embedded broker on an empty directory, and nothing else. */
final class BareBroker {
    private BareBroker() {}

    static double secondsToReady(Path directory) throws IOException {
        var command = Jvm.command(
                Jvm.shippedOptions(),
                BareBroker.class,
                List.of(directory.toString(), Integer.toString(FreePorts.run(2))));
        long started = System.nanoTime();
        var process = command.start();
        try (BufferedReader out = process.inputReader(StandardCharsets.UTF_8)) {
            out.lines().filter("ready"::equals).findFirst().orElseThrow();
            return Samples.secondsSince(started);
        } finally {
            process.destroyForcibly().onExit().join();
        }
    }

    public static void main(String[] args) {
        EmbeddedBroker.start(Path.of(args[0]), Integer.parseInt(args[1]), "benchmark", Clock.systemUTC());
        System.out.println("ready");
    }
}
