package weir.deploy.api.mail;

import static java.util.Objects.requireNonNullElse;

import io.javalin.http.Context;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import weir.connectors.notify.mail.ComposedMail;
import weir.connectors.notify.mail.MailChannel;
import weir.connectors.notify.mail.MailComposer;
import weir.connectors.notify.mail.MailFactory;
import weir.connectors.notify.mail.Mime;
import weir.connectors.notify.outbox.MessageIds;
import weir.connectors.notify.outbox.Resender;
import weir.connectors.notify.outbox.SendResult;
import weir.connectors.notify.webhook.WebhookSettings;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.KafkaGuard;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestQueue;
import weir.deploy.api.http.Routes;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.NamedJob;
import weir.schemas.JobRef;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.avro.Alert;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Run;
import weir.schemas.slurm.TimeSpelling;
import weir.streams.views.alerts.Alerts;

/** Serves {@code weir mail}. */
public record MailRoutes(Supplier<MailFactory> factory, Supplier<MailComposer> composer, TopicLog log, Clock clock) {

    public void addTo(Routes routes, KafkaGuard kafka) {
        routes.describe(MailRoutes.class);
        routes.adminPost("/api/v1/mail/test", this::test);
        routes.needing(kafka).adminPost("/api/v1/mail/retry", this::retry);
    }

    public void addPreviewTo(Routes routes, CurrentIndex index) {
        routes.in(RequestQueue.REPORTS).get("/api/v1/mail/preview/{id}", request -> preview(request, index));
    }

    private void preview(Context request, CurrentIndex index) {
        var given = new Parameters(request.queryParamMap(), Set.of("cluster", "type", "format"));
        String format = given.choice("format", "text", "html", "eml");
        NamedJob job = NamedJob.find(
                index.gatherFor(request), request.pathParam("id"), given.text("cluster"), Caller.of(request));
        if (job.runs().isEmpty()) {
            throw ApiException.notFound("Weir knows no job " + job.ref());
        }
        Run newest = job.runs().get(job.runs().size() - 1);
        boolean bareId = job.ref().tasks() == null && job.ref().id() == Runs.leader(newest);
        Notice notice = Previews.notice(
                job.runs(), bareId, given.optional("type", WebhookSettings::mailType), now().getEpochSecond());
        MailComposer writer = job.runs().stream().anyMatch(Caller.of(request)::seesOnlyAsCoordinator)
                ? composer.get().withoutLinks()
                : composer.get();
        ComposedMail mail =
                writer.compose(MessageIds.ofOutgoing(notice.getRequest().getId()), notice);
        // Never served as a page: a site's template would run with the API's origin.
        switch (format) {
            case "html" -> request.result(mail.html());
            case "eml" -> request.result(Mime.bytes(factory.get().mime().message(mail, List.of())));
            default -> request.result("Subject: " + mail.subject() + "\n\n" + mail.text());
        }
    }

    private void test(Context request) {
        String recipient = PlainText.line(
                requireNonNullElse(new Parameters(request.queryParamMap(), Set.of("to")).text("to"), ""));
        MailChannel channel = factory.get().channel(composer.get());
        channel.objection(recipient).ifPresent(reason -> {
            throw ApiException.badRequest(reason);
        });
        String route = channel.routes().get(0).describe();
        SendResult answer;
        try {
            answer = channel.draft(composer.get().test(now(), route), List.of())
                    .send(0, List.of(recipient))
                    .answer(recipient);
        } finally {
            channel.hangUp(0);
        }
        if (answer.verdict() != SendResult.Verdict.ACCEPTED) {
            throw new ApiException(502, "the mail to " + recipient + " did not go: " + answer.detail());
        }
        request.result("Sent to " + answer.address() + " (" + route + "): " + answer.detail() + "\n");
    }

    private void retry(Context request) {
        var given = new Parameters(
                request.queryParamMap(), Set.of("jobs", "cluster", "recipient", "since", "tz", "skipped", "dry_run"));
        List<JobRef> jobs = given.list("jobs", JobRef::parseList);
        String cluster = given.text("cluster");
        String recipient = given.text("recipient");
        long now = now().getEpochSecond();
        ZoneId zone = given.get("tz", ZoneId.systemDefault(), TimeSpelling::zone);
        long since = given.get("since", now - 7 * 86_400, text -> TimeSpelling.parse(text, now, zone));
        var resender = new Resender(log, factory.get().settings().giveUpAfter().plusDays(7));
        List<Resender.Failure> failures = resender.failures(
                Instant.ofEpochSecond(since),
                given.flag("skipped", false),
                (mail, to) ->
                        (cluster == null || cluster.equals(mail.getRequest().getCluster()))
                                && (recipient == null || recipient.equalsIgnoreCase(to))
                                && (jobs.isEmpty() || jobs.stream().anyMatch(job -> names(job, mail))));
        boolean dryRun = given.flag("dry_run", false);
        if (!dryRun) {
            resender.resend(failures, now());
        }
        var text = new StringBuilder();
        for (Resender.Failure failure : failures) {
            var receipt = failure.receipt();
            String about = receipt.getJobId() == 0 ? "periodic" : receipt.getCluster() + "/" + receipt.getJobId();
            String line =
                    "%s %s to %s: %s".formatted(about, receipt.getKind(), receipt.getRecipient(), receipt.getDetail());
            text.append(PlainText.line(line)).append('\n');
        }
        String count = Words.count(failures.size(), "message");
        request.result(text
                + (failures.isEmpty()
                        ? "Nothing to send again."
                        : count + (dryRun ? " would be" : "") + " queued again.")
                + "\n");
    }

    private static boolean names(JobRef job, Notice notice) {
        Alert alert = notice.getAlert();
        if (alert == null) {
            return names(job, notice.getRequest());
        }
        return Alerts.lines(alert).stream()
                .anyMatch(line -> line.getRunKey() != null
                        && (line.getSubject().equals(job.text())
                                || line.getSubject().startsWith(job.text() + "_")
                                || job.equals(
                                        JobRef.of(RunKey.parse(line.getRunKey()).jobId()))));
    }

    private static boolean names(JobRef job, MailRequest mail) {
        long leader = Runs.leader(mail.getJobId(), mail.getArrayJobId(), mail.getHetJobId());
        if (job.tasks() == null) {
            return job.id() == mail.getJobId() || job.id() == leader;
        }
        return job.id() == leader
                && !mail.getArraySummary()
                && mail.getArrayTaskId() != null
                && job.tasks().get(mail.getArrayTaskId().intValue());
    }

    private Instant now() {
        return clock.instant();
    }
}
