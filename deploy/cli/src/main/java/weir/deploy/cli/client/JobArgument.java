package weir.deploy.cli.client;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.text.PlainText;
import weir.deploy.cli.protocol.RequestTarget;

/** The one job that a command is about. */
public final class JobArgument {
    @Parameters(
            paramLabel = "JOBID",
            description = "Such as 7 (a job or a whole array), 7_2 or 7+1, or what sbatch --parsable prints.")
    private String job = "";

    @Option(
            names = {"-M", "--cluster", "--clusters"},
            paramLabel = "CLUSTER",
            description = "Needed if several clusters have this id.")
    private @Nullable String cluster;

    /** @param route ends with a slash, which the id follows */
    public RequestTarget at(String route) {
        // sbatch --parsable prints 7;cluster where there are several.
        String[] parts = job.strip().split(";", 2);
        // Anything else would be a different path, and get a puzzling answer.
        if (!parts[0].matches("\\w[-\\w.,:%+*\\[\\]]*")) {
            throw Failure.usage("\"" + PlainText.line(job) + "\" is not a job id; write it like 7, 7_2 or 7+1");
        }
        String named = parts.length > 1 && !parts[1].isEmpty() ? parts[1] : cluster;
        if (cluster != null && !cluster.equals(named)) {
            throw Failure.usage(PlainText.line(job + " is not on the cluster " + cluster));
        }
        return RequestTarget.of(route.concat(RequestTarget.encode(parts[0]))).with("cluster", named);
    }
}
