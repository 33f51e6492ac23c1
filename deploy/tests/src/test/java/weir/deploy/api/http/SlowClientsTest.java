package weir.deploy.api.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.io.Closer;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.net.URI;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.http.WebClient;
import weir.deploy.tests.testing.RawClient;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.slurm.Size;

/** What clients can keep the server from doing for others, by being slow or many. */
class SlowClientsTest {
    private static final String PIECE = "x".repeat(30_000);
    private static final int PIECES = 100;
    private static final OpenConnections.Limits ROOMY = new OpenConnections.Limits(10_000, 10_000, Size.GIB);

    private final Closer closer = Closer.create();
    private final AtomicInteger piecesMade = new AtomicInteger();
    private final CountDownLatch release = new CountDownLatch(1);
    private String url;

    @AfterEach
    void close() throws IOException {
        release.countDown();
        closer.close();
    }

    @Test
    void readersThatStallHoldNoThreadAndLaterGetTheirWholeAnswers() throws IOException {
        serve(ROOMY, RequestQueues.LONGEST_WAIT);
        var stalled = new ArrayList<RawClient>();
        for (int client = 0; client < 140; client++) {
            stalled.add(send(RawClient.get(client % 2 == 0 ? "/long" : "/whole")));
            assertThat(stalled.get(client).status()).isEqualTo(200);
        }

        assertOthersAreAnswered();
        assertThat(piecesMade.get()).isLessThan(70 * PIECES / 4);
        assertThat(stalled.get(0)
                        .read(Integer.MAX_VALUE)
                        .chars()
                        .filter(c -> c == 'x')
                        .count())
                .isGreaterThanOrEqualTo(PIECE.length() * PIECES);
        assertThat(stalled.get(1).read(Integer.MAX_VALUE)).endsWith("\r\n\r\n" + PIECE.repeat(20));
    }

    @Test
    void sendersThatStallAndReadersOfManyShortAnswersHoldNoThreadEither() throws IOException {
        serve(ROOMY, RequestQueues.LONGEST_WAIT);
        var senders = new ArrayList<RawClient>();
        for (int client = 0; client < 50; client++) {
            senders.add(send("POST /body HTTP/1.1\r\nHost: weir\r\nConnection: close\r\nContent-Length: 4\r\n\r\nab"));
            assertThat(send("GET /short HTTP/1.1\r\nHost: weir\r\n\r\n".repeat(100))
                            .status())
                    .isEqualTo(200);
        }

        assertOthersAreAnswered();
        assertThat(senders.get(0).send("cd").read(1000)).contains(" 200 ").endsWith("abcd");
    }

    @Test
    void aBodyWithoutALengthEndsAtTheLimit() throws IOException {
        serve(ROOMY, RequestQueues.LONGEST_WAIT);
        String chunk = "100001\r\n" + "x".repeat(0x100001) + "\r\n";

        assertThat(send("POST /body HTTP/1.1\r\nHost: weir\r\nTransfer-Encoding: chunked\r\n\r\n" + chunk)
                        .status())
                .isEqualTo(413);
    }

    @Test
    void atTheLimitOnMemoryStalledReadersAreCutOffAndNeverGetAnEnd() throws IOException {
        serve(new OpenConnections.Limits(10_000, 10_000, 500_000), RequestQueues.LONGEST_WAIT);
        var stalled = new ArrayList<RawClient>();
        for (int client = 0; client < 30; client++) {
            stalled.add(send("GET /long HTTP/1.1\r\nHost: weir\r\n\r\n"));
            stalled.get(client).status();
        }
        assertOthersAreAnswered();

        int whole = 0;
        for (RawClient client : stalled) {
            String answer = client.read(PIECE.length() * PIECES);
            whole += answer.length() == PIECE.length() * PIECES ? 1 : 0;
            assertThat(answer).doesNotEndWith("\r\n0\r\n\r\n");
        }
        assertThat(whole).isBetween(1, 15);
    }

    @Test
    void aHeadThatNeverEndsCountsAgainstThatLimit() throws IOException {
        serve(new OpenConnections.Limits(10_000, 10_000, 500_000), RequestQueues.LONGEST_WAIT);

        assertThat(send("GET /ping HTTP/1.1\r\n" + "a:b\r\n".repeat(4000)).status())
                .isZero();
        assertOthersAreAnswered();
    }

    @Test
    void longRequestsAreClosedInTheirQueue() throws IOException {
        serve(new OpenConnections.Limits(10_000, 10_000, 3_000_000), Duration.ofHours(1));
        var clients = new ArrayList<RawClient>();
        for (int client = 0; client < 30; client++) {
            clients.add(send(RawClient.get("/stuck?" + "x".repeat(30_000))));
            assertThat(send(RawClient.get("/ping")).status()).isEqualTo(200);
        }
        release.countDown();
        var statuses = new HashSet<Integer>();
        for (RawClient client : clients) {
            statuses.add(client.status());
        }

        assertThat(statuses).containsExactlyInAnyOrder(0, 200);
    }

    @Test
    void requestThatIsTooLongIsToldTheLimit() throws IOException {
        serve(ROOMY, RequestQueues.LONGEST_WAIT);

        assertThat(send(RawClient.get("/ping?" + "x".repeat(65_600))).read(1000))
                .contains(" 414 ", "limit of 64 KiB");
    }

    @Test
    void idleConnectionsMakeWayForNewOnes() throws IOException {
        serve(new OpenConnections.Limits(10_000, 20, Size.GIB), RequestQueues.LONGEST_WAIT);
        RawClient first = send("GET /ping HTTP/1.1\r\nHost: weir\r\n\r\n");
        assertThat(first.status()).isEqualTo(200);
        for (int client = 0; client < 100; client++) {
            assertThat(send("GET /ping HTTP/1.1\r\nHost: weir\r\n\r\n").status())
                    .isEqualTo(200);
        }

        assertThat(first.read(Integer.MAX_VALUE)).endsWith("pong");
        assertOthersAreAnswered();
    }

    @Test
    void aFullQueueRefusesAtOnceAndDelaysNoOther() throws IOException {
        serve(ROOMY, Duration.ofHours(1));
        var answers = new ArrayList<CompletableFuture<java.net.http.HttpResponse<String>>>();
        var http = java.net.http.HttpClient.newBuilder()
                .version(java.net.http.HttpClient.Version.HTTP_1_1)
                .build();
        for (int client = 0; client < 2 * RequestQueue.SEARCHES.capacity(); client++) {
            answers.add(http.sendAsync(
                    WebClient.get(URI.create(url + "/stuck")).build(),
                    java.net.http.HttpResponse.BodyHandlers.ofString()));
        }
        await().atMost(TestWeir.PATIENCE).until(() -> answers.stream().anyMatch(CompletableFuture::isDone));
        var refusal = answers.stream()
                .filter(CompletableFuture::isDone)
                .findAny()
                .orElseThrow()
                .join();

        assertThat(refusal.statusCode()).isEqualTo(503);
        assertThat(refusal.body()).contains("too many searches are queued; the limit is 100");
        assertThat(refusal.headers().firstValue("Retry-After")).isPresent();
        assertOthersAreAnswered();
        release.countDown();
        assertThat(answers.stream().filter(answer -> answer.join().statusCode() == 200))
                .hasSizeGreaterThan(RequestQueue.SEARCHES.capacity());
    }

    @Test
    void aRequestLeavesTheQueueWhenItsTurnIsTooLongInComing() throws IOException {
        serve(ROOMY, Duration.ofSeconds(1));
        // On a busy machine a request may leave the queue before a free thread has taken it.
        await().atMost(TestWeir.PATIENCE).pollInSameThread().until(() -> {
            send(RawClient.get("/stuck"));
            return piecesMade.get() == RequestQueue.SEARCHES.threads();
        });

        assertThat(send(RawClient.get("/stuck")).read(1000)).contains(" 503 ", "queued for 1 s");
    }

    @Test
    void aLongAnswerThatFailsHalfWayIsNotPassedOffAsWhole() throws IOException {
        serve(ROOMY, RequestQueues.LONGEST_WAIT);

        assertThatThrownBy(() -> new WebClient("Weir", Map.of(), null)
                        .send(WebClient.get(URI.create(url + "/long?fail")), TestWeir.PATIENCE))
                .isInstanceOf(IOException.class);
    }

    @Test
    void aHandlerThatNeedsMuchMemoryRunsAgainInItsQueue() throws IOException {
        serve(ROOMY, RequestQueues.LONGEST_WAIT);

        assertThat(send(RawClient.get("/reserve?mib=1")).read(1000)).contains("weir-http-pages");
        assertThat(send(RawClient.get("/reserve?mib=100")).read(1000)).contains("weir-http-large-answers");
        assertThat(send(RawClient.get("/reserve?mib=300")).read(1000)).contains(" 400 ", "256 MiB");
    }

    private void assertOthersAreAnswered() throws IOException {
        for (String path : List.of("/health/live", "/ping", "/short")) {
            assertThat(send(RawClient.get(path)).status()).as(path).isEqualTo(200);
        }
    }

    private RawClient send(String text) throws IOException {
        var client = new RawClient(url);
        closer.register(client::close);
        return client.send(text);
    }

    private void serve(OpenConnections.Limits limits, Duration longestWait) {
        var settings = HttpSettings.read(Config.of(HttpSettings.ALL, "http.listen=127.0.0.1:0"));
        var routes = new Routes(settings, new AccessControl(settings, Clock.systemUTC(), "token"));
        routes.in(RequestQueue.LISTINGS).get("/ping", request -> request.result("pong"));
        routes.get("/short", request -> request.result("x".repeat(8000)));
        routes.get("/whole", request -> request.result(PIECE.repeat(20)));
        routes.get("/long", request -> new Pieces(request.queryParam("fail") != null).sendTo(request));
        routes.route(HandlerType.POST, "/body", Access.USER, request -> request.result(RequestBody.of(request)));
        routes.in(RequestQueue.SEARCHES).get("/stuck", request -> {
            piecesMade.incrementAndGet();
            release.await();
        });
        routes.get("/reserve", request -> {
            RequestMemory.of(request).reserve(Long.parseLong(request.queryParam("mib")) * Size.MIB, "ask for less");
            request.result(Thread.currentThread().getName());
        });
        Listener listener = closer.register(new Listener(settings, limits, longestWait));
        listener.serve(routes, List::of);
        url = listener.url().toString();
    }

    private final class Pieces implements LongAnswer {
        private final boolean fails;
        private int made;

        Pieces(boolean fails) {
            this.fails = fails;
        }

        @Override
        public String next() throws IOException {
            if (++made == 3 && fails) {
                throw new IOException("the index closed");
            }
            piecesMade.incrementAndGet();
            return PIECE;
        }

        @Override
        public boolean isOver() {
            return made == PIECES;
        }

        @Override
        public long heldBytes() {
            return 0;
        }
    }
}
