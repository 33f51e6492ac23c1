package weir.connectors.relay;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.command.HangUpSignal;
import weir.connectors.runtime.command.StopSignal;
import weir.connectors.runtime.command.Terminal;
import weir.connectors.runtime.config.Values;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.PlainText;

/** Runs the relay until it is told to stop. */
@Command(
        name = "relay",
        description = "Stand between slurmctld and slurmdbd, and spool what they say about jobs. Run it on the "
                + "controller's host, and point AccountingStorageHost and AccountingStoragePort at it.")
public final class RelayCommand implements Callable<Integer> {

    private final Terminal terminal;

    @Option(names = "--listen", required = true, paramLabel = "HOST:PORT", description = "Where Slurm connects.")
    private String listen = "";

    @Option(names = "--upstream", required = true, paramLabel = "HOST:PORT", description = "Where slurmdbd listens.")
    private String upstream = "";

    @Option(
            names = "--backup-upstream",
            paramLabel = "HOST:PORT",
            description = "Where the backup slurmdbd listens. It is tried when the first cannot be reached.")
    private @Nullable String backupUpstream;

    @Option(names = "--spool", required = true, paramLabel = "DIR", description = "The spool.dir of the service.")
    private Path spool = Path.of("");

    @Option(names = "--dedupe", description = "Answer redundant job starts here, and spare slurmdbd them.")
    private boolean dedupe;

    @Option(names = "--submit-lines", description = "Keep the command lines of jobs and steps, which can hold secrets.")
    private boolean submitLines;

    @Option(
            names = "--source",
            paramLabel = "HOST",
            description = "The address from which to connect. slurmdbd calls the controller back there.")
    private @Nullable String source;

    @Option(
            names = "--max-connections",
            paramLabel = "N",
            description = "How many clients to serve at once; others wait. Default: 512.")
    private int maxConnections = 512;

    @Option(
            names = "--ready-file",
            paramLabel = "FILE",
            description = "A file to write once the relay listens, for whatever must wait for that.")
    private @Nullable Path readyFile;

    public RelayCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        var settings = settings();
        HangUpSignal.handle(() -> log("SIGHUP changes nothing, since the relay has no configuration to reload"));
        try (var signal = StopSignal.interruptThisThread();
                var relay = new Relay(settings, Clock.systemUTC(), this::log)) {
            log("Relaying port " + relay.port() + " to " + upstream
                    + (backupUpstream == null ? "" : " or else " + backupUpstream) + ", spooling to " + settings.spool()
                    + (dedupe ? ", and answering redundant job starts" : ", and changing nothing"));
            announce();
            relay.awaitEnd();
            if (!signal.hasCome()) {
                throw new Failure("the relay has broken down; start it again");
            }
        } catch (IOException e) {
            throw new Failure("cannot listen on " + listen + ": " + Causes.of(e), e);
        } catch (InterruptedException e) {
            log("Stopped");
        }
        return 0;
    }

    /** Slurm's accounting goes on even if nobody can be told. */
    private void announce() {
        if (readyFile != null) {
            try {
                Files.writeString(readyFile, listen + "\n");
            } catch (IOException e) {
                log("Cannot write " + readyFile + ": " + Causes.of(e));
            }
        }
    }

    private Relay.Settings settings() {
        var named = address("--listen", listen);
        var here = new InetSocketAddress(resolve("--listen", named.getHostString()), named.getPort());
        var there = new ArrayList<>(List.of(upstream("--upstream", upstream, here)));
        if (backupUpstream != null) {
            there.add(upstream("--backup-upstream", backupUpstream, here));
        }
        if (maxConnections < 2) {
            throw Failure.usage("--max-connections must be at least 2, since slurmctld keeps one for itself");
        }
        return new Relay.Settings(
                here,
                there,
                source == null ? null : resolve("--source", source),
                spool.toAbsolutePath(),
                dedupe,
                maxConnections,
                submitLines);
    }

    private static InetSocketAddress upstream(String option, String text, InetSocketAddress here) {
        var there = address(option, text);
        if (here.getPort() == there.getPort()) {
            var target = resolve(option, there.getHostString());
            if (target.equals(here.getAddress()) || (here.getAddress().isAnyLocalAddress() && isLocal(target))) {
                throw Failure.usage(option + " " + text + " is the relay itself; give slurmdbd's address");
            }
        }
        return there;
    }

    private static InetSocketAddress address(String option, String text) {
        try {
            InetSocketAddress address = Values.address(text);
            if (address.getPort() == 0) {
                throw new IllegalArgumentException("port 0");
            }
            return address;
        } catch (IllegalArgumentException e) {
            throw Failure.usage(option + " \"" + text + "\" is not an address; write it as 127.0.0.1:6819");
        }
    }

    private static InetAddress resolve(String option, String host) {
        try {
            return InetAddress.getAllByName(host)[0];
        } catch (UnknownHostException e) {
            throw Failure.usage(option + ": no host is called " + host);
        }
    }

    private static boolean isLocal(InetAddress address) {
        try {
            return address.isLoopbackAddress()
                    || address.isAnyLocalAddress()
                    || NetworkInterface.getByInetAddress(address) != null;
        } catch (IOException e) {
            return false;
        }
    }

    private void log(String line) {
        terminal.err().println("weir relay: " + PlainText.line(line));
    }
}
