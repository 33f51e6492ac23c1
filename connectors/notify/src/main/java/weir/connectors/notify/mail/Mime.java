package weir.connectors.notify.mail;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.activation.DataHandler;
import jakarta.mail.Message;
import jakarta.mail.MessagingException;
import jakarta.mail.Session;
import jakarta.mail.internet.AddressException;
import jakarta.mail.internet.InternetAddress;
import jakarta.mail.internet.MimeBodyPart;
import jakarta.mail.internet.MimeMessage;
import jakarta.mail.internet.MimeMultipart;
import jakarta.mail.internet.MimeUtility;
import jakarta.mail.util.ByteArrayDataSource;
import jakarta.mail.util.StreamProvider;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UnsupportedEncodingException;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.eclipse.angus.mail.util.MailStreamProvider;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;

/** Turns composed mails into MIME messages from one sender. */
public record Mime(InternetAddress from, @Nullable InternetAddress replyTo) {
    static {
        // Otherwise the library searches every jar for it, several times for each mail.
        System.setProperty(StreamProvider.class.getName(), MailStreamProvider.class.getName());
    }

    private static final Session SESSION = Session.getInstance(new Properties());
    /** At up to four bytes each, this many characters keep an encoded word within its limit of 75. */
    private static final int CHARACTERS_PER_WORD = 10;

    /** Reads {@code hpc@example.org} or {@code HPC <hpc@example.org>}. */
    public static InternetAddress mailbox(String text) {
        try {
            var parsed = new InternetAddress(text, true);
            if (!Recipients.isAddress(parsed.getAddress())
                    || !PlainText.line(text).equals(text)) {
                throw new AddressException();
            }
            return new InternetAddress(parsed.getAddress(), parsed.getPersonal(), UTF_8.name());
        } catch (AddressException | UnsupportedEncodingException e) {
            throw new IllegalArgumentException(
                    "\"" + PlainText.line(text)
                            + "\" is not a mail address; write slurm@example.org or Slurm <slurm@example.org>",
                    e);
        }
    }

    /** The whole message, with CRLF at the ends of its lines. */
    public static byte[] bytes(MimeMessage message) {
        var out = new ByteArrayOutputStream();
        try {
            message.writeTo(out);
        } catch (IOException | MessagingException e) {
            throw new IllegalStateException(e);
        }
        return out.toByteArray();
    }

    /** @param to addresses that {@link Recipients#isAddress} accepts */
    public MimeMessage message(ComposedMail mail, List<String> to) {
        try {
            var message = new Identified(mail.messageId());
            message.setHeader(
                    "Date",
                    DateTimeFormatter.RFC_1123_DATE_TIME.format(mail.date()).replace("GMT", "+0000"));
            message.setFrom(from);
            if (replyTo != null) {
                message.setReplyTo(new InternetAddress[] {replyTo});
            }
            for (String address : to) {
                message.addRecipient(Message.RecipientType.TO, new InternetAddress(address, true));
            }
            setText(message, "Subject", mail.subject());
            for (Map.Entry<String, String> header : mail.headers().entrySet()) {
                setText(message, header.getKey(), header.getValue());
            }
            // These keep out-of-office replies from coming back.
            message.setHeader("Auto-Submitted", "auto-generated");
            message.setHeader("X-Auto-Response-Suppress", "OOF, AutoReply");
            message.setContent(new MimeMultipart("alternative", part(mail.text(), "plain"), part(mail.html(), "html")));
            message.saveChanges();
            return message;
        } catch (MessagingException | UnsupportedEncodingException e) {
            throw new IllegalArgumentException(e);
        }
    }

    private static MimeBodyPart part(String content, String subtype) throws MessagingException {
        var part = new MimeBodyPart();
        byte[] bytes = content.replace("\r\n", "\n").replace("\n", "\r\n").getBytes(UTF_8);
        part.setDataHandler(new DataHandler(new ByteArrayDataSource(bytes, "text/" + subtype + "; charset=UTF-8")));
        return part;
    }

    private static void setText(MimeMessage message, String name, String text)
            throws MessagingException, UnsupportedEncodingException {
        String plain = PlainText.line(text);
        // The library leaves ASCII alone, even where it looks like an encoded word that a reader would decode.
        String encoded = plain.contains("=?") ? encodedWords(plain) : MimeUtility.encodeText(plain, UTF_8.name(), null);
        message.setHeader(name, MimeUtility.fold(name.length() + 2, encoded));
    }

    private static String encodedWords(String text) {
        int[] characters = text.codePoints().toArray();
        var words = new ArrayList<String>();
        for (int from = 0; from < characters.length; from += CHARACTERS_PER_WORD) {
            String piece = new String(characters, from, Math.min(CHARACTERS_PER_WORD, characters.length - from));
            words.add("=?UTF-8?B?" + Base64.getEncoder().encodeToString(piece.getBytes(UTF_8)) + "?=");
        }
        return String.join(" ", words);
    }

    private static final class Identified extends MimeMessage {
        private final String messageId;

        Identified(String messageId) {
            super(SESSION);
            this.messageId = messageId;
        }

        @Override
        protected void updateMessageID() throws MessagingException {
            setHeader("Message-ID", messageId);
        }
    }
}
