package weir.connectors.notify.mail;

import java.time.Instant;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import weir.connectors.notify.outbox.AlertNotices;
import weir.connectors.notify.outbox.Digest;
import weir.connectors.notify.outbox.DigestEntry;
import weir.connectors.notify.outbox.MessageIds;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.Alert;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Run;
import weir.streams.views.report.Reporter;

/** Composes mail. The same notice always gives the same mail. Thread-safe. */
public record MailComposer(Templates templates, Reporter reporter, ZoneId zone, String signature, JobLinks links) {
    private static final int LONGEST_SUBJECT = 400;
    private static final String WASTE = "waste";

    public MailComposer withoutLinks() {
        return new MailComposer(templates, reporter, zone, signature, JobLinks.NONE);
    }

    public ComposedMail compose(String messageId, Notice notice) {
        Alert alert = notice.getAlert();
        if (alert != null) {
            return compose(messageId, alert);
        }
        ResolvedNotice resolved = ResolvedNotice.of(notice);
        Map<String, Object> values = new JobView(resolved, reporter, zone).values();
        values.put("link", links.link(resolved).orElse(""));

        Run run = resolved.run();
        // No mail has this id. As their common parent, it threads a job's mails whichever of them comes first.
        String thread = MessageIds.of("thread", run.getCluster() + "/" + resolved.leader() + "/" + run.getUserName());
        var headers = new LinkedHashMap<String, String>();
        headers.put("In-Reply-To", thread);
        headers.put("References", thread);
        headers.put("X-Slurm-Cluster", run.getCluster());
        headers.put("X-Slurm-Job-Id", resolved.displayId());
        headers.put("X-Slurm-Mail-Type", resolved.type().name());
        if (resolved.state() != null) {
            headers.put("X-Slurm-Job-State", resolved.state());
        }
        return render(messageId, resolved.time(), kind(resolved), Headline.of(resolved), values, headers);
    }

    public ComposedMail compose(Digest digest) {
        var view = new DigestView(digest);
        long time = digest.entries().stream().mapToLong(DigestEntry::time).max().orElseThrow();
        return render(
                digest.messageId(),
                time,
                "digest",
                view.headline(),
                view.values(zone),
                Map.of("X-Slurm-Mail-Type", "DIGEST"));
    }

    private ComposedMail compose(String messageId, Alert alert) {
        var view = new AlertView(alert);
        var headers = new LinkedHashMap<String, String>();
        Optional.ofNullable(alert.getCluster()).ifPresent(cluster -> headers.put("X-Slurm-Cluster", cluster));
        Optional.ofNullable(view.onlyJob()).ifPresent(job -> headers.put("X-Slurm-Job-Id", job.getSubject()));
        headers.put(
                "X-Slurm-Mail-Type", AlertNotices.type(alert).replace('-', '_').toUpperCase(Locale.ROOT));
        return render(messageId, alert.getTime(), WASTE, view.headline(), view.values(zone, links), headers);
    }

    /** For checking the route. */
    public ComposedMail test(Instant now, String route) {
        var headline = new Headline(
                "Test mail from Weir", "If you can read this, mail about jobs will reach you too.", Headline.Tone.GOOD);
        List<Map<String, Object>> facts = new LabelledRows(zone)
                .time("Sent", now.getEpochSecond())
                .add("Route", route)
                .rows();
        return render(
                MessageIds.of("test", now.toString()),
                now.getEpochSecond(),
                "other",
                headline,
                Map.of("facts", facts),
                Map.of("X-Slurm-Mail-Type", "TEST"));
    }

    private ComposedMail render(
            String messageId,
            long time,
            String kind,
            Headline headline,
            Map<String, Object> view,
            Map<String, String> headers) {
        var values = new HashMap<>(view);
        values.put("kind", kind);
        values.put("title", headline.title());
        values.put("lead", headline.lead());
        values.put("wrapped_lead", Words.wrap(headline.lead()));
        values.put("colour", headline.tone().colour());
        values.put(
                "signature", signature.lines().map(line -> Map.of("line", line)).toList());
        values.put("has_signature", !signature.isBlank());
        // A site's subject for job mail may leave out the title, without which a warning would go unread.
        String subject = PlainText.line(
                        templates.render(kind.equals(WASTE) ? Templates.WASTE_SUBJECT : Templates.SUBJECT, values))
                .strip();
        return new ComposedMail(
                messageId,
                Instant.ofEpochSecond(time).atZone(zone),
                Words.shorten(subject.isEmpty() ? headline.title() : subject, LONGEST_SUBJECT),
                templates
                                .render(kind + ".txt", values)
                                .replaceAll("\n{3,}", "\n\n")
                                .strip() + "\n",
                templates.render(kind + ".html", values),
                headers);
    }

    private static String kind(ResolvedNotice resolved) {
        String type = resolved.isArray() ? "ARRAY" : resolved.type().name();
        return type.replaceFirst("_\\d+$", "").replace('_', '-').toLowerCase(Locale.ROOT);
    }
}
