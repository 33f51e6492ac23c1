package weir.deploy.api.report;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.FailureCause;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.RunWords;
import weir.connectors.runtime.text.TextTable;
import weir.connectors.runtime.text.Words;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.SlurmTime;
import weir.streams.views.report.ArraySummary;
import weir.streams.views.report.Report;
import weir.streams.views.report.Report.Kind;
import weir.streams.views.report.ReportOpening;
import weir.streams.views.report.ReportText;
import weir.streams.views.report.Reporter;
import weir.streams.views.waits.QueueReason;

/** What {@code weir report} prints: which job it is, and then its report. */
record ReportPage(Reporter reporter, long now, ZoneId zone) {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT);
    private static final int MOST_ROWS = 64;
    private static final int MOST_TASKS = 30;
    private static final int MOST_COMPONENTS = 8;
    private static final TextTable FIELDS = new TextTable(1, -10);
    private static final TextTable TASKS = new TextTable(1, -16, -13, 11, 8, 8, 8);

    String of(ReportSubject subject, Function<Run, RunReport> viewOf) {
        List<Run> group = subject.group();
        String summary = subject.array() == null ? "" : summary(subject.array(), subject.run()) + "\n";
        if (group.isEmpty()) {
            return summary + page(viewOf.apply(subject.run()), attempts(subject));
        }
        if (subject.run().getHetJobId() != null && group.size() <= MOST_COMPONENTS) {
            return group.stream().map(run -> page(viewOf.apply(run), null)).collect(joining("\n"));
        }
        return (summary.isEmpty() ? heading(group) : summary) + overview(group, subject.run()) + "\n"
                + page(viewOf.apply(subject.run()), attempts(subject));
    }

    private String page(RunReport view, @Nullable String attempts) {
        Run run = view.run();
        boolean started = run.getStartTime() != null;
        var opening = ReportOpening.of(run);
        FailureCause cause = opening.cause();
        var text = new StringBuilder(PlainText.line("Job " + run.getDisplayId() + " on " + run.getCluster()
                        + (cause == null ? "" : " " + cause.title())))
                .append('\n');
        if (cause != null) {
            text.append('\n').append(Words.wrap(cause.text())).append("\n\n");
            opening.facts().forEach(fact -> line(text, fact.label(), fact.value()));
            text.append(opening.facts().isEmpty() ? "" : "\n");
        }
        if (Runs.state(run) == JobState.PENDING) {
            var reason = QueueReason.of(run.getReason());
            text.append('\n')
                    .append(Words.wrap(PlainText.line(reason.meaning() + " " + reason.remedyFor(run))))
                    .append("\n\n");
        }
        line(text, "Name", run.getJobName());
        line(text, "State", state(run), attempts);
        line(text, "User", run.getUserName(), labelled("account ", run.getAccount()));
        line(text, "Partition", run.getPartition(), labelled("QOS ", run.getQos()));
        if (started) {
            Long bytes = run.getMemoryBytes();
            line(
                    text,
                    "Allocated",
                    count(run.getNodes(), "node"),
                    count(run.getCpus(), "core"),
                    bytes == null ? null : Size.readable(bytes),
                    count(run.getGpus(), "GPU"));
            line(text, "Nodes", run.getNodeList());
            line(text, "Started", time(run.getStartTime()));
        } else {
            line(text, "Submitted", time(run.getSubmitTime()));
            line(text, "Time limit", RunWords.timeLimit(run));
        }
        long suspended = Runs.suspendedSeconds(run, now);
        line(text, "Ended", time(run.getEndTime()));
        line(text, "Suspended", suspended > 0 ? "for " + SlurmTime.formatDuration(suspended) : null);
        if (cause == null) {
            opening.facts().forEach(fact -> line(text, fact.label(), fact.value()));
        }
        return text.append('\n').append(ReportText.of(view.report(), MOST_ROWS)).toString();
    }

    private static String summary(ArraySummary array, Run task) {
        var text = new StringBuilder(
                        PlainText.line("Array " + Runs.leader(task) + " on " + task.getCluster() + " " + array.title()))
                .append("\n\n");
        text.append(array.lead().isEmpty() ? "" : Words.wrap(array.lead()) + "\n\n")
                .append(array.text());
        return text.toString();
    }

    private static String heading(List<Run> group) {
        Run first = group.get(0);
        var states = group.stream().collect(groupingBy(Run::getState, TreeMap::new, counting()));
        return PlainText.line((first.getArrayJobId() == null ? "Heterogeneous job " : "Array ") + Runs.leader(first)
                        + " on " + first.getCluster() + ": "
                        + states.entrySet().stream()
                                .map(state -> state.getValue() + " " + state.getKey())
                                .collect(joining(", ")))
                + "\n";
    }

    private String overview(List<Run> group, Run shown) {
        var lines = new ArrayList<String>();
        lines.add("  " + TASKS.line("Job", "State", "Elapsed", "CPU", "Memory", "GPU"));
        for (Run run : group.stream()
                .sorted(Comparator.comparing(run -> !ReportSubject.wentWrong(run)))
                .limit(MOST_TASKS)
                .toList()) {
            Report report = reporter.reportAt(run, now);
            Long elapsed = run.getStartTime() == null ? null : Runs.elapsedSeconds(run, now);
            lines.add("  "
                    + TASKS.line(
                            run.getDisplayId(),
                            run.getState(),
                            elapsed == null ? "-" : SlurmTime.formatDuration(elapsed),
                            percent(report, Kind.CPU),
                            percent(report, Kind.MEMORY),
                            percent(report, Kind.GPU)));
        }
        if (group.size() > MOST_TASKS) {
            lines.add("  and " + (group.size() - MOST_TASKS) + " more, which --json lists");
        }
        lines.add("");
        Run other = group.get(group.get(0).equals(shown) ? 1 : 0);
        lines.add((ReportSubject.wentWrong(shown) ? "One that went wrong" : "One of them")
                + " follows. For another, give its id, as in: weir report " + other.getDisplayId());
        return lines.stream().map(line -> PlainText.line(line) + "\n").collect(joining());
    }

    private static String percent(Report report, Kind kind) {
        return report.figure(kind).map(Report.Figure::percentText).orElse("-");
    }

    private static @Nullable String attempts(ReportSubject subject) {
        return subject.attempts() == 1
                ? null
                : "attempt " + subject.attempt() + " of " + subject.attempts() + " (choose with --attempt)";
    }

    private static String state(Run run) {
        Long code = run.getExitCode();
        Long signal = run.getExitSignal();
        String why = null;
        if (Runs.state(run) == JobState.PENDING) {
            why = "None".equals(run.getReason()) ? null : run.getReason();
        } else if (Runs.state(run) == JobState.FAILED) {
            why = signal != null && signal != 0 ? "signal " + signal : code == null ? null : "exit code " + code;
        }
        return why == null ? run.getState() : run.getState() + " (" + why + ")";
    }

    private @Nullable String time(@Nullable Long epochSecond) {
        return epochSecond == null
                ? null
                : TIME.format(Instant.ofEpochSecond(epochSecond).atZone(zone));
    }

    private static @Nullable String count(@Nullable Long number, String thing) {
        return number == null || number == 0 ? null : Words.count(number, thing);
    }

    private static @Nullable String labelled(String label, @Nullable String value) {
        return value == null || value.isEmpty() ? null : label + value;
    }

    private static void line(StringBuilder text, String label, @Nullable String... parts) {
        String value = Arrays.stream(parts).filter(Objects::nonNull).collect(joining(", "));
        if (!value.isEmpty()) {
            text.append("  ").append(FIELDS.line(label, value)).append('\n');
        }
    }
}
