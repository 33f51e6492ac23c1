package weir.deploy.tests.testing;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.subethamail.smtp.MessageContext;
import org.subethamail.smtp.MessageHandler;
import org.subethamail.smtp.RejectException;
import org.subethamail.smtp.server.SMTPServer;

/**
 * A real SMTP server on loopback that keeps what it accepts, also across {@link #stop} and {@link #restart}.
 *
 * <pre>{@code
 * try (var smtp = SmtpServer.start(); var weir = TestWeir.create().set(smtp.settings()).start()) {
 *     assertThat(smtp.awaitMails(1).get(0).subject()).contains("completed");
 * }
 * }</pre>
 */
public final class SmtpServer implements AutoCloseable {
    public enum Stage {
        SENDER,
        RECIPIENT,
        DATA
    }

    /** One command of a client. The address is the sender's, or at later stages the latest recipient's. */
    public record Step(Stage stage, String address) {}

    private final int port = FreePorts.one();
    private final Consumer<SMTPServer.Builder> options;
    private final List<ReceivedMail> mails = new ArrayList<>();
    private final List<Step> refused = new CopyOnWriteArrayList<>();
    private final Set<String> sessions = ConcurrentHashMap.newKeySet();
    private volatile @Nullable String greeting;
    private volatile Function<Step, @Nullable String> refusals = step -> null;
    private volatile Consumer<ReceivedMail> listener = mail -> {};
    private @Nullable SMTPServer server;

    private SmtpServer(Consumer<SMTPServer.Builder> options) {
        this.options = options;
    }

    public static SmtpServer start() {
        return start(builder -> {});
    }

    /** With TLS, authentication or other options of the server's. */
    public static SmtpServer start(Consumer<SMTPServer.Builder> options) {
        var smtp = new SmtpServer(options);
        smtp.restart();
        return smtp;
    }

    public int port() {
        return port;
    }

    /** Weir's settings for this server. */
    public Map<String, Object> settings() {
        return Map.of("mail.smtp.host", "127.0.0.1", "mail.smtp.port", port);
    }

    /** @param answer gives a reply such as "451 slow down" for a step to refuse, and null for one to accept */
    public void refuse(Function<Step, @Nullable String> answer) {
        refusals = answer;
    }

    public void acceptAll() {
        refusals = step -> null;
    }

    /** Runs once a mail is kept and before the client hears 250. */
    public void onMail(Consumer<ReceivedMail> action) {
        listener = action;
    }

    public List<Step> refused() {
        return List.copyOf(refused);
    }

    /** The name that the latest client gave in EHLO. */
    public @Nullable String greeting() {
        return greeting;
    }

    /** The connections on which a mail was begun. */
    public int connections() {
        return sessions.size();
    }

    /** In the order of their arrival. */
    public List<ReceivedMail> mails() {
        synchronized (mails) {
            return List.copyOf(mails);
        }
    }

    public List<ReceivedMail> mails(Predicate<ReceivedMail> wanted) {
        return mails().stream().filter(wanted).toList();
    }

    /** Waits until there are at least so many, and returns all. */
    public List<ReceivedMail> awaitMails(int count) {
        return awaitMails(count, mail -> true);
    }

    public List<ReceivedMail> awaitMails(int count, Predicate<ReceivedMail> wanted) {
        await(count + " mails")
                .atMost(TestWeir.PATIENCE)
                .pollInterval(Duration.ofMillis(50))
                .until(() -> mails(wanted).size(), size -> size >= count);
        return mails(wanted);
    }

    /** Forgets the mails, refusals and connections so far. */
    public void clear() {
        synchronized (mails) {
            mails.clear();
        }
        refused.clear();
        sessions.clear();
    }

    /** Closes the port and every connection. */
    public synchronized void stop() {
        if (server != null) {
            server.stop();
            server = null;
        }
    }

    /** Listens on the same port again. */
    public synchronized void restart() {
        stop();
        SMTPServer.Builder builder = SMTPServer.port(port)
                .bindAddress(InetAddress.getLoopbackAddress())
                .hostName("localhost")
                .insertReceivedHeaders(false)
                .messageHandlerFactory(Transaction::new);
        options.accept(builder);
        server = builder.build();
        server.start();
    }

    @Override
    public void close() {
        stop();
    }

    private final class Transaction implements MessageHandler {
        private final List<String> recipients = new ArrayList<>();
        private String sender = "";

        Transaction(MessageContext context) {
            sessions.add(context.getRemoteAddress().toString());
            greeting = context.getHelo().orElse(null);
        }

        @Override
        public void from(String address) throws RejectException {
            consider(new Step(Stage.SENDER, address));
            sender = address;
        }

        @Override
        public void recipient(String address) throws RejectException {
            consider(new Step(Stage.RECIPIENT, address));
            recipients.add(address);
        }

        @Override
        public String data(InputStream data) throws RejectException, IOException {
            var mail = new ReceivedMail(sender, recipients, data.readAllBytes(), Instant.now());
            consider(new Step(Stage.DATA, recipients.get(recipients.size() - 1)));
            synchronized (mails) {
                mails.add(mail);
            }
            listener.accept(mail);
            return "Ok: queued";
        }

        @Override
        public void done() {}

        private void consider(Step step) throws RejectException {
            String reply = refusals.apply(step);
            if (reply != null) {
                refused.add(step);
                throw new RejectException(Integer.parseInt(reply.substring(0, 3)), reply.substring(4));
            }
        }
    }
}
