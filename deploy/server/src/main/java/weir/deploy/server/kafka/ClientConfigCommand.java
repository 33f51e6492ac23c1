package weir.deploy.server.kafka;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;

/** Prints what a Kafka client needs to read Weir's topics. */
@Command(
        name = "client-config",
        description = "Print the settings for a Kafka client, with the embedded broker's secret.")
public final class ClientConfigCommand implements Callable<Integer> {
    @Mixin
    private ServiceClient client;

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description = "java (the default), or librdkafka for kcat, Python and Go.")
    private @Nullable String format;

    @Override
    public Integer call() {
        client.print(client.adminGet(RequestTarget.of("/api/v1/client-config").with("format", format)));
        return 0;
    }
}
