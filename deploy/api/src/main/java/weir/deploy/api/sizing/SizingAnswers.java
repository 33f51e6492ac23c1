package weir.deploy.api.sizing;

import io.javalin.http.Context;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.RequestMemory;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.PeriodRuns;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.streams.views.cluster.NodeSizes;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.TimeRange;
import weir.streams.views.sizing.RunSeries;
import weir.streams.views.sizing.Sizing;
import weir.streams.views.usage.Dimension;
import weir.streams.views.usage.RunFilter;

/** Chooses the runs that advice learns from, for the command, the API and the page alike. */
record SizingAnswers(CurrentIndex runs, NodeSizes sizes) {
    static final Duration USUAL_PERIOD = Duration.ofDays(90);

    /**
     * @param mayWiden the caller chose no period, so older runs may make up for too few
     * @param job stands for its array, or else for its owner and name
     * @param own whose runs to take if the filter names no user, and if there are any
     * @param limit the most series
     */
    record Question(
            AskedPeriod period,
            boolean mayWiden,
            RunFilter filter,
            @Nullable String name,
            @Nullable JobRef job,
            @Nullable String own,
            int limit) {
        Question about(RunFilter narrower, @Nullable String exactName) {
            return new Question(period, mayWiden, narrower, exactName, null, null, limit);
        }
    }

    /**
     * @param array null unless the runs are the tasks of this array
     * @param series those with the most runs first
     * @param names how many series there are, however few runs they have
     */
    record Sized(AskedPeriod period, @Nullable Long array, List<Sizing> series, int names, List<String> notes) {
        /** A whole sentence on which runs were read. */
        String basis() {
            return array != null
                    ? "From the ended tasks of array " + array + "."
                    : period.start() == 0 && !period.hasEnd()
                            ? "From all the runs that Weir has."
                            : "From the runs that ended " + (period.month() != null ? "in " : "from ")
                                    + period.describe() + ".";
        }

        /** A whole sentence, for when there is no series. */
        String nothing() {
            return "There is too little history: "
                    + (names == 0 ? "no such run has ended." : "no job name has " + Sizing.FEWEST_RUNS + " runs.");
        }

        Sized noting(String note) {
            var all = new ArrayList<>(notes);
            all.add(note);
            return new Sized(period, array, series, names, all);
        }
    }

    Sized of(Context request, Question question) {
        JobRef job = question.job();
        if (job != null) {
            return ofJob(request, question, job);
        }
        String own = question.own();
        RunFilter filter = question.filter();
        if (own == null || !filter.names(Dimension.USER).isEmpty()) {
            return search(request, question);
        }
        Sized mine = search(request, question.about(filter.with(Dimension.USER, Set.of(own)), question.name()));
        if (mine.names() > 0) {
            return mine;
        }
        Sized others = search(request, question);
        return others.series().isEmpty() ? others : others.noting("You have no such runs, so these are other users'.");
    }

    private Sized ofJob(Context request, Question question, JobRef job) {
        var visible = new PeriodRuns(runs.current(), Caller.of(request), always(question), question.filter());
        // Ids come round again, and the latest job is the one that is meant.
        var latest = new TreeMap<String, Run>();
        visible.scan(RunQuery.of(List.of(job.tasks() == null ? job : JobRef.of(job.id()))))
                .forEachRemaining(run -> latest.put(run.getCluster(), run));
        if (latest.isEmpty()) {
            throw ApiException.notFound("Weir knows no job " + job + " that you may see");
        }
        if (latest.size() > 1) {
            throw ApiException.badRequest("job " + job + " exists on " + String.join(" and ", latest.keySet())
                    + "; choose a cluster with -M");
        }
        Run named = latest.firstEntry().getValue();
        String owner = Objects.requireNonNullElse(Runs.owner(named), "");
        RunFilter owners = question.filter()
                .with(Dimension.CLUSTER, Set.of(named.getCluster()))
                .with(Dimension.USER, Set.of(owner));
        Long array = named.getArrayJobId();
        if (array == null) {
            return search(request, question.about(owners, Objects.requireNonNullElse(named.getJobName(), "")));
        }
        var tasks = new RunSeries(
                new PeriodRuns(visible.index(), visible.caller(), visible.period(), owners)
                        .scan(RunQuery.of(List.of(JobRef.of(array))).where(run -> array.equals(run.getArrayJobId()))),
                TimeRange.ALWAYS,
                reserve(request));
        return new Sized(visible.period(), array, tasks.largest(question.limit(), 1, sizes), tasks.size(), List.of());
    }

    private Sized search(Context request, Question question) {
        Sized recent = read(request, question, question.period());
        boolean narrow = question.name() != null
                || !question.filter().names(Dimension.USER).isEmpty();
        return question.mayWiden() && narrow && recent.series().stream().noneMatch(Sizing::hasAdvice)
                ? read(request, question, always(question))
                : recent;
    }

    private Sized read(Context request, Question question, AskedPeriod period) {
        String name = question.name();
        var found = new RunSeries(
                new PeriodRuns(runs.current(), Caller.of(request), period, question.filter())
                        .scan(RunQuery.during(period.range())
                                .where(run ->
                                        name == null || name.equals(Objects.requireNonNullElse(run.getJobName(), "")))),
                period.range(),
                reserve(request));
        List<Sizing> series = found.largest(question.limit(), name == null ? Sizing.FEWEST_RUNS : 1, sizes);
        var sized = new Sized(period, null, series, found.size(), List.of());
        int others = found.size() - series.size();
        return others == 0 || series.isEmpty()
                ? sized
                : sized.noting("Left out for having fewer runs: " + Words.count(others, "job name") + ".");
    }

    private static AskedPeriod always(Question question) {
        AskedPeriod asked = question.period();
        return new AskedPeriod(0, asked.end(), asked.hasEnd(), null, asked.zone(), asked.now());
    }

    private static LongConsumer reserve(Context request) {
        return bytes -> RequestMemory.of(request).reserve(bytes, "ask about one user or name, or a shorter time");
    }
}
