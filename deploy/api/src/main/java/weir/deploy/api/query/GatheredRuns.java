package weir.deploy.api.query;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import weir.deploy.api.http.RequestMemory;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.RunSize;

/** Reads into a list, for a request that needs all of a job's runs at once, and counts them against its memory. */
public record GatheredRuns(RunIndex index, RequestMemory memory) {
    /** What a report or a preview makes of each run. */
    private static final int DERIVED_BYTES = 600;

    /** Those that the id names, oldest first. */
    public List<Run> named(JobRef job, Predicate<Run> wanted) {
        var runs = new ArrayList<Run>();
        index.query(RunQuery.of(List.of(job)).where(wanted)).forEachRemaining(run -> keep(run, runs));
        return runs;
    }

    /** Those of one raw job id, oldest first. */
    public List<Run> attempts(long jobId, Predicate<Run> wanted) {
        var runs = new ArrayList<Run>();
        index.forEachAttempt(jobId, run -> {
            if (wanted.test(run)) {
                keep(run, runs);
            }
        });
        runs.sort(Runs.BY_AGE);
        return runs;
    }

    private void keep(Run run, List<Run> runs) {
        memory.reserve(RunSize.of(run) + DERIVED_BYTES, "name one task of the job, or list its runs with 'weir jobs'");
        runs.add(run);
    }
}
