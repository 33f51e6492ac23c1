package weir.deploy.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.deploy.cli.protocol.RequestTarget;

/** {@code weir waits}. */
@Command(
        description =
                "Gives percentiles of the time that runs spent in the queue, from becoming eligible to their start. By default, of all that Weir has.",
        sortOptions = false)
public final class WaitsCommand implements Runnable {
    @Option(
            names = "--by",
            paramLabel = "LIST",
            description =
                    "Group by any of partition, qos, size, gpus, month, day, user, account and cluster. Default: partition.")
    private @Nullable String by;

    @Mixin
    private TotalsOptions options;

    @Override
    public void run() {
        options.print(RequestTarget.of("/api/v1/waits").with("by", by));
    }
}
