package weir.deploy.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.deploy.cli.protocol.RequestTarget;

/** {@code weir waste}. */
@Command(
        description =
                "Totals the GPU-, core- and GB-hours that runs held and left idle, worst first. By default, those of the last 7 days.",
        sortOptions = false,
        subcommands = WasteTryCommand.class)
public final class WasteCommand implements Runnable {
    @Option(
            names = "--by",
            paramLabel = "LIST",
            description =
                    "Group by any of user, account, partition, cluster, qos, wckey and name, or list each run with job. Default: user.")
    private @Nullable String by;

    @Option(
            names = "--worst",
            paramLabel = "RESOURCE",
            description = "What decides the order: gpu, cpu or memory. Default: gpu.")
    private @Nullable String worst;

    @Option(names = "--limit", paramLabel = "N", description = "Only the N worst rows. The total is still that of all.")
    private @Nullable String limit;

    @Mixin
    private TotalsOptions options;

    @Override
    public void run() {
        RequestTarget target = RequestTarget.of("/api/v1/waste")
                .with("by", by)
                .with("worst", worst)
                .with("limit", limit);
        options.print(target);
    }
}
