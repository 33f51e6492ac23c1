package weir.streams.views.index;

import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;

/**
 * Which runs to list, by sacct's rules. An empty collection does not restrict.
 *
 * @param users names and uids
 * @param duplicates every matching run of a job id, not only the latest
 * @param ineligible also the runs that sacct hides because they are held or wait for a dependency
 * @param filter conditions that the index cannot use to read less
 */
public record RunQuery(
        TimeRange window,
        List<JobRef> jobs,
        Set<String> users,
        Set<JobState> states,
        boolean duplicates,
        boolean ineligible,
        Predicate<Run> filter) {

    public RunQuery(
            TimeRange window,
            List<JobRef> jobs,
            Set<String> users,
            Set<JobState> states,
            boolean duplicates,
            Predicate<Run> filter) {
        this(window, jobs, users, states, duplicates, false, filter);
    }

    /** Every run that was eligible or running in the window. */
    public static RunQuery during(TimeRange window) {
        return new RunQuery(window, List.of(), Set.of(), Set.of(), true, false, run -> true);
    }

    /** Every run of these jobs. */
    public static RunQuery of(List<JobRef> jobs) {
        return new RunQuery(TimeRange.ALWAYS, jobs, Set.of(), Set.of(), true, false, run -> true);
    }

    public RunQuery byUsers(Set<String> namesOrUids) {
        return new RunQuery(window, jobs, namesOrUids, states, duplicates, ineligible, filter);
    }

    public RunQuery inStates(Set<JobState> wanted) {
        return new RunQuery(window, jobs, users, wanted, duplicates, ineligible, filter);
    }

    public RunQuery latestOnly() {
        return new RunQuery(window, jobs, users, states, false, ineligible, filter);
    }

    public RunQuery withIneligible() {
        return new RunQuery(window, jobs, users, states, duplicates, true, filter);
    }

    public RunQuery where(Predicate<Run> condition) {
        return new RunQuery(window, jobs, users, states, duplicates, ineligible, filter.and(condition));
    }

    public boolean matches(Run run) {
        return matches(run, new JobList(jobs));
    }

    /** @param named this query's jobs */
    boolean matches(Run run, JobList named) {
        return (duplicates || Runs.state(run) != JobState.REVOKED)
                && (jobs.isEmpty() || named.names(run, job -> true))
                && (users.isEmpty() || IndexKeys.owners(run).stream().anyMatch(users::contains))
                && inWindow(run)
                && filter.test(run);
    }

    private boolean inWindow(Run run) {
        var times = RunTimes.of(run);
        if (!states.isEmpty()) {
            return states.stream().anyMatch(state -> times.wasIn(state, run, window));
        }
        // A job that is asked for by id is shown even if it was never eligible.
        long from = jobs.isEmpty() && !ineligible ? times.eligible() : times.since();
        return from < window.end() && times.end() >= window.start();
    }
}
