package weir.deploy.tests.bench;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import weir.connectors.runtime.retry.Retry;
import weir.deploy.tests.testing.SmtpServer;

/**
 * Mails a second over one connection and over eight, from the outbox to a server that delays each of its answers by 20
 * ms, with a receipt stored for each.
 */
public final class ConnectionsBenchmark {
    private static final Duration DELAY = Duration.ofMillis(20);

    private ConnectionsBenchmark() {}

    public static void main(String[] args) throws IOException {
        int mails = Arguments.of("connections [MAILS_FOR_EACH]", args).number(0, 60, 4);
        try (var smtp = SmtpServer.start(server -> server.serverSocketFactory(SlowListener::new))) {
            measure(smtp, Map.of(), mails);
            measure(smtp, MailBenchmark.UNPACED, mails);
            var eight = new HashMap<>(MailBenchmark.UNPACED);
            eight.put("mail.connections", 8);
            measure(smtp, eight, 8 * mails);
        }
    }

    private static void measure(SmtpServer smtp, Map<String, Object> changed, int mails) throws IOException {
        Row.of("Mails to a server that delays each answer by %d ms", DELAY.toMillis())
                .weir("%.1f/s", MailBenchmark.rate(MailBenchmark.sendFromOutbox(smtp, changed, mails)))
                .settings(changed)
                .print();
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
