package weir.deploy.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import weir.connectors.runtime.command.Terminal;
import weir.deploy.cli.protocol.RequestTarget;

/** The options that choose a period. The command's description says which it is by default. */
final class PeriodOptions {
    @Option(
            names = {"-S", "--starttime"},
            paramLabel = "TIME",
            description = "From this time, spelt as for sacct, or from the start of a month such as 2026-11.")
    private @Nullable String start;

    @Option(
            names = {"-E", "--endtime"},
            paramLabel = "TIME",
            description = "Up to this time. Default: now.")
    private @Nullable String end;

    @Option(names = "--month", paramLabel = "MONTH", description = "One calendar month: 2026-11, this or last.")
    private @Nullable String month;

    RequestTarget addTo(RequestTarget target, Terminal terminal) {
        return target.with("start", start).with("end", end).with("month", month).with("zone", terminal.zone());
    }
}
