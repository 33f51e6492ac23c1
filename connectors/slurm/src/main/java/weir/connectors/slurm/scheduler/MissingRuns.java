package weir.connectors.slurm.scheduler;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import weir.schemas.Events;
import weir.schemas.avro.Event;
import weir.schemas.avro.Run;
import weir.schemas.avro.Vanished;

/** Finds the runs that Weir holds as unfinished and that Slurm has forgotten. Only successful polls may be shown to it. */
public final class MissingRuns {
    /** Hands over one cluster's unfinished runs. */
    public interface Unfinished {
        void forEach(Consumer<Run> action);
    }

    private final Duration patience;
    private final int limit;
    private final String ownUser;
    private Map<String, Instant> missingSince = new HashMap<>();
    private boolean seesOthers;

    /**
     * @param patience how long the real end is given to arrive
     * @param ownUser who runs squeue
     */
    public MissingRuns(Duration patience, int limit, String ownUser) {
        this.patience = patience;
        this.limit = limit;
        this.ownUser = ownUser;
    }

    public List<Event> check(ClusterConfig config, List<QueuedJob> jobs, Unfinished unfinished, Instant now) {
        // Under PrivateData=jobs an ordinary user sees an empty queue, which must not close every run.
        seesOthers = seesOthers || jobs.stream().anyMatch(job -> !job.user().equals(ownUser));
        if (config.privateJobs() && !seesOthers) {
            return List.of();
        }
        var listed = new HashSet<Long>();
        jobs.forEach(job -> listed.add(job.jobId()));
        var stillMissing = new HashMap<String, Instant>();
        var events = new ArrayList<Event>();
        unfinished.forEach(run -> {
            if (listed.contains(run.getJobId())) {
                return;
            }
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
        });
        missingSince = stillMissing;
        return events;
    }
}
