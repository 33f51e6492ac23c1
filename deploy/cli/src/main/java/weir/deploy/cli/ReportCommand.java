package weir.deploy.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.connectors.runtime.command.Failure;
import weir.deploy.cli.client.JobArgument;
import weir.deploy.cli.client.ServiceClient;

/** {@code weir report}: how well a job used what it asked for. */
@Command(
        description =
                "Show why a run failed, where its output is, and how well it used its CPUs, memory, GPUs and time, with advice. An array's id gives the summary of its tasks.")
public final class ReportCommand implements Runnable {
    @Mixin
    private ServiceClient client;

    @Mixin
    private JobArgument job;

    @Option(
            names = "--attempt",
            paramLabel = "N",
            description = "Which run of a requeued or recurring job, from 1. Default: the latest.")
    private @Nullable String attempt;

    @Option(names = "--json", description = "Print JSON, with both seff's and jobstats' figures.")
    private boolean json;

    @Option(names = "--js1", description = "Print only the jobstats string. Exits 1 while there is none.")
    private boolean js1;

    @Override
    public void run() {
        if (json && js1) {
            throw Failure.usage("give --json or --js1, not both");
        }
        client.print(client.get(job.at("/api/v1/reports/")
                .with("attempt", attempt)
                .with("format", json ? "json" : js1 ? "js1" : "text")
                .with("tz", client.terminal().zone())));
        if (json) {
            client.terminal().out().println();
        }
    }
}
