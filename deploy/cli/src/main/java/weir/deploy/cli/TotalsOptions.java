package weir.deploy.cli;

import picocli.CommandLine.Mixin;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;

/** The options of every command that prints a table of totals over the runs of a period. */
final class TotalsOptions {
    @Mixin
    private PeriodOptions period;

    @Mixin
    private FilterOptions filters;

    @Mixin
    private FormatOptions format;

    @Mixin
    private ServiceClient client;

    /** Adds the options to the request, and prints the answer. */
    void print(RequestTarget target) {
        client.print(client.get(format.addTo(filters.addTo(period.addTo(target, client.terminal())))));
    }
}
