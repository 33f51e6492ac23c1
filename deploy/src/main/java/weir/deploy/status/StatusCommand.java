package weir.deploy.status;

import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.deploy.cli.ServiceClient;
import weir.deploy.cli.Target;
import weir.deploy.cli.Terminal;

/** Prints the service's account of itself. */
@Command(name = "status", description = "Show lag, queues, throttles and the latest rejected input.")
public final class StatusCommand implements Callable<Integer> {
    @Mixin
    private ServiceClient client;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    public StatusCommand(Terminal terminal) {
        client = new ServiceClient(terminal);
    }

    @Override
    public Integer call() {
        client.readTimeout(Duration.ofMinutes(2));
        client.print(client.get(Target.of("/api/v1/status").with("format", json ? null : "text")));
        return 0;
    }
}
