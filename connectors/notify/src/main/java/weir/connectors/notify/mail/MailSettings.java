package weir.connectors.notify.mail;

import jakarta.mail.internet.InternetAddress;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.SSLSocketFactory;
import org.apache.commons.text.StringTokenizer;
import org.apache.commons.text.matcher.StringMatcherFactory;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.config.Values;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.tls.PemTls;

/** The keys under {@code mail}, but for the dispatcher's {@code mail.deadline}. */
public record MailSettings(
        Optional<String> host,
        int port,
        Tls tls,
        Optional<SSLSocketFactory> caFile,
        Optional<String> user,
        Optional<String> password,
        Optional<String> ehloName,
        Optional<Duration> timeout,
        Duration dataTimeout,
        Optional<Path> sendmail,
        InternetAddress from,
        Optional<InternetAddress> replyTo,
        Optional<String> subject,
        String signature,
        ZoneId timeZone,
        Map<String, String> templates,
        Optional<String> domain,
        List<String> lookupCommand,
        List<String> allowedDomains,
        int maxRecipients,
        Rate rate,
        int connections,
        int digestThreshold,
        Duration digestWindow,
        Duration digestDelay,
        Duration retryDelay,
        Duration giveUpAfter,
        long queueMemory) {
    public enum Tls {
        AUTO,
        NONE,
        STARTTLS,
        IMPLICIT
    }

    private static final Setting<Optional<String>> HOST = Setting.optionalText(
            "mail.smtp.host",
            "The mail server. With neither this nor `mail.sendmail`, mail is written to `mail/` in the data directory as `.eml` files.");
    private static final Setting<Integer> PORT =
            Setting.integer("mail.smtp.port", 25, 1, 65_535, "The mail server's port.");
    private static final Setting<Tls> TLS = Setting.choice(
            "mail.smtp.tls",
            Tls.AUTO,
            "`auto` is `implicit` on port 465, `starttls` on port 587, `none` to loopback unless `mail.smtp.ca-file` is set, `starttls` with a user, and otherwise STARTTLS if it is offered. Certificates are always checked.");
    private static final Setting<Optional<SSLSocketFactory>> CA_FILE = Setting.path(
                    "mail.smtp.ca-file",
                    "A PEM file of the authorities to trust for the mail server, in place of Java's.")
            .map(file -> file.map(MailSettings::authorities));
    private static final Setting<Optional<String>> USER =
            Setting.optionalText("mail.smtp.user", "The name to log in with.");
    private static final Setting<Optional<String>> PASSWORD =
            Setting.secret("mail.smtp.password", "The password to log in with.");
    private static final Setting<Optional<String>> EHLO_NAME = Setting.optional(
                    "mail.smtp.ehlo-name",
                    "host name",
                    MailSettings::parseEhloName,
                    "The name by which Weir greets the mail server. A strict one wants a full name that it can look up.")
            .defaultShownAs("the host's");
    private static final Setting<Optional<Duration>> TIMEOUT = Setting.optional(
                    "mail.smtp.timeout",
                    "duration",
                    Values::aboveZero,
                    "How long to wait for each answer of the mail server but the one to a whole mail, or for `sendmail`.")
            .defaultShownAs("60s; for sendmail, mail.smtp.data-timeout");
    private static final Setting<Duration> DATA_TIMEOUT = Setting.aboveZero(
            "mail.smtp.data-timeout",
            "10m",
            "How long to wait for the answer to a whole mail. The server may have taken it by then, so less can cause copies.");
    private static final Setting<Optional<Path>> SENDMAIL = Setting.path(
            "mail.sendmail", "A `sendmail` program to use in place of SMTP, such as `/usr/sbin/sendmail`.");

    private static final Setting<InternetAddress> FROM = Setting.optional(
                    "mail.from",
                    "address",
                    Mime::mailbox,
                    "The sender, as `hpc@example.org` or `HPC <hpc@example.org>`.")
            .map(given -> given.orElseGet(() -> Mime.mailbox("slurm@" + hostName())))
            .defaultShownAs("slurm@ the host name");
    private static final Setting<Optional<InternetAddress>> REPLY_TO =
            Setting.optional("mail.reply-to", "address", Mime::mailbox, "Where replies go, such as the help desk.");
    private static final Setting<Optional<String>> SUBJECT =
            Setting.optionalText("mail.subject", "A Mustache template for the subject, in place of `subject.txt`.");
    private static final Setting<String> SIGNATURE =
            Setting.text("mail.signature", "", "Plain text to end every mail.");
    private static final Setting<ZoneId> TIME_ZONE = Setting.optional(
                    "mail.time-zone",
                    "time zone",
                    Values::zone,
                    "The zone of the times in mail, such as `Europe/Oslo`.")
            .map(given -> given.orElseGet(ZoneId::systemDefault))
            .defaultShownAs("the host's");
    private static final Setting<Map<String, String>> TEMPLATES = Setting.path(
                    "mail.templates", "A directory whose files replace the stock templates of the same name.")
            .map(directory -> directory.map(MailSettings::readTemplates).orElse(Map.of()));

    private static final Setting<Optional<String>> DOMAIN = Setting.optional(
                    "mail.domain",
                    "domain",
                    MailSettings::parseDomain,
                    "Completes a recipient that is only a user name.")
            .defaultShownAs("the domain of mail.from");
    private static final Setting<List<String>> LOOKUP_COMMAND = Setting.of(
            "mail.lookup-command",
            "command",
            "",
            MailSettings::words,
            "Prints the address of the user name that it gets as its last argument, or nothing for `mail.domain`. No shell reads it; quotes group words.");
    private static final Setting<List<String>> ALLOWED_DOMAINS = Setting.list(
                    "mail.allowed-domains", "If set, mail goes only to these domains and their subdomains.")
            .map(domains -> domains.stream().map(MailSettings::parseDomain).toList());
    private static final Setting<Integer> MAX_RECIPIENTS =
            Setting.integer("mail.max-recipients", 20, 1, 100, "How many entries of one `--mail-user` list get mail.");

    private static final Setting<Rate> RATE =
            Setting.rate("mail.rate", "10/s", "The most mails to send, over all recipients and instances.");
    private static final Setting<Integer> CONNECTIONS = Setting.integer(
            "mail.connections",
            1,
            1,
            64,
            "How many mails may be in flight at once, to different recipients. A crash can repeat as many.");
    private static final Setting<Integer> DIGEST_THRESHOLD = Setting.integer(
            "mail.digest-threshold",
            500,
            "How many mails or Slack posts one recipient gets in a window before the rest go into a digest. With 0 there are no digests.");
    private static final Setting<Duration> DIGEST_WINDOW = Setting.aboveZero(
            "mail.digest-window",
            "10m",
            "The window of that threshold, and the least time between one recipient's digests.");
    private static final Setting<Duration> DIGEST_DELAY =
            Setting.duration("mail.digest-delay", "10s", "How long a burst must have paused before its digest goes.");
    private static final Setting<Duration> RETRY_DELAY = Setting.aboveZero(
            "mail.retry-delay",
            "2s",
            "The wait after a temporary refusal, also by a webhook. It doubles each time, up to 15 minutes.");
    private static final Setting<Duration> GIVE_UP_AFTER = Setting.aboveZero(
            "mail.give-up-after",
            "4d",
            "A mail or post that has been refused temporarily for this long counts as failed. While the mail server is down, nothing is given up.");
    private static final Setting<Long> QUEUE_MEMORY = Setting.size(
                    "mail.queue-memory",
                    "48MiB",
                    "How much waiting mail to hold in memory, and as much again for webhooks. The rest waits its turn in the outbox.")
            .map(bytes -> Math.max(1, bytes));

    public static final List<Setting<?>> ALL = List.of(
            HOST,
            PORT,
            TLS,
            CA_FILE,
            USER,
            PASSWORD,
            EHLO_NAME,
            TIMEOUT,
            DATA_TIMEOUT,
            SENDMAIL,
            FROM,
            REPLY_TO,
            SUBJECT,
            SIGNATURE,
            TIME_ZONE,
            TEMPLATES,
            DOMAIN,
            LOOKUP_COMMAND,
            ALLOWED_DOMAINS,
            MAX_RECIPIENTS,
            RATE,
            CONNECTIONS,
            DIGEST_THRESHOLD,
            DIGEST_WINDOW,
            DIGEST_DELAY,
            RETRY_DELAY,
            GIVE_UP_AFTER,
            QUEUE_MEMORY);

    public MailSettings {
        if (host.isPresent() && sendmail.isPresent()) {
            throw new ConfigException(SENDMAIL, "set this or mail.smtp.host, not both");
        }
        if (user.isPresent() != password.isPresent()) {
            throw new ConfigException(USER, "this and mail.smtp.password go together; set both or neither");
        }
        if (subject.isPresent() || !templates.isEmpty()) {
            compile(templates, subject);
        }
    }

    public static MailSettings read(Config config) {
        return new MailSettings(
                config.get(HOST),
                config.get(PORT),
                config.get(TLS),
                config.get(CA_FILE),
                config.get(USER),
                config.get(PASSWORD),
                config.get(EHLO_NAME),
                config.get(TIMEOUT),
                config.get(DATA_TIMEOUT),
                config.get(SENDMAIL),
                config.get(FROM),
                config.get(REPLY_TO),
                config.get(SUBJECT),
                config.get(SIGNATURE),
                config.get(TIME_ZONE),
                config.get(TEMPLATES),
                config.get(DOMAIN),
                config.get(LOOKUP_COMMAND),
                config.get(ALLOWED_DOMAINS),
                config.get(MAX_RECIPIENTS),
                config.get(RATE),
                config.get(CONNECTIONS),
                config.get(DIGEST_THRESHOLD),
                config.get(DIGEST_WINDOW),
                config.get(DIGEST_DELAY),
                config.get(RETRY_DELAY),
                config.get(GIVE_UP_AFTER),
                config.get(QUEUE_MEMORY));
    }

    static Templates compile(Map<String, String> templates, Optional<String> subject) {
        Map<String, String> files = new HashMap<>(templates);

        subject.ifPresent(text -> files.put(Templates.SUBJECT, text));
        try {
            return new Templates(files);
        } catch (IllegalArgumentException e) {
            String mistake = String.valueOf(e.getMessage());
            throw new ConfigException(
                    subject.isPresent() && mistake.startsWith(Templates.SUBJECT) ? SUBJECT : TEMPLATES, mistake);
        }
    }

    private static String hostName() {
        try {
            String name = InetAddress.getLocalHost().getHostName();
            return Recipients.isDomain(name) ? name : "localhost";
        } catch (UnknownHostException e) {
            return "localhost";
        }
    }

    private static String parseDomain(String text) {
        String domain = text.replaceFirst("^@", "").toLowerCase(Locale.ROOT);
        if (!Recipients.isDomain(domain)) {
            throw new IllegalArgumentException("\"" + text + "\" is not a domain; write example.org");
        }
        return domain;
    }

    private static String parseEhloName(String text) {
        if (!Recipients.isDomain(text) && !text.matches("\\[(IPv6:)?[0-9A-Fa-f.:]+]")) {
            throw new IllegalArgumentException(
                    "\"" + PlainText.line(text) + "\" is not a host name; write ctl.example.org or [192.0.2.1]");
        }
        return text;
    }

    private static List<String> words(String command) {
        var matchers = StringMatcherFactory.INSTANCE;
        return new StringTokenizer(command, matchers.splitMatcher(), matchers.quoteMatcher()).getTokenList();
    }

    private static Map<String, String> readTemplates(Path directory) {
        try {
            return Templates.read(directory);
        } catch (IOException e) {
            throw new IllegalArgumentException("cannot read the directory " + directory + ": " + Causes.of(e), e);
        }
    }

    private static SSLSocketFactory authorities(Path pem) {
        try {
            return PemTls.trusting(pem);
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalArgumentException("cannot read certificates from " + pem + ": " + Causes.of(e), e);
        }
    }
}
