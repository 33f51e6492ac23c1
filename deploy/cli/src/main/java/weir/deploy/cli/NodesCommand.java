package weir.deploy.cli;

import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;

/** {@code weir nodes}. */
@Command(
        description =
                "Shows when nodes were down or drained and why, and which fail more runs than their peers. By default, for the last 30 days.",
        sortOptions = false)
public final class NodesCommand implements Runnable {
    @Parameters(
            paramLabel = "NODELIST",
            arity = "0..*",
            description = "Only these nodes, such as c[01-16],g3. The latest runs that failed there are listed too.")
    private @Nullable List<String> nodes;

    @Mixin
    private PeriodOptions period;

    @Option(
            names = {"-M", "--clusters"},
            paramLabel = "LIST",
            description = "Only these clusters.")
    private @Nullable String clusters;

    @Option(
            names = {"-t", "--states"},
            paramLabel = "LIST",
            description = "List only these kinds of event: down, drained, power-saving or other.")
    private @Nullable String states;

    @Option(names = "--events", description = "Print only the events. The CSV otherwise has the nodes.")
    private boolean events;

    @Mixin
    private FormatOptions format;

    @Mixin
    private ServiceClient client;

    @Override
    public void run() {
        RequestTarget target = RequestTarget.of("/api/v1/nodes")
                .with("node", nodes)
                .with("cluster", clusters)
                .with("state", states)
                .with("events", events);
        client.print(client.get(format.addTo(period.addTo(target, client.terminal()))));
    }
}
