package weir.deploy.api.why;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.connectors.notify.mail.AlertView;
import weir.connectors.notify.mail.Headline;
import weir.connectors.notify.mail.ResolvedNotice;
import weir.connectors.notify.outbox.MessageIds;
import weir.connectors.notify.outbox.Resend;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.DbdJobComplete;
import weir.schemas.avro.DbdJobStart;
import weir.schemas.avro.DbdJobSuspend;
import weir.schemas.avro.DbdStepComplete;
import weir.schemas.avro.DbdStepStart;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Event;
import weir.schemas.avro.HookCall;
import weir.schemas.avro.JobcompRecord;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.QueueEntry;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsSummary;
import weir.schemas.avro.Vanished;
import weir.schemas.avro.WriteBack;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.StepId;
import weir.schemas.stats.JobSummary;

/** A job's history as one line for each record, in the order in which Weir heard or did them. */
final class EventTimeline {
    private static final long BASE_STATE = 0xff;

    /** @param time epoch milliseconds */
    record Line(long time, String kind, String text, int times) {}

    private final List<Line> lines = new ArrayList<>();
    private final Map<Long, String> displayIds = new HashMap<>();

    private EventTimeline(List<Run> runs) {
        runs.forEach(run -> displayIds.put(run.getJobId(), run.getDisplayId()));
    }

    static List<Line> of(JobRecords records, List<Run> runs) {
        var timeline = new EventTimeline(runs);
        timeline.add(
                "event",
                records.events(),
                event -> timeline.label(event.getJobId())
                        + event(event)
                        + (event.getImported() ? " (loaded from history)" : ""));
        timeline.add(
                "request",
                records.requests(),
                request -> (request.getArraySummary() ? "" : timeline.label(request.getJobId())) + "MailProg: "
                        + request(request) + ", for " + request.getRecipients());
        timeline.add(
                "lookup",
                records.lookups(),
                lookup -> lookup.getWholeGroup()
                        ? "asked accounting about every task or component"
                        : timeline.label(lookup.getJobId()) + "asked accounting");
        timeline.add(
                "lookup",
                records.statistics(),
                request -> timeline.label(request.getRun().getJobId()) + "asked Prometheus");
        timeline.add("waste", records.alerts(), alert -> AlertWords.line(alert, timeline.displayIds.size() > 1));
        timeline.add(
                "outbox",
                records.outbox(),
                outgoing -> records.alert(outgoing.getId())
                        .map(alert -> new AlertView(alert).headline().title())
                        .orElseGet(() -> outgoing(outgoing)));
        timeline.add("delivery", records.receipts(), receipt -> receipt(receipt, records));
        timeline.lines.sort(Comparator.comparingLong(Line::time));
        return timeline.withoutRepeats();
    }

    /** In the words of --mail-type. */
    static String request(MailRequest request) {
        String type = switch (request.getType()) {
            case BEGAN -> "BEGIN";
            case ENDED -> "END";
            case FAILED -> "FAIL";
            case REQUEUED -> "REQUEUE";
            case INVALID_DEPENDENCY -> "INVALID_DEPEND";
            default -> request.getType().name();
        };
        return request.getArraySummary() ? "whole-array " + type : type;
    }

    private <V> void add(String kind, List<TopicRecord<V>> entries, Function<V, String> words) {
        entries.forEach(entry -> lines.add(
                new Line(entry.timestamp(), kind, PlainText.line(words.apply(requireNonNull(entry.value()))), 1)));
    }

    /** Tells several jobs apart, by the ids that their user knows. */
    private String label(long jobId) {
        return displayIds.size() > 1 ? "[" + displayIds.getOrDefault(jobId, Long.toString(jobId)) + "] " : "";
    }

    /** slurmctld can repeat one update hundreds of times. */
    private List<Line> withoutRepeats() {
        var kept = new ArrayList<Line>();
        for (Line line : lines) {
            Line last = kept.isEmpty() ? null : kept.get(kept.size() - 1);
            if (last != null && line.kind().equals("event") && last.text().equals(line.text())) {
                kept.set(kept.size() - 1, new Line(last.time(), last.kind(), last.text(), last.times() + 1));
            } else {
                kept.add(line);
            }
        }
        return kept;
    }

    private static String event(Event event) {
        Object body = event.getBody();
        if (body instanceof HookCall call) {
            var env = call.getEnv();
            return call.getKind().name().toLowerCase(Locale.ROOT) + " hook" + part(": ", env.get("JOBSTATE"))
                    + part(": exit ", env.get("SLURM_JOB_EXIT_CODE2"));
        }
        if (body instanceof AccountingRow row) {
            return "accounting: " + requireNonNullElse(row.getState(), "a row")
                    + (row.getStepCount() == 0 ? "" : ", " + Words.count(row.getStepCount(), "step"))
                    + (row.getSettled() ? "" : ", more to come");
        }
        if (body instanceof StatsSummary summary) {
            return "Prometheus: "
                    + (JobSummary.SHORT.equals(summary.getSummary())
                            ? "too short to sample"
                            : JobSummary.NONE.equals(summary.getSummary()) ? "no samples" : "statistics");
        }
        if (body instanceof QueueEntry entry) {
            return "squeue: " + (entry.getReason().isEmpty() ? entry.getState() : "waiting for " + entry.getReason());
        }
        if (body instanceof JobcompRecord record) {
            return "jobcomp record" + part(": ", record.getFields().get("state"));
        }
        return body instanceof Vanished ? "Slurm no longer knows the job" : message(body);
    }

    private static String message(Object body) {
        if (body instanceof DbdJobStart start) {
            return "DBD_JOB_START: " + state(start.getJobState() & BASE_STATE);
        }
        if (body instanceof DbdJobComplete end) {
            return "DBD_JOB_COMPLETE: " + state(end.getJobState());
        }
        if (body instanceof DbdJobSuspend suspend) {
            return "DBD_JOB_SUSPEND: " + state(suspend.getJobState());
        }
        if (body instanceof DbdStepStart step) {
            return "DBD_STEP_START: " + StepId.of(step.getStepId(), step.getStepHetComp());
        }
        if (body instanceof DbdStepComplete step) {
            return "DBD_STEP_COMPLETE: " + StepId.of(step.getStepId(), step.getStepHetComp());
        }
        return body.getClass().getSimpleName();
    }

    private static String state(long code) {
        return JobState.ofCode(code).map(JobState::name).orElse("state " + code);
    }

    private static String outgoing(Outgoing outgoing) {
        if (outgoing.getBody() instanceof WriteBack writeBack) {
            return "write back "
                    + Words.shorten(String.valueOf(writeBack.getRun().getStatsSummary()), 40);
        }
        var notice = (Notice) outgoing.getBody();
        String missing = notice.getMissing().isEmpty()
                ? ""
                : ", written without "
                        + notice.getMissing()
                                .toString()
                                .replaceAll("[\\[\\]]", "")
                                .toLowerCase(Locale.ROOT);
        return Headline.of(ResolvedNotice.of(notice)).title()
                + Resend.parse(outgoing.getId())
                        .map(resend -> ", again for " + resend.recipient())
                        .orElse(missing);
    }

    private static String receipt(Delivery receipt, JobRecords records) {
        String what = MessageIds.isOfDigest(receipt)
                ? "digest"
                : JobRecords.values(records.requests())
                        .filter(request -> request.getId().equals(Resend.original(receipt.getOutgoingId())))
                        .findFirst()
                        .map(request -> request(request) + " " + receipt.getKind())
                        .or(() -> records.alert(receipt.getOutgoingId())
                                .map(alert -> AlertWords.message(alert) + " " + receipt.getKind()))
                        .orElse(receipt.getKind());
        return what + " to " + requireNonNullElse(receipt.getAddress(), String.valueOf(receipt.getRecipient())) + ": "
                + receipt.getOutcome() + (receipt.getAttempts() > 1 ? " at try " + receipt.getAttempts() : "")
                + part(", ", receipt.getDetail());
    }

    private static String part(String before, @Nullable String value) {
        return value == null || value.isEmpty() ? "" : before + value;
    }
}
