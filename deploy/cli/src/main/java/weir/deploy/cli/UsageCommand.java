package weir.deploy.cli;

import picocli.CommandLine.Command;

/** {@code weir usage}. */
@Command(
        description =
                "Totals the core-, GB- and GPU-hours that runs held. Suspended time is not charged. The period is widened to whole hours, and by default is all that Weir has.",
        sortOptions = false)
public final class UsageCommand extends TotalsCommand {
    public UsageCommand() {
        super("/api/v1/usage");
    }
}
