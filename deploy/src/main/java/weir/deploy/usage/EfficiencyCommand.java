package weir.deploy.usage;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import weir.deploy.cli.ServiceClient;
import weir.deploy.cli.Terminal;

/** {@code weir efficiency}. */
@Command(
        description = "Shows the efficiency of ended runs, weighted by core-hours or, for GPUs, by GPU-hours.",
        sortOptions = false)
public final class EfficiencyCommand implements Callable<Integer> {
    @Mixin
    private final TotalsOptions options = new TotalsOptions();

    @Mixin
    private final ServiceClient client;

    public EfficiencyCommand(Terminal terminal) {
        client = new ServiceClient(terminal);
    }

    @Override
    public Integer call() {
        client.print(client.get(options.request("/api/v1/efficiency", client.terminal())));
        return 0;
    }
}
