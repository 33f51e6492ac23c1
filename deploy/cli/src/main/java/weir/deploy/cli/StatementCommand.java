package weir.deploy.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;

/** {@code weir statement}. */
@Command(
        description =
                "Prints a statement of usage and billing, by account, user, partition, QOS, GPU type and wckey. By default, for last month.",
        sortOptions = false)
public final class StatementCommand implements Runnable {
    @Mixin
    private PeriodOptions period;

    @Mixin
    private FilterOptions filters;

    @Mixin
    private FormatOptions format;

    @Mixin
    private ServiceClient client;

    @Override
    public void run() {
        RequestTarget target = period.addTo(RequestTarget.of("/api/v1/statement"), client.terminal());
        client.print(client.get(format.addTo(filters.addTo(target))));
    }
}
