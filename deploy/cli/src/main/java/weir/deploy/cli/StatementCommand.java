package weir.deploy.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import weir.deploy.cli.protocol.RequestTarget;

/** {@code weir statement}. */
@Command(
        description =
                "Prints a statement of usage and billing, by account, user, partition, QOS, GPU type and wckey. By default, for last month.",
        sortOptions = false)
public final class StatementCommand implements Runnable {
    @Mixin
    private TotalsOptions options;

    @Override
    public void run() {
        options.print(RequestTarget.of("/api/v1/statement"));
    }
}
