package weir.deploy.mail;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import weir.connectors.log.Rate;
import weir.connectors.mail.Composer;
import weir.connectors.mail.MailCourier;
import weir.connectors.mail.SmtpRoute;
import weir.connectors.outbox.Courier;
import weir.connectors.outbox.OutboxWorker;
import weir.connectors.outbox.Outcome;
import weir.connectors.outbox.Tally;
import weir.connectors.report.Reporter;
import weir.connectors.webhook.Payloads;
import weir.connectors.webhook.WebhookCourier;
import weir.deploy.config.Config;
import weir.deploy.config.Setting;
import weir.deploy.service.Feature;
import weir.deploy.service.Findings;
import weir.deploy.service.Role;
import weir.deploy.service.Service;

/** Turns the outbox's notices into mail and webhook posts. */
public final class MailFeature implements Feature {
    /** Shadow mode troubles nobody, so it need not fall behind. */
    private static final Rate SHADOW_RATE = Rate.perSecond(1000);

    @Override
    public List<Setting<?>> settings() {
        return Stream.concat(MailSettings.ALL.stream(), WebhookSettings.ALL.stream())
                .toList();
    }

    @Override
    public void validate(Config config) {
        new PostOffice(config).validate();
    }

    @Override
    public void start(Service service) {
        var office = new PostOffice(service.config());
        Reporter reporter = service.find(Reporter.class).orElseGet(Reporter::standard);
        Supplier<Composer> composer = Suppliers.memoize(() -> office.composer(reporter, service::jobLink));
        Map<String, OutboxWorker> workers =
                service.has(Role.WORKERS) ? startWorkers(service, office, composer.get()) : Map.of();
        service.provide(Mailroom.class, new Mailroom(composer, workers));
        new MailRoutes(service, office, composer).register();
    }

    @Override
    public void doctor(Config config, Findings findings) {
        Optional<SmtpRoute> smtp = new PostOffice(config).smtp();
        Optional<Path> sendmail = config.get(MailSettings.SENDMAIL);
        if (smtp.isPresent()) {
            smtp.get()
                    .check()
                    .ifPresentOrElse(
                            problem -> findings.fault(
                                    "mail",
                                    problem,
                                    "Check the keys under mail.smtp. Until then mail waits in the outbox."),
                            () -> findings.ok(
                                    "mail",
                                    smtp.get().describe() + " answers; \"weir mail test ADDRESS\" sends a mail"));
        } else if (sendmail.isEmpty()) {
            findings.warning(
                    "mail",
                    "no mail server is set, so mail goes to .eml files in the data directory",
                    "Set mail.smtp.host or mail.sendmail.");
        } else if (Files.isExecutable(sendmail.get())) {
            findings.ok("mail", "handed to " + sendmail.get());
        } else {
            findings.fault(
                    "mail",
                    sendmail.get() + " cannot be run",
                    "Install a mailer, or give its whole path in mail.sendmail.");
        }
    }

    private static Map<String, OutboxWorker> startWorkers(Service service, PostOffice office, Composer composer) {
        Config config = service.config();
        var tally = new Tally(service.metrics());
        MailCourier mail = office.courier(composer);
        // It runs even with no webhook, so that one added later starts from the present and not from the outbox's
        // beginning.
        var posts = new WebhookCourier(
                config.get(WebhookSettings.WEBHOOKS),
                new Payloads(composer.reporter(), composer.links()),
                config.get(WebhookSettings.TIMEOUT),
                service.shadow(),
                service.clock());
        Map<String, OutboxWorker> workers = Map.of(
                mail.kind(), startWorker(service, office, mail, config.get(MailSettings.RATE), tally),
                posts.kind(), startWorker(service, office, posts, config.get(WebhookSettings.RATE), tally));

        String route = mail.route().describe() + (service.shadow() ? "" : ", at most " + config.get(MailSettings.RATE));
        service.status().add("mail", () -> route + "; " + progress(mail.kind(), workers, tally));
        if (!posts.webhooks().isEmpty()) {
            service.status()
                    .add(
                            "webhooks",
                            () -> String.join(", ", posts.webhooks().keySet()) + "; "
                                    + progress(posts.kind(), workers, tally));
        }
        gauge(
                service,
                workers,
                "weir_messages_queued",
                "Messages read from the outbox and not done with, counted for each recipient",
                OutboxWorker::queued);
        gauge(
                service,
                workers,
                "weir_recipients_backing_off",
                "Recipients whose last message was refused for now",
                OutboxWorker::backingOff);
        gauge(
                service,
                workers,
                "weir_route_down",
                "1 while the last try reached no server",
                worker -> worker.outage().isPresent() ? 1 : 0);
        return workers;
    }

    private static OutboxWorker startWorker(
            Service service, PostOffice office, Courier courier, Rate rate, Tally tally) {
        tally.expect(courier.kind());
        var worker = new OutboxWorker(
                service.log(), courier, office.pacing(service.shadow() ? SHADOW_RATE : rate), service.clock(), tally);
        service.worker(courier.kind(), worker::run);
        return worker;
    }

    private static String progress(String kind, Map<String, OutboxWorker> workers, Tally tally) {
        OutboxWorker worker = requireNonNull(workers.get(kind));
        var parts = new ArrayList<>(List.of(worker.queued() + " queued"));
        for (Outcome outcome : Outcome.values()) {
            long count = tally.count(kind, outcome);
            if (count > 0 || outcome == Outcome.SENT) {
                parts.add(count + " " + outcome.label()
                        + (outcome == Outcome.FAILED ? " (see weir mail retry --dry-run)" : ""));
            }
        }
        if (worker.backingOff() > 0) {
            parts.add(worker.backingOff() + " backing off");
        }
        return String.join(", ", parts)
                + worker.outage().map(reason -> "; DOWN: " + reason).orElse("");
    }

    private static void gauge(
            Service service,
            Map<String, OutboxWorker> workers,
            String name,
            String help,
            ToLongFunction<OutboxWorker> value) {
        GaugeWithCallback.builder()
                .name(name)
                .help(help)
                .labelNames("kind")
                .callback(report ->
                        workers.forEach((kind, worker) -> report.call((double) value.applyAsLong(worker), kind)))
                .register(service.metrics());
    }
}
