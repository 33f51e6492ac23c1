package weir.connectors.scheduler;

import java.util.Set;
import weir.schemas.slurm.Tres;

/**
 * One line of squeue. A time is 0 where Slurm has none.
 *
 * @param tasks how many array tasks share the line, else 1
 * @param tres allocated or, while pending, requested
 */
public record QueuedJob(
        long jobId,
        long tasks,
        String state,
        String partition,
        String user,
        String account,
        long submitTime,
        long eligibleTime,
        long startTime,
        Tres tres,
        String nodeList,
        String reason) {

    private static final Set<String> ENDED = Set.of(
            "COMPLETED",
            "CANCELLED",
            "FAILED",
            "TIMEOUT",
            "NODE_FAIL",
            "PREEMPTED",
            "BOOT_FAIL",
            "DEADLINE",
            "OUT_OF_MEMORY",
            "REVOKED");

    public boolean pending() {
        return state.equals("PENDING");
    }

    boolean running() {
        return state.equals("RUNNING");
    }

    /** slurmctld remembers a job for MinJobAge after its end, but a plain squeue does not list it. */
    boolean ended() {
        return ENDED.contains(state);
    }
}
