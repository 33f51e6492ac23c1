package weir.deploy.api.queue;

import io.javalin.http.Context;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestMemory;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.PeriodRuns;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Sample;
import weir.streams.views.cluster.ClusterView;
import weir.streams.views.cluster.Samples;
import weir.streams.views.index.RunQuery;
import weir.streams.views.usage.Dimension;
import weir.streams.views.usage.RunFilter;
import weir.streams.views.waits.ExplainedQueue;
import weir.streams.views.waits.RecentWaits;
import weir.streams.views.waits.StartRange;

/** Explains the queue for the command, the API and the page alike. */
record QueueAnswers(CurrentIndex runs, ClusterView polls, RecentWaits recent) {
    /**
     * @param warnings whole sentences on why the list may be incomplete or old
     * @param notes whole sentences on how to read it
     */
    record Explained(ExplainedQueue queue, List<String> warnings, List<String> notes) {}

    /** The queue is of the present, so it takes no period. */
    static Set<String> parameters(String... own) {
        var all = new HashSet<>(PeriodRuns.parameters(own));
        all.removeAll(AskedPeriod.PARAMETERS);
        all.addAll(List.of("job", "reason"));
        return Set.copyOf(all);
    }

    Explained of(Context request, Parameters given, RunFilter filter) {
        long now = polls.now();
        Caller caller = Caller.of(request);
        JobRef job = given.optional("job", JobRef::parse);
        String reason = given.text("reason");
        var present = new PeriodRuns(runs.current(), caller, fromNow(now), filter);
        RunQuery unfinished = RunQuery.during(present.period().range())
                .withIneligible()
                .where(run -> !Runs.ended(run))
                .where(run -> job == null || job.names(run) || job.covers(run))
                .where(run -> reason == null || reason.equalsIgnoreCase(ExplainedQueue.label(run.getReason())));
        var queue = ExplainedQueue.of(
                present.scan(unfinished),
                () -> recent.of(present.index(), now),
                now,
                bytes -> RequestMemory.of(request).reserve(bytes, "ask about one user or one partition"));

        var notes = new ArrayList<String>();
        if (queue.groups().stream().flatMap(group -> group.jobs().stream()).anyMatch(line -> line.range() != null)) {
            notes.add("A range is no promise. Of the similar jobs of the last " + RecentWaits.DAYS
                    + " days that had waited as long, " + StartRange.PERCENT + "% started within it.");
        }
        List<ClusterView.Reading> readings = readings(filter.names(Dimension.CLUSTER));
        if (queue.waiting() == 0) {
            readings.stream()
                    .flatMap(reading -> reading.current(now).stream())
                    .mapToLong(Sample::getIntervalSeconds)
                    .max()
                    .ifPresent(interval -> notes.add("Weir polls the queue every " + Words.span(interval)
                            + ", so a job that was just submitted can be missing."));
        }
        if (!caller.seesAll()) {
            notes.add("These are only the jobs that you may see.");
        }
        return new Explained(queue, warnings(readings, now), notes);
    }

    private static AskedPeriod fromNow(long now) {
        return new AskedPeriod(now, Long.MAX_VALUE, false, null, ZoneOffset.UTC, now);
    }

    private List<ClusterView.Reading> readings(Set<String> clusters) {
        return polls.readings().stream()
                .filter(reading -> reading.latest().getKind().equals(Samples.QUEUE))
                .filter(reading ->
                        clusters.isEmpty() || clusters.contains(reading.latest().getCluster()))
                .toList();
    }

    /** No hook runs when a job is submitted, so without the poll an empty list would mislead. */
    private static List<String> warnings(List<ClusterView.Reading> readings, long now) {
        if (readings.isEmpty()) {
            return List.of("Weir has no poll of squeue, so waiting jobs can be missing, and their reasons old.");
        }
        return readings.stream()
                .filter(reading -> reading.current(now).isEmpty())
                .map(reading -> "The poll of squeue on " + reading.latest().getCluster()
                        + " has failed or stopped, so its jobs and their reasons can be out of date.")
                .toList();
    }
}
