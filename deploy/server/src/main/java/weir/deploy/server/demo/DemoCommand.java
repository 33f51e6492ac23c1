package weir.deploy.server.demo;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import weir.connectors.runtime.command.StopSignal;
import weir.connectors.runtime.command.Terminal;
import weir.connectors.runtime.logging.Logging;
import weir.connectors.slurm.accounting.Accounting;
import weir.deploy.server.demo.madeup.MadeUpSite;
import weir.deploy.server.service.Configuration;
import weir.deploy.server.service.Service;

/** Runs a whole Weir in a scratch directory. It reads no configuration file, so it can reach nothing of the site's. */
@Command(
        name = "demo",
        description = "Play a recording of a real cluster through the whole pipeline, and show the result.")
public final class DemoCommand implements Callable<Integer> {
    private static final int USUAL_PORT = 8750;

    private final Terminal terminal;

    @Option(
            names = "--keep",
            description =
                    "Stay up afterwards until Ctrl-C, with a made-up cluster for the page and the other commands.")
    private boolean keep;

    @Option(
            names = "--set",
            paramLabel = "KEY=VALUE",
            description = "Overrides one key of the configuration. Repeatable.")
    private List<String> overrides = new ArrayList<>();

    public DemoCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() throws IOException {
        try (var signal = StopSignal.interruptThisThread()) {
            Path directory = Files.createTempDirectory("weir-demo");
            try {
                play(directory);
            } catch (InterruptedException e) {
                terminal.err().println("Stopped.");
            } catch (RuntimeException e) {
                if (!signal.hasCome()) {
                    throw e;
                }
            } finally {
                MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
            }
        }
        return 0;
    }

    private Configuration configure(Path directory, List<String> more) {
        int port = Ports.freeRange(3);
        var settings = new ArrayList<>(List.of(
                "data-dir=" + directory,
                "spool.dir=" + directory.resolve("spool"),
                "kafka.embedded.port=" + port,
                "kafka.partitions=1",
                "http.listen=127.0.0.1:" + (keep && Ports.isFree(USUAL_PORT) ? USUAL_PORT : port + 2),
                "accounting.source=sacct",
                "scheduler.source=none",
                "stats.window=2s",
                "mail.rate=100/s",
                "mail.from=slurm@example.org"));
        settings.addAll(more);
        settings.addAll(overrides);
        return Configuration.read(null, settings);
    }

    private void play(Path directory) throws IOException, InterruptedException {
        Logging.setLevels("warn", "error");
        var recording = DemoRecording.load();
        var accounting = new RecordedAccounting(recording.rows());
        Clock clock = Clock.systemDefaultZone();
        try (MadeUpSite site = keep ? new MadeUpSite(directory, clock) : null) {
            Configuration config = configure(directory, site == null ? List.of() : site.settings());
            Accounting source = site == null ? accounting : site.accounting(accounting);
            terminal.err().println("Starting a Kafka broker, the ledger and the dispatcher...");
            try (var service = Service.start(config, clock, Optional.of(source))) {
                service.awaitReady();
                new DemoScript(service, recording, accounting, terminal).give();
                if (site == null) {
                    terminal.out()
                            .println(
                                    "\nRun it with --keep to try the page and the other commands on a made-up cluster.");
                    return;
                }
                new DemoTour(service, site, terminal).give();
                Thread.currentThread().join();
            }
        }
    }
}
