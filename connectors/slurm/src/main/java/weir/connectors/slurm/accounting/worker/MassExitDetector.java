package weir.connectors.slurm.accounting.worker;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import weir.connectors.slurm.accounting.JobWithSteps;
import weir.schemas.avro.Lookup;
import weir.schemas.slurm.JobState;

/**
 * Notices that many jobs are ending at once, and then saves batches in two ways. A batch waits to be filled. And a job
 * whose answer was final is not asked about again for a while, though the dispatcher repeats itself until the ledger
 * has caught up with that answer.
 */
final class MassExitDetector {
    /** So many jobs with no lull between them are a burst. */
    private static final int LEAST_JOBS = 8;
    /** A job that is run again within this time has its lookup put off for as long. */
    private static final Duration FINAL_FOR = Duration.ofMinutes(1);

    private record Job(String cluster, long id) {}

    private final Duration linger;
    private final Map<Job, Boolean> inBatch = new HashMap<>();
    private final Map<Job, Instant> finalUntil = new HashMap<>();
    private Instant fillUntil = Instant.MIN;
    private Instant lullAt = Instant.MIN;
    private long sinceLull;

    /** @param linger how long a batch that is not full waits for more */
    MassExitDetector(Duration linger) {
        this.linger = linger;
    }

    void beginBatch(Instant now) {
        inBatch.clear();
        finalUntil.values().removeIf(now::isAfter);
        if (!now.isBefore(lullAt)) {
            sinceLull = 0;
        }
    }

    void saw(JobWithSteps job) {
        String state = job.row().getState();
        boolean isFinal = state != null
                && job.ended()
                && job.row().getSettled()
                && !JobState.valueOf(state).continues();
        inBatch.merge(new Job(job.cluster(), job.jobId()), isFinal, Boolean::logicalAnd);
    }

    void endBatch(int jobs, Instant now) {
        sinceLull += jobs;
        lullAt = now.plus(linger.multipliedBy(2));
        if (sinceLull >= LEAST_JOBS) {
            fillUntil = now.plus(linger);
            inBatch.forEach((job, isFinal) -> finalUntil.put(job, isFinal ? now.plus(FINAL_FOR) : Instant.MIN));
        }
    }

    boolean isFilling(Instant now) {
        return now.isBefore(fillUntil);
    }

    boolean hasAnswered(Lookup lookup, Instant now) {
        var job = new Job(lookup.getCluster(), lookup.getJobId());
        return !lookup.getWholeGroup() && now.isBefore(finalUntil.getOrDefault(job, Instant.MIN));
    }
}
