package weir.deploy.cli;

import picocli.CommandLine.Option;
import weir.connectors.runtime.command.Failure;
import weir.deploy.cli.protocol.RequestTarget;

/** The options that choose between a table, JSON and CSV. */
final class FormatOptions {
    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Option(names = "--csv", description = "Print CSV, with a header and without the total.")
    private boolean csv;

    RequestTarget addTo(RequestTarget target) {
        if (json && csv) {
            throw Failure.usage("choose one of --json and --csv");
        }
        return target.with("format", json ? "json" : csv ? "csv" : "text");
    }
}
