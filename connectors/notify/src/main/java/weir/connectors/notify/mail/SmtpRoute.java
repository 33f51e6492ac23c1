package weir.connectors.notify.mail;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import jakarta.mail.Address;
import jakarta.mail.AuthenticationFailedException;
import jakarta.mail.MessagingException;
import jakarta.mail.Session;
import jakarta.mail.internet.InternetAddress;
import jakarta.mail.internet.MimeMessage;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import javax.net.ssl.SSLException;
import org.eclipse.angus.mail.smtp.SMTPAddressFailedException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.notify.mail.SmtpSettings.Tls;
import weir.connectors.notify.outbox.SendResult;
import weir.connectors.notify.outbox.SendResult.Verdict;

/** Sends over one SMTP connection, which it keeps while mail keeps coming. */
public final class SmtpRoute implements MailRoute {
    private static final Logger log = LoggerFactory.getLogger(SmtpRoute.class);
    /** Relays commonly end a connection after about this many. */
    private static final int MAILS_PER_CONNECTION = 100;

    private final SmtpSettings settings;
    private final String sender;
    private final Session session;
    private @Nullable SmtpConnection connection;
    private int carried;
    private boolean lastWent;

    public SmtpRoute(SmtpSettings settings, String sender) {
        this.settings = settings;
        this.sender = sender;
        this.session = Session.getInstance(properties(settings, sender));
    }

    @Override
    public Map<String, SendResult> deliver(MimeMessage message, List<String> addresses) {
        // Asking first whether a connection that has just worked is still there would add a fifth exchange to each
        // mail.
        boolean unchecked = lastWent && carried < MAILS_PER_CONNECTION;
        lastWent = false;
        SmtpConnection transport;
        try {
            transport = unchecked ? requireNonNull(connection) : connect();
        } catch (MessagingException e) {
            return MailRoute.forAll(addresses, new SendResult(Verdict.UNREACHABLE, explain(e)));
        }
        try {
            var envelope = new ArrayList<Address>();
            for (String address : addresses) {
                envelope.add(new InternetAddress(address));
            }
            carried++;
            transport.sendMessage(message, envelope.toArray(Address[]::new));
            lastWent = true;
            return MailRoute.forAll(addresses, new SendResult(Verdict.ACCEPTED, transport.getLastServerResponse()));
        } catch (MessagingException e) {
            if (unchecked && !transport.senderTaken()) {
                // Nothing of the mail has gone, so a connection that the server has dropped or tired of costs no
                // attempt.
                hangUp();
                return deliver(message, addresses);
            }
            return sortOut(transport, e, message, addresses);
        }
    }

    /** Goes as far as naming the recipient, and sends nothing. */
    SendResult check(String address) {
        try {
            SmtpConnection transport = connect();
            SendResult result = transport
                    .ask("MAIL FROM:<" + sender + ">")
                    .map(this::senderRefused)
                    .orElse(null);
            if (result == null) {
                result = transport
                        .ask("RCPT TO:<" + address + ">")
                        .map(this::refused)
                        .orElse(new SendResult(Verdict.ACCEPTED, ""));
            }
            if (transport.isConnected()) {
                transport.ask("RSET");
            }
            return result;
        } catch (MessagingException e) {
            return new SendResult(Verdict.UNREACHABLE, explain(e));
        } finally {
            hangUp();
        }
    }

    @Override
    public String describe() {
        return "SMTP to " + settings;
    }

    @Override
    public void hangUp() {
        lastWent = false;
        if (connection != null) {
            try {
                connection.close();
            } catch (MessagingException e) {
                log.debug("The connection to {} was gone already", settings, e);
            }
            connection = null;
        }
    }

    private SmtpConnection connect() throws MessagingException {
        // isConnected asks with NOOP, so a connection that the server has dropped costs no attempt.
        if (connection != null && carried < MAILS_PER_CONNECTION && connection.isConnected()) {
            return connection;
        }
        hangUp();
        var transport = new SmtpConnection(session, settings.dataTimeout());
        transport.connect(settings.host(), settings.port(), settings.user(), settings.password());
        connection = transport;
        carried = 0;
        return transport;
    }

    /** The library sends to nobody once one address is refused, so the others get a transaction of their own. */
    private Map<String, SendResult> sortOut(
            SmtpConnection transport, MessagingException failure, MimeMessage message, List<String> addresses) {
        var answers = new HashMap<String, SendResult>();
        for (Exception next = failure; next instanceof MessagingException link; next = link.getNextException()) {
            if (link instanceof SMTPAddressFailedException refusal && refusal.getReturnCode() >= 400) {
                answers.put(
                        refusal.getAddress().getAddress(),
                        refused(new SmtpReply(refusal.getReturnCode(), String.valueOf(refusal.getMessage()))));
            }
        }
        List<String> others = addresses.stream()
                .filter(address -> !answers.containsKey(address))
                .toList();
        if (others.size() == addresses.size()) {
            hangUp();
            return MailRoute.forAll(addresses, failed(transport, failure));
        }
        if (!others.isEmpty()) {
            answers.putAll(deliver(message, others));
        }
        return answers;
    }

    private SendResult failed(SmtpConnection transport, MessagingException failure) {
        String brokeOff =
                settings + " broke off: " + Throwables.getRootCause(failure).getMessage();
        if (!transport.senderTaken()) {
            return transport.refusal().map(this::senderRefused).orElse(new SendResult(Verdict.UNREACHABLE, brokeOff));
        }
        // It may be this very message that the server chokes on, so the other recipients go on.
        return transport
                .refusal()
                .map(this::refused)
                .orElse(new SendResult(Verdict.DEFERRED, brokeOff, SendResult.Blame.UNCLEAR));
    }

    /** Before any recipient is named, a refusal holds for all of them. */
    private SendResult senderRefused(SmtpReply reply) {
        return new SendResult(
                Verdict.UNREACHABLE, settings + " refused the sender " + sender + ": " + withHint(reply.text()));
    }

    private SendResult refused(SmtpReply reply) {
        SendResult result = reply.result();
        return result.blame() == SendResult.Blame.ROUTE
                ? new SendResult(result.verdict(), settings + " said " + withHint(reply.text()), result.blame())
                : result;
    }

    private static String withHint(String reply) {
        return reply.strip() + (reply.matches("(?is).*\\b(helo|ehlo)\\b.*") ? "; set mail.smtp.ehlo-name" : "");
    }

    private String explain(MessagingException failure) {
        Throwable cause = Throwables.getRootCause(failure);
        String reason = String.valueOf(cause.getMessage()).strip();
        if (failure instanceof AuthenticationFailedException) {
            return settings + " refused mail.smtp.user and mail.smtp.password: " + reason;
        }
        if (Throwables.getCausalChain(failure).stream().anyMatch(SSLException.class::isInstance)) {
            return "TLS with " + settings + " failed: " + reason + "; check mail.smtp.tls and mail.smtp.ca-file";
        }
        return "cannot reach " + settings + ": "
                + (cause instanceof UnknownHostException ? "unknown host" : withHint(reason));
    }

    private static Properties properties(SmtpSettings settings, String sender) {
        var properties = new Properties();
        // The last is for a large digest and a server that stops reading.
        for (String limit : List.of("connectiontimeout", "timeout", "writetimeout")) {
            properties.setProperty(
                    "mail.smtp." + limit, Long.toString(settings.timeout().toMillis()));
        }
        properties.setProperty("mail.smtp.from", sender);
        if (settings.ehloName() != null) {
            properties.setProperty("mail.smtp.localhost", settings.ehloName());
        }
        properties.setProperty("mail.smtp.quitwait", "false");
        properties.setProperty("mail.smtp.auth", Boolean.toString(settings.user() != null));
        properties.setProperty("mail.smtp.ssl.enable", Boolean.toString(settings.tls() == Tls.IMPLICIT));
        properties.setProperty(
                "mail.smtp.starttls.enable",
                Boolean.toString(settings.tls() == Tls.OFFERED || settings.tls() == Tls.STARTTLS));
        properties.setProperty("mail.smtp.starttls.required", Boolean.toString(settings.tls() == Tls.STARTTLS));
        properties.setProperty("mail.smtp.ssl.checkserveridentity", "true");
        properties.put("mail.smtp.socketFactory", new NoDelaySocketFactory());
        properties.setProperty("mail.smtp.socketFactory.fallback", "false");
        if (settings.authorities() != null) {
            properties.put("mail.smtp.ssl.socketFactory", settings.authorities());
        }
        return properties;
    }
}
