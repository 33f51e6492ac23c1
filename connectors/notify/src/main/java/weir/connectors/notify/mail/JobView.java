package weir.connectors.notify.mail;

import static java.util.Objects.requireNonNullElse;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.RunWords;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.ArrayDigest;
import weir.schemas.avro.Gap;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Size;
import weir.streams.views.report.Report;
import weir.streams.views.report.ReportOpening;
import weir.streams.views.report.Reporter;

/** What a template can say about one notice. */
record JobView(ResolvedNotice resolved, Reporter reporter, ZoneId zone) {
    private static final int LONGEST_NAME_IN_SUBJECT = 100;

    Map<String, Object> values() {
        Run run = resolved.run();
        String name = PlainText.line(requireNonNullElse(run.getJobName(), ""));
        var values = new HashMap<String, Object>();
        values.put("cluster", PlainText.line(run.getCluster()));
        values.put("job_id", resolved.displayId());
        values.put("job_name", name);
        values.put("short_name", Words.shorten(name, LONGEST_NAME_IN_SUBJECT));
        values.put("user", PlainText.line(requireNonNullElse(run.getUserName(), "")));
        values.put("state", PlainText.line(requireNonNullElse(resolved.state(), "")));
        values.put("slurm_subject", PlainText.line(resolved.request().getSubject()));
        values.put("missing", missing());
        List<Map<String, Object>> facts = facts();
        List<Map<String, Object>> opening = opening();
        values.put("facts", facts);
        values.put("opening", opening.isEmpty() ? false : Map.of("facts", opening));
        values.put(
                "details",
                Map.of(
                        "facts",
                        facts.stream().filter(fact -> !opening.contains(fact)).toList()));
        values.put("parts", parts());
        values.put("run", fields(run));
        var env = new TreeMap<>(resolved.request().getEnv());
        env.replaceAll((key, value) -> PlainText.line(value));
        values.put("env", env);
        ArrayDigest digest = resolved.notice().getDigest();
        if (digest != null && digest.getTaskCount() > 0 && resolved.isEnd()) {
            values.put("array", new ArrayView(digest).values());
        }
        return values;
    }

    /** Where a failure happened, and the files that say more. The owner who cancels a job needs neither. */
    private List<Map<String, Object>> opening() {
        var rows = new LabelledRows(zone);
        resolved.failedRun()
                .filter(run -> !resolved.neverRan()
                        && (run.getCancelledBy() == null
                                || !run.getCancelledBy().equals(run.getUid())))
                .ifPresent(run -> ReportOpening.of(run).facts().forEach(rows::add));
        return rows.rows();
    }

    private List<Map<String, String>> missing() {
        if (!resolved.isEnd() || (!resolved.isArray() && resolved.neverRan())) {
            return List.of();
        }
        // A notice does not say why something is missing: its source may be slow or absent, or Weir may be behind.
        var sentences = new ArrayList<String>();
        long unrecorded = unrecordedTasks();
        if (unrecorded > 0) {
            sentences.add("Slurm's accounting has no record of " + Words.count(unrecorded, "task")
                    + ". It may keep none of a task that was cancelled while it waited.");
        } else if (resolved.notice().getMissing().contains(Gap.ACCOUNTING)) {
            sentences.add(
                    "Weir did not have Slurm's full accounting when it wrote this mail, so CPU and memory figures are missing or incomplete.");
        }
        if (resolved.notice().getMissing().contains(Gap.STATISTICS)) {
            sentences.add(
                    "Weir did not have the statistics from Prometheus, GPU use among them, when it wrote this mail.");
        }
        if (!sentences.isEmpty() && !resolved.isArray()) {
            int last = sentences.size() - 1;
            sentences.set(last, sentences.get(last) + " Try \"weir report " + resolved.displayId() + "\" later.");
        }
        return sentences.stream()
                .map(text -> Map.of("text", text, "wrapped", Words.wrap(text)))
                .toList();
    }

    /** The tasks that are unheard of although accounting has answered for all the others. */
    private long unrecordedTasks() {
        ArrayDigest digest = resolved.notice().getDigest();
        if (digest == null || digest.getExpectedTaskCount() == null || digest.getCpuEfficiency() == null) {
            return 0;
        }
        boolean answered = digest.getCpuEfficiency().getCount() >= digest.getStartedCount();
        return answered ? digest.getExpectedTaskCount() - digest.getTaskCount() : 0;
    }

    private List<Map<String, Object>> facts() {
        Run run = resolved.run();
        var facts = new LabelledRows(zone);
        if (resolved.isArray()) {
            addArray(facts);
        } else {
            if (resolved.runs().size() == 1) {
                addAllocation(facts, run, resolved.state());
            }
            addTimes(facts);
        }
        facts.add("User", run.getUserName()).add("Account", run.getAccount());
        facts.add("QOS", "normal".equals(run.getQos()) ? null : run.getQos()).add("Comment", run.getComment());
        addPaths(facts);
        if (resolved.type() == MailType.OTHER) {
            facts.add("Slurm said", resolved.request().getSubject());
        }
        return facts.rows();
    }

    private void addArray(LabelledRows facts) {
        ArrayDigest digest = resolved.notice().getDigest();
        if (digest == null || digest.getTaskCount() == 0 || !resolved.isEnd()) {
            Long expected = digest == null ? null : digest.getExpectedTaskCount();
            facts.add("Tasks", expected != null ? expected : resolved.number("ARRAY_TASK_COUNT"));
            facts.time(resolved.type() == MailType.BEGAN ? "Started" : "Time", resolved.time());
            if (resolved.isEnd()) {
                facts.add("Slurm said", resolved.request().getSubject());
            }
        } else {
            long known = digest.getTaskCount();
            long expected = Math.max(known, requireNonNullElse(digest.getExpectedTaskCount(), 0L));
            facts.add(
                    "Tasks",
                    Words.number(expected) + (known < expected ? ", of which Weir knows " + Words.number(known) : ""));
            facts.add(
                    "Never ran",
                    digest.getStartedCount() < known ? Words.number(known - digest.getStartedCount()) : null);
            facts.add("Requeued", digest.getRequeuedCount() > 0 ? Words.number(digest.getRequeuedCount()) : null);
            facts.time("First start", digest.getFirstStartTime()).time("Last end", digest.getLastEndTime());
        }
        facts.add("Each task", resources(resolved.run())).add("Time limit", RunWords.timeLimit(resolved.run()));
        facts.add("Partition", resolved.run().getPartition());
    }

    private void addAllocation(LabelledRows facts, Run run, @Nullable String state) {
        facts.add("State", state);
        if (resolved.isEnd() && resolved.type() != MailType.REQUEUED && !resolved.neverRan()) {
            facts.add("Exit code", RunWords.exitCode(run, state));
        }
        facts.add("Partition", run.getPartition()).add("Nodes", run.getNodeList());
        facts.add("Failed node", resolved.isEnd() ? run.getFailedNode() : null).add("Resources", resources(run));
    }

    private void addTimes(LabelledRows facts) {
        Run run = resolved.run();
        long restarts = requireNonNullElse(run.getRestartCount(), 0L);
        facts.add("Attempt", restarts > 0 ? restarts + 1 : null);
        facts.time("Submitted", run.getSubmitTime()).time("Started", run.getStartTime());
        if (resolved.isEnd()) {
            facts.time("Ended", run.getEndTime());
            facts.duration("Run time", resolved.neverRan() ? null : run.getElapsedSeconds());
            facts.duration("Suspended", run.getSuspendedSeconds() > 0 ? run.getSuspendedSeconds() : null);
        } else {
            facts.duration("Run time", resolved.duration("JOB_RUN_TIME"));
        }
        facts.add("Time limit", RunWords.timeLimit(run));
        Long minutes = run.getTimeLimitMinutes();
        if (resolved.type() == MailType.BEGAN && minutes != null && run.getStartTime() != null) {
            facts.time("Ends by", run.getStartTime() + 60 * minutes);
        }
    }

    private void addPaths(LabelledRows facts) {
        Run run = resolved.run();

        facts.path("Directory", run.getWorkDir());
        ArrayDigest digest = resolved.notice().getDigest();
        boolean wroteNothing = resolved.isArray()
                ? resolved.isEnd() && digest != null && digest.getStartedCount() == 0
                : resolved.neverRan();
        if (wroteNothing) {
            return;
        }
        ReportOpening.files(run, resolved.isArray()).stream()
                .filter(ReportOpening.Fact::isPath)
                .forEach(facts::add);
    }

    /** A report for the run or, of a heterogeneous job, facts and a report for each component. */
    private List<Map<String, Object>> parts() {
        boolean several = resolved.runs().size() > 1;
        boolean reported = resolved.isEnd() && !resolved.neverRan();
        if (resolved.isArray() || (!several && !reported)) {
            return List.of();
        }
        var parts = new ArrayList<Map<String, Object>>();
        for (Run run : resolved.runs()) {
            var facts = new LabelledRows(zone);
            if (several) {
                addAllocation(facts, run, resolved.isEnd() ? run.getState() : null);
            }
            var part = new HashMap<String, Object>();
            part.put("heading", several ? "Component " + PlainText.line(run.getDisplayId()) : "Efficiency");
            part.put("facts", facts.rows());
            part.put("has_facts", several);
            Report report = reported ? reporter.report(run) : null;
            boolean shown = report != null && isWorthShowing(report);
            part.put("report", report != null && shown ? ReportView.of(report) : false);
            if (several || shown) {
                parts.add(part);
            }
        }
        return parts;
    }

    /** Bars that all say "unknown" add nothing to the sentence about what is missing. */
    private boolean isWorthShowing(Report report) {
        return report.source() != Report.Source.NONE
                && (resolved.notice().getMissing().isEmpty()
                        || report.figures().stream().anyMatch(figure -> figure.percent() != null));
    }

    private static String resources(Run run) {
        var parts = new ArrayList<String>();
        if (run.getCpus() != null && run.getCpus() > 0) {
            parts.add(Words.count(run.getCpus(), "CPU"));
        }
        if (run.getMemoryBytes() != null && run.getMemoryBytes() > 0) {
            parts.add(Size.readable(run.getMemoryBytes()));
        }
        if (run.getGpus() != null && run.getGpus() > 0) {
            parts.add(Words.count(run.getGpus(), "GPU"));
        }
        return String.join(", ", parts);
    }

    private static Map<String, String> fields(Run run) {
        var fields = new HashMap<String, String>();
        for (var field : run.getSchema().getFields()) {
            Object value = run.get(field.pos());
            fields.put(field.name(), value == null ? "" : PlainText.line(value.toString()));
        }
        return fields;
    }
}
