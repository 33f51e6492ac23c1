package weir.deploy.api.query;

import java.util.List;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.schemas.JobRef;
import weir.schemas.avro.Run;

/**
 * The job that a caller means by an id.
 *
 * @param runs those that the caller may see, in one cluster and oldest first; empty if there are none
 */
public record NamedJob(JobRef ref, List<Run> runs) {

    public static NamedJob find(GatheredRuns index, String id, @Nullable String cluster, Caller caller) {
        // A mail holds a new link, so its holder could otherwise keep it alive for ever.
        if (caller.link() != null && !caller.seesAll()) {
            throw ApiException.forbidden("the link in a mail opens only the job's page");
        }
        JobRef ref = Parameters.read(id, JobRef::parse);
        List<Run> runs =
                index.named(ref, run -> (cluster == null || cluster.equals(run.getCluster())) && caller.maySee(run));
        List<String> clusters =
                runs.stream().map(Run::getCluster).distinct().sorted().toList();
        if (clusters.size() > 1) {
            throw ApiException.badRequest(
                    "there is a job " + ref + " on each of " + String.join(", ", clusters) + "; choose with -M");
        }
        return new NamedJob(ref, runs);
    }
}
