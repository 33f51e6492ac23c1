package weir.deploy.tests.testing;

import jakarta.mail.MessagingException;
import jakarta.mail.Multipart;
import jakarta.mail.Session;
import jakarta.mail.internet.InternetAddress;
import jakarta.mail.internet.MimeMessage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.Callable;

/** A mail as its reader's program would see it, with the envelope that it came in. */
public final class ReceivedMail {
    private static final Session SESSION = Session.getInstance(new Properties());

    private final String sender;
    private final List<String> recipients;
    private final Instant time;
    private final MimeMessage message;

    public ReceivedMail(String sender, List<String> recipients, byte[] content, Instant time) {
        this.sender = sender;
        this.recipients = List.copyOf(recipients);
        this.time = time;
        this.message = parsed(() -> new MimeMessage(SESSION, new ByteArrayInputStream(content)));
    }

    /** An .eml file, which has no envelope. */
    public static ReceivedMail read(Path file) {
        return new ReceivedMail("", List.of(), parsed(() -> Files.readAllBytes(file)), Instant.EPOCH);
    }

    public String sender() {
        return sender;
    }

    public List<String> recipients() {
        return recipients;
    }

    public Instant time() {
        return time;
    }

    public MimeMessage message() {
        return message;
    }

    /** Empty if the mail has no such header. */
    public String header(String name) {
        String value = parsed(() -> message.getHeader(name, ","));
        return value == null ? "" : value;
    }

    public String messageId() {
        return header("Message-ID");
    }

    /** As the user knows it, such as 7_2. Empty for a digest. */
    public String jobId() {
        return header("X-Slurm-Job-Id");
    }

    /** The name of a MailType, or DIGEST. */
    public String type() {
        return header("X-Slurm-Mail-Type");
    }

    public String subject() {
        return parsed(message::getSubject);
    }

    /** The addresses of the To header, read strictly. */
    public List<String> to() {
        return parsed(() -> Arrays.stream(InternetAddress.parse(header("To"), true))
                .map(InternetAddress::getAddress)
                .toList());
    }

    public String text() {
        return parsed(() -> part("text/plain"));
    }

    public String html() {
        return parsed(() -> part("text/html"));
    }

    @Override
    public String toString() {
        return recipients + " " + subject();
    }

    private String part(String type) throws IOException, MessagingException {
        var parts = (Multipart) message.getContent();
        for (int i = 0; i < parts.getCount(); i++) {
            if (parts.getBodyPart(i).isMimeType(type)) {
                return ((String) parts.getBodyPart(i).getContent()).replace("\r\n", "\n");
            }
        }
        throw new MessagingException("no " + type + " part");
    }

    private static <T> T parsed(Callable<T> reading) {
        try {
            return reading.call();
        } catch (Exception e) {
            throw new AssertionError("the mail cannot be read", e);
        }
    }
}
