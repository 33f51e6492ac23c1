package weir.deploy.tests.bench;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import weir.connectors.notify.outbox.SampleNotices;
import weir.connectors.runtime.retry.Retry;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;

/**
 * Mails a second over one connection and over eight, from the outbox to a server that delays each of its answers by 20
 * ms, with a receipt stored for each. The optional argument is the number of mails for each connection.
 */
public final class ConnectionsBenchmark {
    private static final Duration DELAY = Duration.ofMillis(20);
    private static final int RECIPIENTS = 50;

    private ConnectionsBenchmark() {}

    public static void main(String[] args) {
        int mails = args.length > 0 ? Integer.parseInt(args[0]) : 80;
        try (var smtp = SmtpServer.start(server -> server.serverSocketFactory(SlowListener::new));
                var weir = TestWeir.create()
                        .set(smtp.settings())
                        .set("mail.rate", "100000/s")
                        .set("mail.digest-threshold", 0)
                        .roles(ServiceRole.WORKERS)) {
            // Eight go first, so that it is not they who gain from warm code.
            double eight = rate(weir, smtp, 8, mails * 8);
            double one = rate(weir, smtp, 1, mails);
            System.out.printf(
                    "each answer %d ms late, %d recipients: 1 connection %.1f mails/s, 8 connections %.1f mails/s; ratio %.2f%n",
                    DELAY.toMillis(), RECIPIENTS, one, eight, eight / one);
        }
    }

    /** Over the second half. */
    @SuppressWarnings("FutureReturnValueIgnored") // flush reports a failure
    private static double rate(TestWeir weir, SmtpServer smtp, int connections, int mails) {
        smtp.clear();
        weir.set("mail.connections", connections).start();
        for (int job = 1; job <= mails; job++) {
            var outgoing =
                    SampleNotices.ended("user" + job % RECIPIENTS + "@example.org", SampleNotices.completed(job));
            weir.log().append(weir.topics().outbox(), outgoing.getId(), outgoing);
        }
        weir.log().flush();
        List<ReceivedMail> sent = smtp.awaitMails(mails);
        weir.stop();
        return MailBenchmark.rate(sent);
    }

    private static final class SlowListener extends ServerSocket {
        SlowListener() throws IOException {}

        @Override
        public Socket accept() throws IOException {
            Socket socket = new SlowSocket();
            implAccept(socket);
            return socket;
        }
    }

    /** The server writes each answer in one piece. */
    private static final class SlowSocket extends Socket {
        @Override
        public OutputStream getOutputStream() throws IOException {
            return new FilterOutputStream(super.getOutputStream()) {
                @Override
                public void write(byte[] bytes, int from, int length) throws IOException {
                    Retry.pause(DELAY);
                    out.write(bytes, from, length);
                }
            };
        }
    }
}
