package weir.connectors.notify.webhook;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.avro.generic.IndexedRecord;
import org.jspecify.annotations.Nullable;
import weir.connectors.notify.mail.AlertView;
import weir.connectors.notify.mail.DigestView;
import weir.connectors.notify.mail.Headline;
import weir.connectors.notify.mail.JobLinks;
import weir.connectors.notify.mail.ResolvedNotice;
import weir.connectors.notify.outbox.AlertNotices;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.Alert;
import weir.schemas.avro.AlertKind;
import weir.schemas.avro.AlertLine;
import weir.schemas.avro.ArrayDigest;
import weir.schemas.slurm.JobState;
import weir.streams.views.alerts.Alerts;
import weir.streams.views.report.Report;
import weir.streams.views.report.Reporter;

/** The bodies of posts: JSON for programs, and the message format that Slack and Mattermost share. */
public record Payloads(Reporter reporter, JobLinks links) {

    private static final int LONGEST_NAME = 100;
    private static final int LONGEST_IDS = 300;
    private static final int MOST_GROUPS = 15;

    String json(String id, ResolvedNotice resolved) {
        ObjectNode post = Json.MAPPER
                .createObjectNode()
                .put("id", id)
                .put("type", resolved.type().name().toLowerCase(Locale.ROOT))
                .put("time", resolved.time())
                .put("cluster", resolved.run().getCluster())
                .put("job_id", resolved.displayId())
                .put("job_name", resolved.run().getJobName())
                .put("user_name", resolved.run().getUserName())
                .put("state", resolved.state())
                .put("title", Headline.of(resolved).title())
                .put("link", links.link(resolved).orElse(null));
        post.set("runs", tree(resolved.isArray() ? List.of() : resolved.runs()));
        post.set("array", tree(resolved.notice().getDigest()));
        ArrayNode missing = post.putArray("missing");
        resolved.notice().getMissing().forEach(gap -> missing.add(gap.name().toLowerCase(Locale.ROOT)));
        return post.toString();
    }

    String slack(ResolvedNotice resolved) {
        Headline headline = Headline.of(resolved);
        var run = resolved.run();
        var lines = new ArrayList<String>();
        lines.add(escape(headline.lead()));
        if (resolved.isEnd() && !resolved.isArray() && !resolved.neverRan()) {
            lines.add(reporter.report(run).figures().stream()
                    .map(Payloads::figure)
                    .collect(joining(" · ")));
        }
        ArrayDigest digest = resolved.notice().getDigest();
        if (resolved.isEnd() && digest != null && digest.getFailedTasks() != null) {
            lines.add("Did not complete: " + code(digest.getFailedTasks(), LONGEST_IDS));
        }
        links.link(resolved).ifPresent(link -> lines.add("<" + escape(link) + "|Open the job's page>"));
        String owner = run.getUserName() == null ? "" : " of " + code(run.getUserName(), LONGEST_NAME);
        String name = code(requireNonNullElse(run.getJobName(), ""), LONGEST_NAME);
        return message(
                headline.title() + ": " + name + owner + " on " + code(run.getCluster(), LONGEST_NAME),
                headline,
                lines);
    }

    /** With every field of a job's post, so that one program can read both. */
    String json(String id, AlertView view) {
        Alert alert = view.alert();
        AlertLine first = Alerts.lines(alert).get(0);
        ObjectNode post = Json.MAPPER
                .createObjectNode()
                .put("id", id)
                .put("type", AlertNotices.type(alert).replace('-', '_'))
                .put("time", alert.getTime())
                .put("cluster", alert.getCluster())
                .put("job_id", first.getSubject())
                .put("job_name", first.getJobName())
                .put("user_name", alert.getUserName())
                .put(
                        "state",
                        alert.getKind() == AlertKind.CANCELLED ? JobState.CANCELLED.name() : JobState.RUNNING.name())
                .put("title", view.headline().title())
                .put("link", view.link(first, links).orElse(null));
        post.putArray("runs");
        post.putNull("array");
        post.putArray("missing");
        post.put("rule", Alerts.rule(alert)).put("grace_seconds", alert.getGraceSeconds());
        ArrayNode jobs = post.putArray("jobs");
        Alerts.lines(alert)
                .forEach(job -> jobs.addObject()
                        .put("job_id", job.getSubject())
                        .put("run_key", job.getRunKey())
                        .put("job_name", job.getJobName())
                        .put("gpus", job.getGpus())
                        .put("idle_gpus", job.getIdleGpus())
                        .put("detail", job.getDetail()));
        return post.toString();
    }

    String slack(AlertView view) {
        Alert alert = view.alert();
        List<AlertLine> jobs = Alerts.lines(alert);
        var lines = new ArrayList<String>();
        for (AlertLine job : jobs.subList(0, Math.min(jobs.size(), MOST_GROUPS))) {
            String id = view.link(job, links)
                    .map(link -> "<" + escape(link) + "|" + escape(job.getSubject()) + ">")
                    .orElse(escape(job.getSubject()));
            // A site's rule can put the job's name into the detail.
            lines.add(id + " " + code(requireNonNullElse(job.getJobName(), ""), LONGEST_NAME) + ": "
                    + code(job.getDetail(), LONGEST_IDS));
        }
        if (jobs.size() > MOST_GROUPS) {
            lines.add("and " + (jobs.size() - MOST_GROUPS) + " more");
        }
        return message(
                view.headline().title() + ": " + code(requireNonNullElse(alert.getUserName(), ""), LONGEST_NAME)
                        + " on " + code(requireNonNullElse(alert.getCluster(), ""), LONGEST_NAME),
                view.headline(),
                lines);
    }

    String slack(DigestView digest) {
        List<DigestView.Group> groups = digest.groups();
        var lines = new ArrayList<String>();
        for (DigestView.Group group : groups.subList(0, Math.min(groups.size(), MOST_GROUPS))) {
            lines.add(code(group.heading(), LONGEST_NAME));
            group.rows()
                    .forEach(row ->
                            lines.add(escape(row.event()) + ", " + row.count() + ": " + code(row.ids(), LONGEST_IDS)));
        }
        if (groups.size() > MOST_GROUPS) {
            lines.add("and " + Words.count(groups.size() - MOST_GROUPS, "more array or name", "more arrays or names"));
        }
        return message(digest.headline().title(), digest.headline(), lines);
    }

    private static String message(String text, Headline headline, List<String> lines) {
        ObjectNode post = Json.MAPPER.createObjectNode().put("text", text);
        String details = lines.stream().filter(line -> !line.isEmpty()).collect(joining("\n"));
        if (!details.isEmpty()) {
            ObjectNode attachment = post.putArray("attachments").addObject();
            attachment
                    .put("color", headline.tone().colour())
                    .put("fallback", headline.title())
                    .put("text", details);
            attachment.putArray("mrkdwn_in").add("text");
        }
        return post.toString();
    }

    private static String figure(Report.Figure figure) {
        return figure.label() + " " + figure.percentText();
    }

    /** Inside backticks neither chat makes a mention or a link of users' text. */
    private static String code(String text, int longest) {
        return text.isBlank()
                ? "(no name)"
                : "`" + escape(Words.shorten(PlainText.line(text), longest)).replace('`', '\'') + "`";
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    }

    private static JsonNode tree(@Nullable Object value) {
        if (value instanceof IndexedRecord record) {
            ObjectNode node = Json.MAPPER.createObjectNode();
            record.getSchema().getFields().forEach(field -> node.set(field.name(), tree(record.get(field.pos()))));
            return node;
        }
        if (value instanceof List<?> items) {
            return Json.MAPPER
                    .createArrayNode()
                    .addAll(items.stream().map(Payloads::tree).toList());
        }
        return Json.MAPPER.valueToTree(value);
    }
}
