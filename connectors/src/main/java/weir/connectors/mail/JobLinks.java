package weir.connectors.mail;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gives the address of a job's page, if the site has one. */
public interface JobLinks {
    JobLinks NONE = (cluster, jobId, owner) -> Optional.empty();

    Optional<String> link(String cluster, long jobId, @Nullable String owner);

    default Optional<String> link(Occasion occasion) {
        long jobId = occasion.isArray() ? occasion.leader() : occasion.run().getJobId();
        return link(occasion.run().getCluster(), jobId, occasion.run().getUserName());
    }
}
