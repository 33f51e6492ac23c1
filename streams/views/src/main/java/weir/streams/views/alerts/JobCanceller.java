package weir.streams.views.alerts;

import java.io.IOException;
import java.util.Optional;
import weir.schemas.avro.Run;

/** The way to slurmctld, for cancelling. */
public interface JobCanceller {
    /**
     * A copy of the run with the state, account, partition, QOS and time limit that Slurm has now. Empty if Slurm no
     * longer has the job, or has another attempt of it.
     */
    Optional<Run> current(Run run) throws IOException, InterruptedException;

    /** Cancels this job or task alone, if it is running. That it returns does not show that it did. */
    void cancel(Run run) throws IOException, InterruptedException;
}
