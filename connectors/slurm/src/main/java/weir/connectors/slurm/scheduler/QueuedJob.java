package weir.connectors.slurm.scheduler;

import static java.util.stream.Collectors.toUnmodifiableSet;

import java.util.Set;
import java.util.stream.Stream;
import weir.schemas.slurm.JobState;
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

    private static final Set<String> ENDED = Stream.of(JobState.values())
            .filter(state -> state.ended() && !state.continues())
            .map(JobState::name)
            .collect(toUnmodifiableSet());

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
