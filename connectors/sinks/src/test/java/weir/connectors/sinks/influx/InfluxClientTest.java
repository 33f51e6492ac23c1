package weir.connectors.sinks.influx;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Faults that a real InfluxDB 1.x, as in InfluxIT, cannot be made to show. */
class InfluxClientTest {
    private final List<Point> points = IntStream.range(0, 100)
            .mapToObj(i -> new Point("m", i).field("n", i))
            .toList();
    private final List<String> stored = new CopyOnWriteArrayList<>();
    private final AtomicInteger writes = new AtomicInteger();
    private HttpServer server;
    private String complaint = "{\"error\":\"parsing failed for write_lp endpoint\"}";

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
    void anyNumberOfBadLinesIsSetAsideAndTheOtherMeasurementsGoInOneWrite() throws Exception {
        var mixed = new ArrayList<Point>();
        points.forEach(bad -> mixed.addAll(List.of(bad, new Point("good", mixed.size()).field("n", 1))));

        var refusals = client(body -> body.contains("m n=") ? 400 : 204).write(mixed);

        assertThat(refusals)
                .singleElement()
                .satisfies(refusal -> assertThat(refusal.lines()).hasSize(100));
        assertThat(stored).hasSize(100);
        assertThat(writes).hasValue(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{\"code\":\"invalid\",\"message\":\"Please provide either orgID or org\"}",
                "Client sent an HTTP request to an HTTPS server.",
                ""
            })
    void refusalThatBlamesNoLineIsAnOutageEvenForOnePointAndForTheDoctor(String answer) throws IOException {
        complaint = answer;
        InfluxClient client = client(body -> 400);

        assertThatIOException()
                .isThrownBy(() -> client.write(points.subList(0, 1)))
                .withMessageContaining("answered 400: " + answer);
        assertThatIOException().isThrownBy(client::checkAccess);
    }

    @Test
    void refusalOfAnEmptyWriteShowsThatWeirMayWrite() throws IOException {
        complaint = "{\"code\":\"invalid\",\"message\":\"writing requires points\"}";

        assertThatCode(client(body -> 400)::checkAccess).doesNotThrowAnyException();
    }

    private InfluxClient client(ToIntFunction<String> status) throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/api/v2/write", exchange -> {
            String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            boolean known = "Token t".equals(exchange.getRequestHeaders().getFirst("Authorization"));
            int answer = known ? status.applyAsInt(body) : 401;
            if (answer == 204) {
                stored.addAll(body.lines().toList());
                writes.incrementAndGet();
            }
            exchange.sendResponseHeaders(answer, answer == 204 ? -1 : 0);
            if (answer != 204) {
                exchange.getResponseBody().write(complaint.getBytes(UTF_8));
            }
            exchange.close();
        });
        server.start();
        URI url = URI.create("http://127.0.0.1:" + server.getAddress().getPort());
        return new InfluxClient(InfluxTarget.version2(url, "hpc", "slurm").withToken("t"), Duration.ofMinutes(2));
    }
}
