package weir.deploy.api.page;

import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import io.javalin.http.Context;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.connectors.prometheus.PrometheusException;
import weir.connectors.prometheus.RunInterval;
import weir.connectors.prometheus.Utilisation;
import weir.connectors.runtime.text.FailureCause;
import weir.connectors.runtime.text.RunWords;
import weir.connectors.runtime.text.Secrets;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.layout.Choice;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.JobsLink;
import weir.deploy.api.layout.Meter;
import weir.deploy.api.layout.PageAddress;
import weir.deploy.api.layout.PageTable;
import weir.deploy.api.layout.PageVisit;
import weir.deploy.api.layout.StateLabel;
import weir.deploy.api.layout.Tab;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.GatheredRuns;
import weir.deploy.api.report.ReportSubject;
import weir.deploy.api.report.Reports;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Size;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.report.Report;
import weir.streams.views.report.ReportOpening;
import weir.streams.views.waits.QueueReason;

/** {@code /jobs/CLUSTER/JOBID}: one run's report, by default the latest. An array's id gives its summary first. */
record JobPage(CurrentIndex runs, Reports reports, Optional<Utilisation> utilisation, Formats formats) {
    private static final int MOST_ROWS = 50;
    private static final int MOST_ATTEMPTS = 20;

    private record Fact(String label, String value) {}

    private record Figure(String label, Meter meter, String detail) {}

    private record Advice(String text, @Nullable String sbatch, boolean urgent) {}

    private record Place(String name, String kind, Report.Figure use, Report.Figure memory) {}

    private record Job(String id, String name, String state, String tone, String user) {}

    /** Why the run went wrong, or why it waits. */
    private record Why(
            String title,
            String text,
            boolean urgent,
            List<Fact> facts,
            @Nullable String queue) {}

    /**
     * @param wholeArray the id of the array that was asked for, of which the run is one task; else null
     * @param advise the address of the advice from all runs like this one
     */
    private record View(
            String title,
            @Nullable Long wholeArray,
            Job job,
            List<Choice> choices,
            @Nullable String latest,
            @Nullable Why why,
            List<Figure> figures,
            Report.@Nullable Energy energy,
            @Nullable String source,
            List<Advice> advice,
            @Nullable String advise,
            List<String> notes,
            List<LineChart> charts,
            RunTimeline timeline,
            @Nullable String stepsLeftOut,
            PageTable.@Nullable View places,
            @Nullable String placesLeftOut,
            List<Fact> facts,
            List<Fact> files,
            @Nullable JobFamily family) {}

    Object show(PageVisit visit) throws InterruptedException {
        Context request = visit.request();
        RunIndex index = runs.current();
        Caller caller = visit.caller();
        String cluster = request.pathParam("cluster");
        String id = request.pathParam("id");
        Long time = Longs.tryParse(Objects.requireNonNullElse(request.queryParam("run"), ""));

        List<Run> attempts = attempts(runs.gatherFor(request), caller, cluster, id);
        Run run = attemptAt(attempts, time);
        JobFamily family = JobFamily.of(index, visit, run);
        Long array = family != null && time == null && id.equals(String.valueOf(run.getArrayJobId()))
                ? run.getArrayJobId()
                : null;
        Optional<Run> failed = family == null || array == null
                ? Optional.empty()
                : family.first().stream().findFirst().filter(ReportSubject::wentWrong);
        if (failed.isPresent()) {
            run = failed.get();
            attempts = attempts(runs.gatherFor(request), caller, cluster, Long.toString(run.getJobId()));
        }
        return view(visit, run, attempts, family, array);
    }

    private View view(PageVisit visit, Run run, List<Run> attempts, @Nullable JobFamily family, @Nullable Long array)
            throws InterruptedException {
        Report report = reports.of(run).report();
        var notes = new ArrayList<>(report.notes());
        List<LineChart> charts = charts(run, notes);
        List<Step> steps = runs.current().steps(run.getRunKey());
        List<Place> places = places(report);
        var opening = ReportOpening.of(run);
        List<Fact> where = opening.facts().stream()
                .map(fact -> new Fact(fact.label(), Formats.name(fact.value())))
                .toList();
        Run latest = attempts.get(attempts.size() - 1);
        boolean known = !PageVisit.holdsOnlyALink(visit.caller());
        return new View(
                array != null ? "Array " + array : "Job " + run.getDisplayId(),
                array,
                job(run),
                choices(attempts, run),
                latest.getRunKey().equals(run.getRunKey()) ? null : JobsLink.of(latest),
                why(run, opening.cause(), where, known),
                report.figures().stream()
                        .map(figure -> figure(figure, killedAt(opening.cause(), figure.kind())))
                        .toList(),
                report.energy(),
                report.source() == Report.Source.NONE ? null : report.source().description(),
                report.advice().stream()
                        .map(advice ->
                                new Advice(advice.text(), advice.sbatch(), advice.severity() == Report.Severity.HIGH))
                        .toList(),
                known && Runs.ended(run) ? about(Tab.ADVICE, run) : null,
                notes,
                charts,
                RunTimeline.of(run, shown(steps, run.getFailedStepId()), formats),
                leftOut(steps.size()),
                places.isEmpty() ? null : visit.show(placesTable(), first(places)),
                leftOut(places.size()),
                facts(run),
                opening.cause() == null ? where : List.of(),
                family);
    }

    /** Oldest first. A job that the caller may not see is answered like one that does not exist. */
    private static List<Run> attempts(GatheredRuns runs, Caller caller, String cluster, String id) {
        JobRef job = Parameters.read(id, JobRef::parse);
        Predicate<Run> visible = run -> run.getCluster().equals(cluster) && caller.maySee(run);
        RunQuery named = RunQuery.of(List.of(job)).where(visible);
        List<Run> found = id.equals(String.valueOf(job.id())) ? runs.attempts(job.id(), named::matches) : List.of();
        if (found.isEmpty()) {
            // An array's id is also the raw id of its last task, which Weir may not have heard of yet.
            found = runs.index().query(named).stream()
                    .findFirst()
                    .map(first -> runs.attempts(first.getJobId(), named::matches))
                    .orElse(List.of());
        }
        if (found.isEmpty() && job.tasks() != null) {
            // A task that has not started has no row of its own.
            found = runs.attempts(job.id(), visible.and(job::covers));
        }
        if (found.isEmpty()) {
            throw ApiException.notFound("Weir knows no job " + id + " on " + cluster + " that you may see.");
        }
        return found;
    }

    /** The last one submitted by then, since a mail may know only some time within its attempt. */
    private static Run attemptAt(List<Run> attempts, @Nullable Long time) {
        return Lists.reverse(attempts).stream()
                .filter(attempt -> time == null || Runs.since(attempt) <= time)
                .findFirst()
                .orElse(attempts.get(0));
    }

    private static Job job(Run run) {
        return new Job(
                run.getDisplayId(),
                Formats.name(run.getJobName()),
                StateLabel.text(run.getState()),
                StateLabel.tone(run.getState()),
                Formats.name(ListedRun.owner(run)));
    }

    private static @Nullable Why why(Run run, @Nullable FailureCause cause, List<Fact> where, boolean known) {
        if (cause != null) {
            return new Why("It " + cause.title(), cause.text(), ReportSubject.wentWrong(run), where, null);
        }
        if (Runs.state(run) != JobState.PENDING) {
            return null;
        }
        var reason = QueueReason.of(run.getReason());
        return new Why(
                "It waits" + (run.getReason() == null ? "" : ": " + Formats.name(run.getReason())),
                reason.meaning() + " " + reason.remedyFor(run),
                reason.outlook() == QueueReason.Outlook.BLOCKED,
                List.of(),
                known ? about(Tab.QUEUE, run) : null);
    }

    private static String about(Tab tab, Run run) {
        return PageAddress.of(tab.path())
                .with("job", run.getJobId())
                .with("cluster", run.getCluster())
                .toString();
    }

    /** The first steps, and among them the one that the cause names. */
    private static List<Step> shown(List<Step> steps, @Nullable String failed) {
        var shown = new ArrayList<>(first(steps));
        steps.stream()
                .skip(MOST_ROWS)
                .filter(step -> step.getStepId().equals(failed))
                .findFirst()
                .ifPresent(step -> shown.set(MOST_ROWS - 1, step));
        return shown;
    }

    private List<Choice> choices(List<Run> attempts, Run shown) {
        var choices = new ArrayList<Choice>();
        int last = Math.min(attempts.size(), attempts.indexOf(shown) + MOST_ATTEMPTS / 2);
        for (int i = Math.max(0, last - MOST_ATTEMPTS); attempts.size() > 1 && i < last; i++) {
            Run attempt = attempts.get(i);
            choices.add(new Choice("attempt " + (i + 1), JobsLink.of(attempt), attempt.equals(shown)));
        }
        return choices;
    }

    private List<LineChart> charts(Run run, List<String> notes) throws InterruptedException {
        Long start = run.getStartTime();
        if (utilisation.isEmpty() || start == null) {
            return List.of();
        }
        var span = new RunInterval(
                run, start, Math.max(start, Objects.requireNonNullElse(run.getEndTime(), formats.now())));
        try {
            return utilisation.get().of(span).stream()
                    .map(band -> LineChart.of(band, span))
                    .toList();
        } catch (PrometheusException e) {
            notes.add("There are no charts: " + Secrets.mask(String.valueOf(e.getMessage())) + ".");
            return List.of();
        }
    }

    private static boolean killedAt(@Nullable FailureCause cause, Report.Kind limit) {
        return cause != null
                && ((cause.kind() == FailureCause.Kind.OUT_OF_MEMORY && limit == Report.Kind.MEMORY)
                        || (cause.kind() == FailureCause.Kind.TIME_LIMIT && limit == Report.Kind.TIME));
    }

    private static Figure figure(Report.Figure figure, boolean killed) {
        // Using little of a time limit or of a GPU's memory wastes nothing that another job could have had.
        boolean rated =
                EnumSet.of(Report.Kind.CPU, Report.Kind.MEMORY, Report.Kind.GPU).contains(figure.kind());
        Double percent = figure.percent();
        boolean beyond = figure.kind() == Report.Kind.MEMORY && percent != null && percent > 100;
        Meter meter = killed || beyond
                ? Meter.of(percent, killed ? "poor" : "fair")
                : rated ? Meter.rated(percent) : Meter.of(percent, "plain");
        String text = figure.percent() == null ? meter.text() : figure.percentText();
        return new Figure(figure.label(), new Meter(text, meter.width(), meter.tone()), figure.detail());
    }

    private static PageTable<Place> placesTable() {
        return new PageTable<Place>("places", "Use by node")
                .text("node", "Node", Place::name)
                .text("part", "Part", Place::kind)
                .rated("use", "Use", place -> place.use.percent())
                .share("memory", "Memory", place -> place.memory.percent())
                .tone(place -> figure(place.memory, false).meter().tone())
                .text("peak", "Peak", place -> place.memory.detail())
                .fixed();
    }

    private static List<Place> places(Report report) {
        var places = new ArrayList<Place>();
        report.nodes().forEach(node -> places.add(new Place(node.name(), "CPUs", node.cpu(), node.memory())));
        report.gpus()
                .forEach(
                        gpu -> places.add(new Place(gpu.node(), "GPU " + gpu.name(), gpu.utilization(), gpu.memory())));
        places.sort(Comparator.comparing(Place::name));
        return places;
    }

    private List<Fact> facts(Run run) {
        var facts = new ArrayList<Fact>();
        add(facts, "Cluster", run.getCluster());
        add(facts, "Account", run.getAccount());
        add(facts, "Partition", run.getPartition());
        add(facts, "QOS", run.getQos());
        add(facts, "Nodes", run.getNodeList());
        add(facts, "CPUs", run.getCpus());
        add(facts, "Memory", run.getMemoryBytes() == null ? null : Size.readable(run.getMemoryBytes()));
        add(facts, "GPUs", Objects.equals(run.getGpus(), 0L) ? null : run.getGpus());
        add(
                facts,
                "Requested",
                run.getReqTres() == null ? null : run.getReqTres().replace(",", ", "));
        add(
                facts,
                "Time limit",
                run.getTimeLimitMinutes() == null
                        ? RunWords.timeLimit(run)
                        : Formats.duration(run.getTimeLimitMinutes() * 60));
        add(facts, "Submitted", run.getSubmitTime() == null ? null : formats.time(run.getSubmitTime()));
        add(facts, "Started", run.getStartTime() == null ? null : formats.time(run.getStartTime()));
        add(facts, "Ended", run.getEndTime() == null ? null : formats.time(run.getEndTime()));
        add(facts, "Exit code", Runs.ended(run) ? RunWords.exitCode(run, run.getState()) : null);
        add(facts, "Failed node", run.getFailedNode());
        add(facts, "Directory", run.getWorkDir());
        add(facts, "Comment", run.getComment());
        return facts;
    }

    private static void add(List<Fact> facts, String label, @Nullable Object value) {
        if (value != null && !value.toString().isEmpty()) {
            facts.add(new Fact(label, Formats.name(value.toString())));
        }
    }

    private static <T> List<T> first(List<T> rows) {
        return rows.subList(0, Math.min(rows.size(), MOST_ROWS));
    }

    private static @Nullable String leftOut(int rows) {
        return rows > MOST_ROWS ? Formats.count(rows - MOST_ROWS) : null;
    }
}
