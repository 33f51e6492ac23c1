package weir.deploy.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.connectors.runtime.command.Failure;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;

/** What {@code weir usage} and {@code weir efficiency} share, which is all but the route. */
abstract class TotalsCommand implements Runnable {
    private final String route;

    @Option(
            names = "--by",
            paramLabel = "LIST",
            description = "Group by any of user, account, partition, cluster, hour, day and month. Default: user.")
    private @Nullable String by;

    @Option(
            names = {"-S", "--starttime"},
            paramLabel = "TIME",
            description = "From the hour that holds this time, spelt as for sacct. Default: all that Weir has.")
    private @Nullable String start;

    @Option(
            names = {"-E", "--endtime"},
            paramLabel = "TIME",
            description = "Up to this time, rounded up to the hour. Default: now.")
    private @Nullable String end;

    @Option(
            names = {"-u", "--user"},
            paramLabel = "LIST",
            description = "Only these users.")
    private @Nullable String users;

    @Option(
            names = {"-A", "--accounts"},
            paramLabel = "LIST",
            description = "Only these accounts.")
    private @Nullable String accounts;

    @Option(
            names = {"-r", "--partition"},
            paramLabel = "LIST",
            description = "Only these partitions.")
    private @Nullable String partitions;

    @Option(
            names = {"-M", "--clusters"},
            paramLabel = "LIST",
            description = "Only these clusters.")
    private @Nullable String clusters;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Option(names = "--csv", description = "Print CSV, with a header and without the total.")
    private boolean csv;

    @Mixin
    private ServiceClient client;

    TotalsCommand(String route) {
        this.route = route;
    }

    @Override
    public void run() {
        if (json && csv) {
            throw Failure.usage("choose one of --json and --csv");
        }
        client.print(client.get(RequestTarget.of(route)
                .with("by", by)
                .with("start", start)
                .with("end", end)
                .with("zone", client.terminal().zone())
                .with("user", users)
                .with("account", accounts)
                .with("partition", partitions)
                .with("cluster", clusters)
                .with("format", json ? "json" : csv ? "csv" : "text")));
    }
}
