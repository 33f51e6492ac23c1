package weir.deploy.usage;

import picocli.CommandLine.Command;
import weir.deploy.cli.Terminal;

/** {@code weir usage}. */
@Command(
        description = "Totals the core-, GB- and GPU-hours that runs held. Suspended time is not charged.",
        sortOptions = false)
public final class UsageCommand extends TotalsCommand {
    public UsageCommand(Terminal terminal) {
        super("/api/v1/usage", terminal);
    }
}
