package weir.deploy.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.deploy.cli.client.JobArgument;
import weir.deploy.cli.client.ServiceClient;

@Command(description = "Show every event, lookup and mail of a job in order, and why a mail has not come.")
public final class WhyCommand implements Runnable {
    @Mixin
    ServiceClient client;

    @Mixin
    JobArgument job;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public void run() {
        client.print(client.get(
                job.at("/api/v1/why/").with("tz", client.terminal().zone()).with("format", json ? "json" : "text")));
    }
}
