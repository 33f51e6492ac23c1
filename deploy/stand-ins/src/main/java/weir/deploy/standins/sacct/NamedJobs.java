package weir.deploy.standins.sacct;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.streams.views.index.RunQuery;

/** Whether Weir has every row that the ids of -j stand for. An engine takes a job without a row for finished. */
final class NamedJobs {
    /** @param isAlone the id names one job, whose latest run is all that sacct shows of it */
    private record Seen(long firstSubmit, boolean isAlone) {
        Seen and(Seen other) {
            return new Seen(Math.min(firstSubmit, other.firstSubmit), isAlone && other.isAlone);
        }
    }

    private final RunQuery query;
    private final ListMultimap<Long, JobRef> byId;
    private final Map<String, Seen> seen = new HashMap<>();

    NamedJobs(RunQuery query) {
        this.query = query;
        this.byId = Multimaps.index(query.jobs(), JobRef::id);
    }

    /** Takes note of a row that the caller may see, whether or not it matches. */
    void see(Run run) {
        long submit = Runs.since(run);
        // The run after a resize starts no later than it is submitted, and sacct shows the runs before it too.
        boolean mayFollowResize = run.getStartTime() != null && run.getStartTime() <= submit;
        Stream.of(run.getJobId(), run.getArrayJobId(), run.getHetJobId())
                .filter(Objects::nonNull)
                .distinct()
                .flatMap(id -> byId.get(id).stream())
                .filter(job -> job.names(run))
                .forEach(job -> {
                    boolean isGroup = job.tasks() == null
                            && job.hetOffset() == null
                            && (run.getArrayJobId() != null || run.getHetJobId() != null)
                            && Runs.leader(run) == job.id();
                    seen.merge(job.text(), new Seen(submit, !isGroup && !mayFollowResize), Seen::and);
                });
    }

    List<JobRef> unseen() {
        return query.jobs().stream()
                .filter(job -> !seen.containsKey(job.text()))
                .toList();
    }

    /**
     * A run ends when its successor is submitted. So if the first that Weir has was submitted since Weir has had
     * everything, there was none before it.
     *
     * @param since Weir has every run that ended from then on
     */
    void requireWhole(long since, long now) {
        boolean wantsLatest = query.states().isEmpty() && query.window().end() > now;
        for (JobRef job : query.jobs()) {
            Seen known = seen.get(job.text());
            if (known == null) {
                throw new HandOver(Reason.UNKNOWN_JOB, "Weir has no row of accounting for job " + job);
            }
            // With -D, sacct also shows the jobs that had the id before it came round again.
            boolean isWhole = query.window().start() >= since
                    || (!query.duplicates() && (known.firstSubmit() >= since || (known.isAlone() && wantsLatest)));
            if (!isWhole) {
                throw new HandOver(Reason.HISTORY, "job " + job + " may have runs from before what Weir has in full");
            }
        }
    }
}
