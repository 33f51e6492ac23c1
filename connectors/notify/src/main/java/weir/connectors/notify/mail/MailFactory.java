package weir.connectors.notify.mail;

import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.notify.mail.SmtpSettings.Tls;
import weir.connectors.notify.outbox.OutboxSettings;
import weir.connectors.notify.outbox.OutboxWorker;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.status.Monitoring;
import weir.streams.views.report.Reporter;

/** Builds the parts of mail from the configuration. */
public record MailFactory(MailSettings settings, Path dataDir, boolean shadow) {
    private static final Logger logger = LoggerFactory.getLogger(MailFactory.class);

    /** Shadow mode sends nothing, so the configured rate would only make it fall behind. */
    private static final Rate SHADOW_RATE = Rate.perSecond(1000);

    private static final int IMPLICIT_TLS_PORT = 465;
    private static final int SUBMISSION_PORT = 587;
    private static final Duration USUAL_TIMEOUT = Duration.ofSeconds(60);
    private static final Duration LONGEST_RETRY_DELAY = Duration.ofMinutes(15);

    public MailComposer composer(Reporter reporter, JobLinks links) {
        return new MailComposer(
                MailSettings.compile(settings.templates(), settings.subject()),
                reporter,
                settings.timeZone(),
                settings.signature(),
                links);
    }

    public OutboxWorker worker(MailComposer composer, TopicLog log, Clock clock, Monitoring monitoring) {
        MailChannel channel = channel(composer);
        var worker = new OutboxWorker(log, channel, limits(settings.rate()), clock, monitoring);
        String route = channel.describe() + (shadow ? "" : ", at most " + settings.rate());
        monitoring.status("mail", () -> route + "; " + worker.describe());
        settings.sendmail()
                .filter(program -> !shadow && SendmailSandbox.confinesThisProcess())
                .ifPresent(program -> logger.warn("{}. {}", SendmailSandbox.problem(program), SendmailSandbox.REMEDY));
        return worker;
    }

    /** With connections of its own, each opened when it is first used. */
    public MailChannel channel(MailComposer composer) {
        Mime mime = mime();
        var addresses = new AddressBook(domain(), settings.lookupCommand(), settings.allowedDomains());
        boolean leavesWeir =
                !shadow && (settings.host().isPresent() || settings.sendmail().isPresent());
        List<MailRoute> routes = Stream.generate(this::route)
                .limit(leavesWeir ? settings.connections() : 1)
                .toList();
        return new MailChannel(composer, mime, addresses, routes, settings.maxRecipients());
    }

    public Mime mime() {
        return new Mime(settings.from(), settings.replyTo().orElse(null));
    }

    public OutboxSettings limits(Rate rate) {
        Duration first = settings.retryDelay();
        return new OutboxSettings(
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
                                settings.ehloName().orElse(null),
                                settings.timeout().orElse(USUAL_TIMEOUT),
                                settings.dataTimeout()),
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

    private MailRoute route() {
        if (shadow) {
            return MailRoute.NOWHERE;
        }
        Optional<Path> sendmail = settings.sendmail();
        if (sendmail.isPresent()) {
            return new SendmailRoute(
                    sendmail.get(), sender(), settings.timeout().orElse(settings.dataTimeout()));
        }
        return smtp().map(MailRoute.class::cast).orElseGet(() -> new DirectoryRoute(dataDir.resolve("mail")));
    }

    String domain() {
        return settings.domain().orElse(Recipients.domain(sender()));
    }

    String sender() {
        return settings.from().getAddress();
    }
}
