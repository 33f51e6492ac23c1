package weir.connectors.sinks.influx;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Faults that a real InfluxDB 1.x, as in InfluxIT, cannot be made to show. */
class InfluxClientTest {
    private final List<Point> points = IntStream.range(0, 100)
            .mapToObj(i -> new Point("m", i).field("n", i))
            .toList();
    private final List<String> stored = new CopyOnWriteArrayList<>();
    private HttpServer server;

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void lineForWhichTheWholeBatchIsRefusedIsFoundAndTheRestAreStored() throws Exception {
        var refusals = client(body -> body.contains("n=37 ") ? 400 : 204).write(points);

        assertThat(refusals).flatMap(InfluxClient.Refusal::lines).containsExactly("m n=37 37");
        assertThat(stored).hasSize(99).doesNotHaveDuplicates();
    }

    @Test
    void batchThatIsTooLargeIsSentInPieces() throws Exception {
        assertThat(client(body -> body.length() > 200 ? 413 : 204).write(points))
                .isEmpty();
        assertThat(stored).hasSize(100);
    }

    @Test
    void serverThatRefusesEveryLineOfALargeBatchIsAnOutage() throws IOException {
        InfluxClient client = client(body -> 400);

        assertThatIOException().isThrownBy(() -> client.write(points)).withMessageContaining("answered 400");
    }

    private InfluxClient client(ToIntFunction<String> status) throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/api/v2/write", exchange -> {
            String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            boolean known = "Token t".equals(exchange.getRequestHeaders().getFirst("Authorization"));
            int answer = known ? status.applyAsInt(body) : 401;
            if (answer == 204) {
                stored.addAll(body.lines().toList());
            }
            exchange.sendResponseHeaders(answer, -1);
            exchange.close();
        });
        server.start();
        URI url = URI.create("http://127.0.0.1:" + server.getAddress().getPort());
        return new InfluxClient(InfluxTarget.version2(url, "hpc", "slurm").withToken("t"), Duration.ofMinutes(2));
    }
}
