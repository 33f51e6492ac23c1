package weir.deploy.cli;

import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;

/** Prints the service's account of itself. */
@Command(name = "status", description = "Show lag, queues, throttles and the latest rejected input.")
public final class StatusCommand implements Runnable {
    @Mixin
    private ServiceClient client;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Override
    public void run() {
        client.readTimeout(Duration.ofMinutes(2));
        client.print(client.get(RequestTarget.of("/api/v1/status").with("format", json ? null : "text")));
    }
}
