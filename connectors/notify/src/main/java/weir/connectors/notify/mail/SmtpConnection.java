package weir.connectors.notify.mail;

import com.google.common.base.Stopwatch;
import jakarta.mail.MessagingException;
import jakarta.mail.Session;
import jakarta.mail.URLName;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Optional;
import org.eclipse.angus.mail.smtp.SMTPTransport;
import org.jspecify.annotations.Nullable;

/** The library's connection, with a longer wait at the end of a mail, and a record of how far the last one came. */
final class SmtpConnection extends SMTPTransport {
    private final Duration dataTimeout;
    private Duration replyTimeout = Duration.ZERO;
    private boolean senderTaken;
    private @Nullable SmtpReply refusal;

    SmtpConnection(Session session, Duration dataTimeout) {
        super(session, new URLName("smtp", null, -1, null, null, null));
        this.dataTimeout = dataTimeout;
    }

    boolean senderTaken() {
        return senderTaken;
    }

    /** Of the sender or the whole mail. The library's exception loses it if the server hangs up after it. */
    Optional<SmtpReply> refusal() {
        return Optional.ofNullable(refusal);
    }

    /** Sends one command. Returns the reply unless it is a success. */
    Optional<SmtpReply> ask(String command) throws MessagingException {
        int code = simpleCommand(command);
        if (code < 0) {
            throw new MessagingException("it hung up");
        }
        return code / 100 == 2 ? Optional.empty() : Optional.of(lastReply());
    }

    @Override
    protected void mailFrom() throws MessagingException {
        refusal = null;
        senderTaken = false;
        super.mailFrom();
        senderTaken = true;
    }

    @Override
    protected void rcptTo() throws MessagingException {
        try {
            super.rcptTo();
        } finally {
            refusal = null;
        }
    }

    /** The server may have taken the mail by now, so to give up early would send a copy. */
    @Override
    protected void finishData() throws IOException, MessagingException {
        replyTimeout = dataTimeout;
        try {
            super.finishData();
        } finally {
            replyTimeout = Duration.ZERO;
        }
    }

    @Override
    protected int readServerResponse() throws MessagingException {
        Stopwatch waited = Stopwatch.createStarted();
        while (true) {
            try {
                int code = super.readServerResponse();
                replyTimeout = Duration.ZERO;
                if (code >= 400 && refusal == null) {
                    refusal = lastReply();
                }
                return code;
            } catch (MessagingException e) {
                if (!(e.getCause() instanceof SocketTimeoutException)
                        || waited.elapsed().compareTo(replyTimeout) >= 0) {
                    throw e;
                }
            }
        }
    }

    private SmtpReply lastReply() {
        return new SmtpReply(getLastReturnCode(), getLastServerResponse().strip());
    }
}
