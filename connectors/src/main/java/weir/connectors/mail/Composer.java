package weir.connectors.mail;

import java.time.Instant;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import weir.connectors.outbox.Digest;
import weir.connectors.outbox.Mention;
import weir.connectors.outbox.MessageIds;
import weir.connectors.report.Reporter;
import weir.connectors.text.PlainText;
import weir.connectors.text.Words;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Run;

/** Writes letters. The same notice always gives the same letter. Thread-safe. */
public record Composer(Templates templates, Reporter reporter, ZoneId zone, String signature, JobLinks links) {
    private static final int LONGEST_SUBJECT = 400;

    public Letter compose(String messageId, Notice notice) {
        Occasion occasion = Occasion.of(notice);
        Map<String, Object> values = new JobView(occasion, reporter, zone).values();
        values.put("link", links.link(occasion).orElse(""));

        Run run = occasion.run();
        // No mail has this id. Naming it as the parent threads a job's mails whichever comes first, across requeues
        // too.
        String thread = MessageIds.of("thread", run.getCluster() + "/" + occasion.leader() + "/" + run.getUserName());
        var headers = new LinkedHashMap<String, String>();
        headers.put("In-Reply-To", thread);
        headers.put("References", thread);
        headers.put("X-Slurm-Cluster", run.getCluster());
        headers.put("X-Slurm-Job-Id", occasion.displayId());
        headers.put("X-Slurm-Mail-Type", occasion.type().name());
        if (occasion.state() != null) {
            headers.put("X-Slurm-Job-State", occasion.state());
        }
        return letter(messageId, occasion.time(), kind(occasion), Story.of(occasion), values, headers);
    }

    public Letter compose(Digest digest) {
        var view = new DigestView(digest);
        long time = digest.mentions().stream().mapToLong(Mention::time).max().orElseThrow();
        return letter(
                digest.messageId(),
                time,
                "digest",
                view.story(),
                view.values(zone),
                Map.of("X-Slurm-Mail-Type", "DIGEST"));
    }

    /** For checking the route. */
    public Letter test(Instant now, String route) {
        var story = new Story(
                "Test mail from Weir", "If you can read this, mail about jobs will reach you too.", Story.Tone.GOOD);
        List<Map<String, Object>> facts = new Facts(zone)
                .time("Sent", now.getEpochSecond())
                .add("Route", route)
                .rows();
        return letter(
                MessageIds.of("test", now.toString()),
                now.getEpochSecond(),
                "other",
                story,
                Map.of("facts", facts),
                Map.of("X-Slurm-Mail-Type", "TEST"));
    }

    private Letter letter(
            String messageId,
            long time,
            String kind,
            Story story,
            Map<String, Object> view,
            Map<String, String> headers) {
        var values = new HashMap<>(view);
        values.put("kind", kind);
        values.put("title", story.title());
        values.put("lead", story.lead());
        values.put("wrapped_lead", Words.wrap(story.lead()));
        values.put("colour", story.tone().colour());
        values.put(
                "signature", signature.lines().map(line -> Map.of("line", line)).toList());
        values.put("has_signature", !signature.isBlank());
        String subject =
                PlainText.line(templates.render(Templates.SUBJECT, values)).strip();
        return new Letter(
                messageId,
                Instant.ofEpochSecond(time).atZone(zone),
                Words.shorten(subject.isEmpty() ? story.title() : subject, LONGEST_SUBJECT),
                templates
                                .render(kind + ".txt", values)
                                .replaceAll("\n{3,}", "\n\n")
                                .strip() + "\n",
                templates.render(kind + ".html", values),
                headers);
    }

    private static String kind(Occasion occasion) {
        String type = occasion.isArray() ? "ARRAY" : occasion.type().name();
        return type.replaceFirst("_\\d+$", "").replace('_', '-').toLowerCase(Locale.ROOT);
    }
}
