package weir.connectors.notify.mail;

import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.schemas.RunKey;
import weir.schemas.avro.Alert;
import weir.schemas.avro.AlertFinding;
import weir.schemas.avro.AlertKind;
import weir.schemas.avro.AlertLine;
import weir.streams.views.alerts.Alerts;

/** What a message says about an alert. */
public record AlertView(Alert alert) {
    private static final DateTimeFormatter DAY = DateTimeFormatter.ofPattern("d MMM", Locale.ENGLISH);

    public Headline headline() {
        return switch (alert.getKind()) {
            case WARNED -> warning();
            case CANCELLED -> cancellation();
            case REPORT ->
                new Headline(
                        "Your jobs held more than they used",
                        "This is about your jobs that ended in " + days()
                                + ". Other jobs wait for whatever a job holds, even if it is not used.",
                        Headline.Tone.WARNING);
            case SUMMARY ->
                new Headline(
                        "Users whose jobs held more than they used",
                        "These users passed the thresholds of a rule in " + days() + ". Each has had a mail about it.",
                        Headline.Tone.NEUTRAL);
            case RESUMED, CANCELLING, NOT_CANCELLED, OTHER ->
                new Headline("News about idle GPUs", "", Headline.Tone.NEUTRAL);
        };
    }

    /** Null if it is about several jobs, or a period. */
    public @Nullable AlertLine onlyJob() {
        List<AlertLine> lines = Alerts.lines(alert);
        return alert.getCluster() != null && lines.size() == 1 ? lines.get(0) : null;
    }

    public Optional<String> link(AlertLine line, JobLinks links) {
        return Optional.ofNullable(line.getRunKey())
                .map(RunKey::parse)
                .flatMap(key -> links.linkToAttempt(key.cluster(), key.jobId(), alert.getUserName(), key.time()));
    }

    Map<String, Object> values(ZoneId zone, JobLinks links) {
        AlertLine job = onlyJob();
        String name = job == null ? "" : PlainText.line(requireNonNullElse(job.getJobName(), ""));
        boolean ofPeriod = alert.getCluster() == null;
        // The period ends at midnight, and that day is not in it.
        String period = DAY.format(Instant.ofEpochSecond(alert.getStartTime()).atZone(zone)) + " to "
                + DAY.format(Instant.ofEpochSecond(alert.getEndTime() - 1).atZone(zone));
        // One period's jobs can be on several clusters.
        boolean withCluster = Alerts.runKeys(alert).stream()
                        .map(key -> RunKey.parse(key).cluster())
                        .distinct()
                        .count()
                > 1;
        var values = new HashMap<String, Object>();
        values.put("cluster", PlainText.line(requireNonNullElse(alert.getCluster(), "")));
        values.put("job_id", job == null ? "" : job.getSubject());
        values.put("job_name", name);
        values.put("short_name", ofPeriod ? period : name);
        values.put("user", PlainText.line(requireNonNullElse(alert.getUserName(), "")));
        values.put("link", job == null ? "" : link(job, links).orElse(""));
        values.put(
                "findings",
                alert.getFindings().stream()
                        .map(finding -> finding(finding, withCluster, links))
                        .toList());
        values.put("facts", facts(zone, ofPeriod ? period : null));
        values.put("closing", closing());
        values.put("wrapped_closing", Words.wrap(closing()));
        return values;
    }

    private Headline warning() {
        AlertLine job = onlyJob();
        Long grace = alert.getGraceSeconds();
        String title = job != null
                ? "Job " + job.getSubject() + " has " + gpus(job)
                : Words.count(Alerts.lines(alert).size(), "job") + " have idle GPUs";
        String waiting = "No other job can use a GPU while yours holds it.";
        if (grace == null) {
            return new Headline(title, waiting, Headline.Tone.WARNING);
        }
        return new Headline(
                title + " and may be cancelled",
                waiting + " If nothing has changed " + Words.span(grace) + " after this message, "
                        + (job != null ? "the job" : "each job that is still idle") + " will be cancelled.",
                Headline.Tone.BAD);
    }

    private Headline cancellation() {
        AlertLine job = Alerts.lines(alert).get(0);
        long waited = alert.getTime() - requireNonNullElse(alert.getWarnedTime(), alert.getTime());
        return new Headline(
                "Job " + job.getSubject() + " was cancelled for " + gpus(job),
                "A warning was mailed " + Words.span(waited)
                        + " earlier, and nothing had changed since. You can submit the job again at any time.",
                Headline.Tone.BAD);
    }

    private static String gpus(AlertLine job) {
        return requireNonNullElse(job.getIdleGpus(), 0L) == 1 ? "an idle GPU" : "idle GPUs";
    }

    private String days() {
        long days = Math.round((alert.getEndTime() - alert.getStartTime()) / 86_400.0);
        return days == 1 ? "the last day" : "the last " + days + " days";
    }

    private String closing() {
        AlertLine job = onlyJob();
        String id = job == null ? "JOBID" : job.getSubject();
        return switch (alert.getKind()) {
            case WARNED ->
                "For the figures so far, run \"weir report " + id + "\". To give the GPUs back, run \"scancel " + id
                        + "\".";
            case SUMMARY -> "For all users and their jobs, run \"weir waste\" and \"weir waste try\".";
            default ->
                "For " + (job == null ? "one job's" : "its")
                        + " figures and what to ask for next time, run \"weir report " + id + "\".";
        };
    }

    private List<Map<String, Object>> facts(ZoneId zone, @Nullable String period) {
        var facts = new LabelledRows(zone)
                .add("Period", period)
                .add("User", alert.getUserName())
                .add("Account", alert.getAccount());
        Long grace = alert.getGraceSeconds();
        if (alert.getKind() == AlertKind.WARNED) {
            facts.time("Checked", alert.getTime())
                    .time("Safe until", grace == null ? null : Long.valueOf(alert.getTime() + grace));
        } else if (alert.getKind() == AlertKind.CANCELLED) {
            facts.time("Warned", alert.getWarnedTime()).time("Cancelled", alert.getTime());
        }
        return facts.rows();
    }

    private Map<String, Object> finding(AlertFinding finding, boolean withCluster, JobLinks links) {
        boolean ofUsers = alert.getKind() == AlertKind.SUMMARY;
        // The advice on what to do about a running job comes too late for a cancelled one.
        String text = alert.getKind() == AlertKind.CANCELLED ? "" : PlainText.line(finding.getText());
        String more = finding.getUnlisted() == 0
                ? ""
                : finding.getLines().isEmpty()
                        ? (finding.getUnlisted() == 1 ? "That job is" : "Those jobs are") + " named above."
                        : "and " + Words.count(finding.getUnlisted(), ofUsers ? "other user" : "other job");
        return Map.of(
                "rule", PlainText.line(finding.getRule()),
                "heading", PlainText.line(finding.getTitle() + (ofUsers ? " (" + finding.getRule() + ")" : "")),
                "text", text,
                "wrapped", Words.wrap(text),
                "sbatch", finding.getSbatch() == null ? "" : "#SBATCH " + PlainText.line(finding.getSbatch()),
                "lines",
                        finding.getLines().stream()
                                .map(line -> line(line, withCluster, links))
                                .toList(),
                "more", more);
    }

    private Map<String, String> line(AlertLine line, boolean withCluster, JobLinks links) {
        String cluster = withCluster && line.getRunKey() != null
                ? " on " + RunKey.parse(line.getRunKey()).cluster()
                : "";
        return Map.of(
                "subject", PlainText.line(line.getSubject() + cluster),
                "name", PlainText.line(requireNonNullElse(line.getJobName(), "")),
                "detail", PlainText.line(line.getDetail()),
                "page", link(line, links).orElse(""));
    }
}
