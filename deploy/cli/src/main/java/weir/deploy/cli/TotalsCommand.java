package weir.deploy.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.deploy.cli.protocol.RequestTarget;

/** What {@code weir usage} and {@code weir efficiency} share, which is all but the route. */
abstract class TotalsCommand implements Runnable {
    private final String route;

    @Option(
            names = "--by",
            paramLabel = "LIST",
            description =
                    "Group by any of user, account, partition, cluster, qos, gpu-type, wckey, hour, day and month. Default: user.")
    private @Nullable String by;

    @Mixin
    private TotalsOptions options;

    TotalsCommand(String route) {
        this.route = route;
    }

    @Override
    public void run() {
        options.print(RequestTarget.of(route).with("by", by));
    }
}
