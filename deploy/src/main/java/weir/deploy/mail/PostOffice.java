package weir.deploy.mail;

import static weir.deploy.mail.MailSettings.HOST;
import static weir.deploy.mail.MailSettings.SENDMAIL;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import weir.connectors.log.Backoff;
import weir.connectors.log.Rate;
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
import weir.connectors.mail.Templates;
import weir.connectors.outbox.Pacing;
import weir.connectors.report.Reporter;
import weir.deploy.config.Config;
import weir.deploy.config.ConfigException;
import weir.deploy.service.ServiceSettings;

/** Builds the parts of mail from the configuration. */
record PostOffice(Config config) {
    private static final int IMPLICIT_TLS_PORT = 465;
    private static final int SUBMISSION_PORT = 587;
    private static final Duration LONGEST_RETRY_DELAY = Duration.ofMinutes(15);

    void validate() {
        if (config.get(HOST).isPresent() && config.get(SENDMAIL).isPresent()) {
            throw new ConfigException(SENDMAIL, "set this or mail.smtp.host, not both");
        }
        if (config.get(MailSettings.USER).isPresent()
                != config.get(MailSettings.PASSWORD).isPresent()) {
            throw new ConfigException(
                    MailSettings.USER, "this and mail.smtp.password go together; set both or neither");
        }
        if (config.isSet(MailSettings.SUBJECT) || config.isSet(MailSettings.TEMPLATES)) {
            templates();
        }
    }

    Composer composer(Reporter reporter, JobLinks links) {
        return new Composer(
                templates(), reporter, config.get(MailSettings.TIME_ZONE), config.get(MailSettings.SIGNATURE), links);
    }

    /** With a route of its own, for one thread. */
    MailCourier courier(Composer composer) {
        Mime mime = mime();
        var addresses = new AddressBook(
                config.get(MailSettings.DOMAIN)
                        .orElse(Recipients.domain(mime.from().getAddress())),
                config.get(MailSettings.LOOKUP_COMMAND),
                config.get(MailSettings.ALLOWED_DOMAINS));
        return new MailCourier(composer, mime, addresses, route(), config.get(MailSettings.MAX_RECIPIENTS));
    }

    Mime mime() {
        return new Mime(
                config.get(MailSettings.FROM), config.get(MailSettings.REPLY_TO).orElse(null));
    }

    Pacing pacing(Rate rate) {
        Duration first = config.get(MailSettings.RETRY_DELAY);
        return new Pacing(
                rate,
                config.get(MailSettings.DIGEST_THRESHOLD),
                config.get(MailSettings.DIGEST_WINDOW),
                config.get(MailSettings.DIGEST_DELAY),
                new Backoff(first, first.compareTo(LONGEST_RETRY_DELAY) > 0 ? first : LONGEST_RETRY_DELAY),
                config.get(MailSettings.GIVE_UP_AFTER),
                config.get(MailSettings.QUEUE_MEMORY));
    }

    Optional<SmtpRoute> smtp() {
        return config.get(HOST)
                .map(host -> new SmtpRoute(
                        new SmtpSettings(
                                host,
                                config.get(MailSettings.PORT),
                                tls(host),
                                config.get(MailSettings.CA_FILE).orElse(null),
                                config.get(MailSettings.USER).orElse(null),
                                config.get(MailSettings.PASSWORD).orElse(null),
                                config.get(MailSettings.TIMEOUT)),
                        sender()));
    }

    Tls tls(String host) {
        return switch (config.get(MailSettings.TLS)) {
            case NONE -> Tls.NONE;
            case STARTTLS -> Tls.STARTTLS;
            case IMPLICIT -> Tls.IMPLICIT;
            case AUTO -> usualTls(host, config.get(MailSettings.PORT));
        };
    }

    private Tls usualTls(String host, int port) {
        if (port == IMPLICIT_TLS_PORT || port == SUBMISSION_PORT) {
            return port == IMPLICIT_TLS_PORT ? Tls.IMPLICIT : Tls.STARTTLS;
        }
        // A host's own mailer usually offers STARTTLS with a certificate that no check would pass.
        if (host.matches("localhost|127(\\.\\d+){3}|::1")) {
            return config.get(MailSettings.CA_FILE).isPresent() ? Tls.OFFERED : Tls.NONE;
        }
        return config.get(MailSettings.USER).isPresent() ? Tls.STARTTLS : Tls.OFFERED;
    }

    private Route route() {
        if (config.get(ServiceSettings.SHADOW)) {
            return Route.NOWHERE;
        }
        Optional<Path> sendmail = config.get(SENDMAIL);
        if (sendmail.isPresent()) {
            return new SendmailRoute(sendmail.get(), sender(), config.get(MailSettings.TIMEOUT));
        }
        return smtp().map(Route.class::cast)
                .orElseGet(() ->
                        new DirectoryRoute(config.get(ServiceSettings.DATA_DIR).resolve("mail")));
    }

    private String sender() {
        return config.get(MailSettings.FROM).getAddress();
    }

    private Templates templates() {
        Map<String, String> files = new HashMap<>(config.get(MailSettings.TEMPLATES));
        Optional<String> subject = config.get(MailSettings.SUBJECT);
        subject.ifPresent(text -> files.put(Templates.SUBJECT, text));
        try {
            return new Templates(files);
        } catch (IllegalArgumentException e) {
            String mistake = String.valueOf(e.getMessage());
            throw new ConfigException(
                    subject.isPresent() && mistake.startsWith(Templates.SUBJECT)
                            ? MailSettings.SUBJECT
                            : MailSettings.TEMPLATES,
                    mistake);
        }
    }
}
