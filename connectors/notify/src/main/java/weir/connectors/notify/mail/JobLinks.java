package weir.connectors.notify.mail;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gives the address of a job's page, if the site has one. */
public interface JobLinks {
    JobLinks NONE = (cluster, jobId, owner) -> Optional.empty();

    Optional<String> link(String cluster, long jobId, @Nullable String owner);

    default Optional<String> link(ResolvedNotice resolved) {
        long jobId = resolved.isArray() ? resolved.leader() : resolved.run().getJobId();
        return link(resolved.run().getCluster(), jobId, resolved.run().getUserName());
    }
}
