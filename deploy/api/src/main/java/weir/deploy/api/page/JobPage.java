package weir.deploy.api.page;

import io.javalin.http.Context;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weir.connectors.prometheus.PrometheusException;
import weir.connectors.prometheus.RunInterval;
import weir.connectors.prometheus.Utilisation;
import weir.connectors.runtime.text.RunWords;
import weir.connectors.runtime.text.Secrets;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.layout.Choice;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.Meter;
import weir.deploy.api.layout.PageVisit;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.GatheredRuns;
import weir.deploy.api.report.Reports;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.Size;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.report.Report;

/** {@code /jobs/CLUSTER/JOBID}: one run's report, by default the latest. */
record JobPage(CurrentIndex runs, Reports reports, Optional<Utilisation> utilisation, Formats formats) {
    private static final int MOST_ROWS = 50;
    private static final int MOST_ATTEMPTS = 20;

    private record Fact(String label, String value) {}

    private record Figure(String label, Meter meter, String detail) {}

    private record Advice(String text, @Nullable String sbatch, boolean urgent) {}

    private record Place(String name, String kind, Figure use, Figure memory) {}

    private record Outcome(String state, String tone, String count) {}

    /** The tasks of an array, or the components of a heterogeneous job. */
    private record Family(
            String heading,
            List<Outcome> outcomes,
            List<JobListRow> jobs,
            @Nullable String more) {}

    private record View(
            String title,
            JobListRow job,
            List<Choice> choices,
            List<Figure> figures,
            @Nullable String source,
            List<Advice> advice,
            List<String> notes,
            List<LineChart> charts,
            RunTimeline timeline,
            @Nullable String stepsLeftOut,
            List<Place> places,
            @Nullable String placesLeftOut,
            List<Fact> facts,
            @Nullable Family family) {}

    Object show(PageVisit visit) throws InterruptedException {
        Context request = visit.request();
        RunIndex index = runs.current();
        Caller caller = Caller.of(request);
        List<Run> attempts =
                attempts(runs.gatherFor(request), caller, request.pathParam("cluster"), request.pathParam("id"));
        Run run = attempts.stream()
                .filter(attempt -> String.valueOf(Runs.since(attempt)).equals(request.queryParam("run")))
                .findFirst()
                .orElse(attempts.get(attempts.size() - 1));
        Report report = reports.of(run).report();
        var notes = new ArrayList<>(report.notes());
        List<LineChart> charts = charts(run, notes);
        List<Step> steps = index.steps(run.getRunKey());
        List<Place> places = places(report);
        return new View(
                "Job " + run.getDisplayId(),
                JobListRow.of(run, formats),
                choices(attempts, run),
                report.figures().stream().map(JobPage::figure).toList(),
                report.source() == Report.Source.NONE ? null : report.source().description(),
                report.advice().stream()
                        .map(advice ->
                                new Advice(advice.text(), advice.sbatch(), advice.severity() == Report.Severity.HIGH))
                        .toList(),
                notes,
                charts,
                RunTimeline.of(run, first(steps), formats),
                leftOut(steps.size()),
                first(places),
                leftOut(places.size()),
                facts(run),
                family(index, caller, run));
    }

    /** Oldest first. A job that the caller may not see is answered like one that does not exist. */
    private static List<Run> attempts(GatheredRuns runs, Caller caller, String cluster, String id) {
        JobRef job = Parameters.read(id, JobRef::parse);
        RunQuery visible = RunQuery.of(List.of(job))
                .where(run -> run.getCluster().equals(cluster))
                .where(caller::maySee);
        List<Run> own = id.equals(String.valueOf(job.id())) ? runs.attempts(job.id(), visible::matches) : List.of();
        // An array's id is also the raw id of its last task, which Weir may not have heard of yet.
        List<Run> found = !own.isEmpty()
                ? own
                : runs.index().query(visible).stream()
                        .findFirst()
                        .map(first -> runs.attempts(first.getJobId(), visible::matches))
                        .orElse(List.of());
        if (found.isEmpty()) {
            throw ApiException.notFound("Weir knows no job " + id + " on " + cluster + " that you may see.");
        }
        return found;
    }

    private List<Choice> choices(List<Run> attempts, Run shown) {
        var choices = new ArrayList<Choice>();
        int last = Math.min(attempts.size(), attempts.indexOf(shown) + MOST_ATTEMPTS / 2);
        for (int i = Math.max(0, last - MOST_ATTEMPTS); attempts.size() > 1 && i < last; i++) {
            Run attempt = attempts.get(i);
            choices.add(new Choice(
                    "attempt " + (i + 1), JobListRow.of(attempt, formats).link(), attempt.equals(shown)));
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

    private static Figure figure(Report.Figure figure) {
        // Using little of a time limit or of a GPU's memory wastes nothing that another job could have had.
        boolean rated = figure.kind() != Report.Kind.TIME && figure.kind() != Report.Kind.GPU_MEMORY;
        Meter meter = rated ? Meter.rated(figure.percent()) : Meter.of(figure.percent(), "plain");
        String text = figure.percent() == null ? meter.text() : figure.percentText();
        return new Figure(figure.label(), new Meter(text, meter.width(), meter.tone()), figure.detail());
    }

    private static List<Place> places(Report report) {
        var places = new ArrayList<Place>();
        report.nodes()
                .forEach(node -> places.add(new Place(node.name(), "CPUs", figure(node.cpu()), figure(node.memory()))));
        report.gpus()
                .forEach(gpu -> places.add(
                        new Place(gpu.node(), "GPU " + gpu.name(), figure(gpu.utilization()), figure(gpu.memory()))));
        places.sort(Comparator.comparing(Place::name));
        return places;
    }

    private @Nullable Family family(RunIndex index, Caller caller, Run run) {
        if (run.getArrayJobId() == null && run.getHetJobId() == null) {
            return null;
        }
        long leader = Runs.leader(run);
        var counts = new TreeMap<String, Long>();
        var troubled = new ArrayList<Run>();
        var completed = new ArrayList<Run>();
        index.query(RunQuery.of(List.of(JobRef.of(leader)))
                        .latestOnly()
                        .where(other -> other.getCluster().equals(run.getCluster()) && Runs.leader(other) == leader)
                        .where(caller::maySee))
                .forEachRemaining(member -> {
                    counts.merge(member.getState(), 1L, Long::sum);
                    List<Run> list = member.getState().equals("COMPLETED") ? completed : troubled;
                    if (list.size() < MOST_ROWS) {
                        list.add(member);
                    }
                });
        troubled.addAll(completed);
        return new Family(
                run.getArrayJobId() != null ? "Array " + leader : "Components of " + leader,
                counts.entrySet().stream()
                        .map(count -> new Outcome(
                                JobListRow.stateName(count.getKey()),
                                JobListRow.tone(count.getKey()),
                                Formats.count(count.getValue())))
                        .toList(),
                first(troubled).stream()
                        .map(member -> JobListRow.of(member, formats))
                        .toList(),
                counts.values().stream().mapToLong(Long::longValue).sum() > MOST_ROWS ? "jobs?q=" + leader : null);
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
        add(facts, "Output", run.getStdOut());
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
