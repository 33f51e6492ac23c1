package weir.deploy.api.waiting;

import java.util.Set;
import weir.connectors.runtime.log.TopicRecord;
import weir.schemas.avro.ClusterFact;

/** A way to ask Slurm about jobs that waiters miss. */
interface JobFinder {
    /** For the name of its thread. */
    String name();

    /** Hears each record of cluster-facts, from the beginning. */
    void hear(TopicRecord<ClusterFact> fact);

    /** Whether it has ever worked here. One that has is waited for through an outage. */
    boolean isAvailable();

    /** Returns once all that Slurm said of these jobs is in the log. */
    void find(Set<Long> jobIds) throws InterruptedException;
}
