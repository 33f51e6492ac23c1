package weir.deploy.mail;

import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import weir.connectors.log.Log;
import weir.connectors.mail.AddressBook;
import weir.connectors.mail.Composer;
import weir.connectors.mail.DirectoryRoute;
import weir.connectors.mail.JobLinks;
import weir.connectors.mail.MailCourier;
import weir.connectors.mail.Mime;
import weir.connectors.mail.Recipients;
import weir.connectors.mail.Route;
import weir.connectors.mail.SendmailRoute;
import weir.connectors.mail.SmtpRoute;
import weir.connectors.mail.SmtpSettings;
import weir.connectors.mail.SmtpSettings.Tls;
import weir.connectors.outbox.OutboxWorker;
import weir.connectors.outbox.Pacing;
import weir.connectors.report.Reporter;
import weir.connectors.retry.Backoff;
import weir.connectors.retry.Rate;
import weir.connectors.status.Monitoring;

/** Builds the parts of mail from the configuration. */
public record MailFactory(MailSettings settings, Path dataDir, boolean shadow) {
    /** Shadow mode troubles nobody, so it need not fall behind. */
    private static final Rate SHADOW_RATE = Rate.perSecond(1000);

    private static final int IMPLICIT_TLS_PORT = 465;
    private static final int SUBMISSION_PORT = 587;
    private static final Duration LONGEST_RETRY_DELAY = Duration.ofMinutes(15);

    public Composer composer(Reporter reporter, JobLinks links) {
        return new Composer(
                MailSettings.compile(settings.templates(), settings.subject()),
                reporter,
                settings.timeZone(),
                settings.signature(),
                links);
    }

    public OutboxWorker worker(Composer composer, Log log, Clock clock, Monitoring monitoring) {
        MailCourier courier = courier(composer);
        var worker = new OutboxWorker(log, courier, pacing(settings.rate()), clock, monitoring);
        String route = courier.route().describe() + (shadow ? "" : ", at most " + settings.rate());
        monitoring.status("mail", () -> route + "; " + worker.describe());
        return worker;
    }

    /** With a route of its own, for one thread. */
    public MailCourier courier(Composer composer) {
        Mime mime = mime();
        var addresses = new AddressBook(
                settings.domain().orElse(Recipients.domain(mime.from().getAddress())),
                settings.lookupCommand(),
                settings.allowedDomains());
        return new MailCourier(composer, mime, addresses, route(), settings.maxRecipients());
    }

    public Mime mime() {
        return new Mime(settings.from(), settings.replyTo().orElse(null));
    }

    public Pacing pacing(Rate rate) {
        Duration first = settings.retryDelay();
        return new Pacing(
                shadow ? SHADOW_RATE : rate,
                settings.digestThreshold(),
                settings.digestWindow(),
                settings.digestDelay(),
                new Backoff(first, first.compareTo(LONGEST_RETRY_DELAY) > 0 ? first : LONGEST_RETRY_DELAY),
                settings.giveUpAfter(),
                settings.queueMemory());
    }

    Optional<SmtpRoute> smtp() {
        return settings.host()
                .map(host -> new SmtpRoute(
                        new SmtpSettings(
                                host,
                                settings.port(),
                                tls(host),
                                settings.caFile().orElse(null),
                                settings.user().orElse(null),
                                settings.password().orElse(null),
                                settings.timeout()),
                        sender()));
    }

    public Tls tls(String host) {
        return switch (settings.tls()) {
            case NONE -> Tls.NONE;
            case STARTTLS -> Tls.STARTTLS;
            case IMPLICIT -> Tls.IMPLICIT;
            case AUTO -> usualTls(host, settings.port());
        };
    }

    private Tls usualTls(String host, int port) {
        if (port == IMPLICIT_TLS_PORT || port == SUBMISSION_PORT) {
            return port == IMPLICIT_TLS_PORT ? Tls.IMPLICIT : Tls.STARTTLS;
        }
        // A host's own mailer usually offers STARTTLS with a certificate that no check would pass.
        if (host.matches("localhost|127(\\.\\d+){3}|::1")) {
            return settings.caFile().isPresent() ? Tls.OFFERED : Tls.NONE;
        }
        return settings.user().isPresent() ? Tls.STARTTLS : Tls.OFFERED;
    }

    private Route route() {
        if (shadow) {
            return Route.NOWHERE;
        }
        Optional<Path> sendmail = settings.sendmail();
        if (sendmail.isPresent()) {
            return new SendmailRoute(sendmail.get(), sender(), settings.timeout());
        }
        return smtp().map(Route.class::cast).orElseGet(() -> new DirectoryRoute(dataDir.resolve("mail")));
    }

    private String sender() {
        return settings.from().getAddress();
    }
}
