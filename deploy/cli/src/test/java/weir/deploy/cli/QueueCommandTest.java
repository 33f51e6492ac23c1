package weir.deploy.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.command.Terminal;

/** {@code weir queue --watch} against a service that fails. Its reader goes away after the last answer. */
class QueueCommandTest {
    /** @param status 0 to hang up without a word */
    private record Answer(int status, String body) {}

    private static final Answer HANG_UP = new Answer(0, "");

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();

    @Test
    void watchOutlastsAnOutageAndTellsOfItOnce() throws IOException {
        var queue = new Answer(200, "1 job is waiting.\n");

        // The client itself repeats a request once if its connection breaks.
        int exit = watch(queue, HANG_UP, HANG_UP, new Answer(503, "{\"error\": \"starting\"}"), queue);

        assertThat(exit).isZero();
        assertThat(out.toString(UTF_8)).isEqualTo("1 job is waiting.\n\n1 job is waiting.\n");
        assertThat(err.toString(UTF_8).lines()).singleElement().asString().endsWith("; trying again");
    }

    @Test
    void refusalEndsTheWatch() throws IOException {
        int exit = watch(new Answer(200, "No job is waiting.\n"), new Answer(400, "{\"error\": \"no such filter\"}"));

        assertThat(exit).isEqualTo(2);
        assertThat(err.toString(UTF_8)).contains("no such filter").doesNotContain("trying again");
    }

    private int watch(Answer... answers) throws IOException {
        Queue<Answer> left = new ConcurrentLinkedQueue<>(List.of(answers));
        HttpServer service = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        service.createContext("/api/v1/queue", exchange -> {
            try (exchange) {
                Answer answer = left.remove();
                if (answer.status() != 0) {
                    exchange.sendResponseHeaders(answer.status(), 0);
                    exchange.getResponseBody().write(answer.body().getBytes(UTF_8));
                }
            }
        });
        var reader = new PrintStream(out, true, UTF_8) {
            @Override
            public boolean checkError() {
                return left.isEmpty();
            }
        };
        var terminal = new Terminal(
                InputStream.nullInputStream(),
                reader,
                new PrintStream(err, true, UTF_8),
                Map.of("WEIR_URL", "127.0.0.1:" + service.getAddress().getPort()));
        service.start();
        try {
            return ClientMain.run(terminal, "queue", "--watch", "--interval", "1");
        } finally {
            service.stop(0);
        }
    }
}
