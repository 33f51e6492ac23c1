package weir.deploy.why;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weir.deploy.cli.ServiceClient;
import weir.deploy.cli.Target;

@Command(description = "Show every event, lookup and mail of a job in order, and why a mail has not come.")
public final class WhyCommand implements Runnable {
    @Mixin
    ServiceClient client;

    @Parameters(paramLabel = "JOBID", description = "A job, a task such as 7_2, or a whole array.")
    String job;

    @Option(
            names = {"-M", "--cluster"},
            paramLabel = "CLUSTER",
            description = "The job's cluster.")
    @Nullable
    String cluster;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public void run() {
        client.print(client.get(Target.of("/api/v1/why/" + Target.encode(job))
                .with("cluster", cluster)
                .with("tz", client.terminal().variable("TZ").orElse(null))
                .with("format", json ? "json" : "text")));
    }
}
