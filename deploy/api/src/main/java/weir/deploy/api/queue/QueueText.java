package weir.deploy.api.queue;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.TextTable;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.Run;
import weir.streams.views.waits.ExplainedQueue;
import weir.streams.views.waits.StartRange;

/**
 * Writes the explained queue for a terminal, or as JSON.
 *
 * @param limit the most lines for one reason
 */
record QueueText(QueueAnswers.Explained answer, int limit) {
    private static final int LONGEST_NAME = 24;

    String text() {
        ExplainedQueue queue = answer.queue();
        boolean clusters = QueuePage.spansClusters(queue);
        var text = new StringJoiner("\n");
        answer.warnings().forEach(warning -> text.add(paragraph(warning)));
        text.add(paragraph(queue.summary()));
        for (ExplainedQueue.Group group : queue.groups()) {
            text.add(PlainText.line(group.label()) + ": " + Words.count(group.tasks(), "job") + "\n"
                    + (paragraph(group.explanation().meaning() + " " + group.remedy()) + "\n" + table(group, clusters))
                            .replaceAll("(?m)^(?=.)", "  "));
        }
        if (!answer.notes().isEmpty()) {
            text.add(paragraph(String.join(" ", answer.notes())));
        }
        return text.toString();
    }

    private String table(ExplainedQueue.Group group, boolean clusters) {
        var lines = new ArrayList<List<String>>();
        lines.add(List.of("Job", "User", "Name", "Partition", "Asks for", "Waited", "Likely to start"));
        for (ExplainedQueue.Job job : shown(group)) {
            Run run = job.run();
            StartRange range = job.range();
            lines.add(List.of(
                    run.getDisplayId() + (clusters ? " on " + run.getCluster() : ""),
                    requireNonNullElse(job.user(), "-"),
                    Words.shorten(requireNonNullElse(run.getJobName(), "-"), LONGEST_NAME),
                    requireNonNullElse(run.getPartition(), "-"),
                    job.request().isEmpty() ? "-" : job.request(),
                    Words.span(job.waited()),
                    job.start() + (range == null ? "" : " (from " + Words.count(range.jobs(), "job") + ")")));
        }
        int more = group.jobs().size() - shown(group).size();
        return new TextTable(2, -1, -1, -1, -1, -1, 1).text(lines)
                + (more == 0 ? "" : "and " + Words.count(more, "more line") + "\n");
    }

    String json() {
        ObjectNode json = Json.MAPPER
                .createObjectNode()
                .put("waiting", answer.queue().waiting())
                .put("running", answer.queue().running());
        var reasons = json.putArray("reasons");
        for (ExplainedQueue.Group group : answer.queue().groups()) {
            var jobs = reasons.addObject()
                    .put("reason", group.reason())
                    .put("outlook", group.explanation().outlook().word())
                    .put("meaning", group.explanation().meaning())
                    .put("remedy", group.remedy())
                    .put("waiting", group.tasks())
                    .putArray("jobs");
            // As text a job takes a fifth of the memory.
            shown(group).forEach(job -> jobs.addRawValue(new RawValue(Json.write(fields(job)))));
        }
        answer.warnings().forEach(json.putArray("warnings")::add);
        answer.notes().forEach(json.putArray("notes")::add);
        return Json.write(json) + "\n";
    }

    private static ObjectNode fields(ExplainedQueue.Job job) {
        Run run = job.run();
        ObjectNode json = Json.MAPPER
                .createObjectNode()
                .put("cluster", run.getCluster())
                .put("job_id", run.getJobId())
                .put("display_id", run.getDisplayId())
                .put("job_name", run.getJobName())
                .put("user_name", job.user())
                .put("partition", run.getPartition())
                .put("tasks", job.tasks())
                .put("request", job.request())
                .put("waited_seconds", job.waited())
                .put("start", job.start())
                .putNull("range");
        StartRange range = job.range();
        if (range != null) {
            json.putObject("range")
                    .put("percent", StartRange.PERCENT)
                    .put("earliest_seconds", range.earliest())
                    .put("median_seconds", range.median())
                    .put("latest_seconds", range.latest())
                    .put("jobs", range.jobs())
                    .put("similar", range.similar());
        }
        return json;
    }

    private List<ExplainedQueue.Job> shown(ExplainedQueue.Group group) {
        return group.jobs().subList(0, Math.min(limit, group.jobs().size()));
    }

    private static String paragraph(String sentences) {
        return Words.wrap(PlainText.line(sentences)) + "\n";
    }
}
