package weir.deploy.cli;

import picocli.CommandLine.Command;

/** {@code weir efficiency}. */
@Command(
        description = "Shows the efficiency of ended runs, weighted by core-hours or, for GPUs, by GPU-hours.",
        sortOptions = false)
public final class EfficiencyCommand extends TotalsCommand {
    public EfficiencyCommand() {
        super("/api/v1/efficiency");
    }
}
