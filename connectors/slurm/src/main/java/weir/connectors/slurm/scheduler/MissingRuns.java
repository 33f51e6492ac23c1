package weir.connectors.slurm.scheduler;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import weir.schemas.Events;
import weir.schemas.Runs;
import weir.schemas.avro.Event;
import weir.schemas.avro.Run;
import weir.schemas.avro.Vanished;

/** Finds the runs that Weir holds as unfinished and that Slurm has forgotten. Only successful polls may be shown to it. */
final class MissingRuns {
    /** A hook's clock and the controller's need not agree to the second. */
    private static final long SLACK_SECONDS = 2;

    private final Duration patience;
    private final int limit;
    private Map<String, Instant> missingSince = new HashMap<>();

    /** @param patience how long the real end is given to arrive */
    MissingRuns(Duration patience, int limit) {
        this.patience = patience;
        this.limit = limit;
    }

    /** A line that was submitted after a run began is the job's next run, or another job with its id. */
    static Predicate<Run> notAmong(List<QueuedJob> jobs) {
        var submitted = new HashMap<Long, Long>();
        jobs.forEach(job -> submitted.put(job.jobId(), job.submitTime()));
        return run -> submitted.getOrDefault(run.getJobId(), Long.MAX_VALUE)
                > Runs.since(run) + (run.getProvisional() ? SLACK_SECONDS : 0);
    }

    /** @param missing every unfinished run that this poll should have listed and did not */
    List<Event> check(List<Run> missing, Instant now) {
        var stillMissing = new HashMap<String, Instant>();
        var events = new ArrayList<Event>();
        for (Run run : missing) {
            Instant since = missingSince.getOrDefault(run.getRunKey(), now);
            if (events.size() < limit && now.isAfter(since) && !now.isBefore(since.plus(patience))) {
                // Stamped with the first check that missed it, so that the wait is not charged to the user.
                events.add(Events.of(
                        run.getCluster(),
                        run.getJobId(),
                        Events.stamp(since),
                        new Vanished(run.getSubmitTime(), run.getStartTime())));
            } else {
                stillMissing.put(run.getRunKey(), since);
            }
        }
        missingSince = stillMissing;
        return events;
    }
}
