package weir.deploy.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;

/** {@code weir advise}. */
@Command(
        description =
                "Says what memory, time and cores to ask for, from past runs of the same name or array. By default, from your runs of the last 90 days, or from all if those are too few.",
        sortOptions = false)
public final class AdviseCommand implements Runnable {
    @Option(
            names = "--name",
            paramLabel = "NAME",
            description = "The job name, exactly. Default: the names with the most runs.")
    private @Nullable String name;

    @Option(
            names = {"-j", "--job"},
            paramLabel = "JOBID",
            description = "Learn from this array's tasks, or from the runs with this job's owner and name.")
    private @Nullable String job;

    @Option(
            names = {"-a", "--allusers"},
            description = "All users whose jobs you may see, as for root.")
    private boolean allUsers;

    @Option(names = "--limit", paramLabel = "N", description = "At most N job names. Default: 20.")
    private @Nullable String limit;

    @Mixin
    private PeriodOptions period;

    @Mixin
    private FilterOptions filters;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Mixin
    private ServiceClient client;

    @Override
    public void run() {
        String me = System.getProperty("user.name");
        RequestTarget target = RequestTarget.of("/api/v1/advise")
                .with("name", name)
                .with("job", job)
                .with("own", allUsers || me.equals("root") ? null : me)
                .with("limit", limit)
                .with("format", json ? "json" : "text");
        client.print(client.get(filters.addTo(period.addTo(target, client.terminal()))));
    }
}
