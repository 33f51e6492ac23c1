package weir.deploy.usage;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import weir.deploy.cli.ServiceClient;
import weir.deploy.cli.Terminal;

/** {@code weir usage}. */
@Command(
        description = "Totals the core-, GB- and GPU-hours that runs held. Suspended time is not charged.",
        sortOptions = false)
public final class UsageCommand implements Callable<Integer> {
    @Mixin
    private final TotalsOptions options = new TotalsOptions();

    @Mixin
    private final ServiceClient client;

    public UsageCommand(Terminal terminal) {
        client = new ServiceClient(terminal);
    }

    @Override
    public Integer call() {
        client.print(client.get(options.request("/api/v1/usage", client.terminal())));
        return 0;
    }
}
