package weir.deploy.api.waiting;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.streams.views.index.SampleRuns.completed;
import static weir.streams.views.index.SampleRuns.pending;
import static weir.streams.views.index.SampleRuns.running;
import static weir.streams.views.index.SampleRuns.task;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.connectors.runtime.command.Terminal;
import weir.deploy.server.Main;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.FreePorts;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Run;

/** {@code weir wait} and its routes, over runs put straight into the topic. */
class WaitIT {
    private static final long T = 1_798_000_000;

    private static TestWeir weir;

    @BeforeAll
    static void start() {
        weir = TestWeir.create().set("wait.grace", "10m").roles(ServiceRole.API).start();
    }

    @AfterAll
    static void stop() {
        weir.close();
    }

    @Test
    void eachChangeIsPrintedOnceAcrossARequeueAndARestartOfTheService() throws Exception {
        var waiter = new Command("1", "--retry-delays", "50ms,200ms");
        publish(pending(1, T).setReason("Resources"));
        waiter.awaitOutput("1 PENDING (Resources)");
        publish(running(1, T, T + 1));
        waiter.awaitOutput("1 RUNNING on c1");
        publish(completed(1, T, T + 5).setState("REQUEUED"));
        waiter.awaitOutput("1 REQUEUED");

        weir.stop();
        weir.start();
        awaitWaiters(1);
        publish(completed(1, T + 5, T + 9));

        assertThat(waiter.exitCode()).isZero();
        assertThat(waiter.out.toString(UTF_8))
                .isEqualTo("1 PENDING (Resources)\n1 RUNNING on c1\n1 REQUEUED\n1 COMPLETED\n");
        assertThat(waiter.err.toString(UTF_8)).contains("trying again");
    }

    @Test
    void waitingForAStartPrintsOnlyTheNodeListOnStandardOutput() {
        publish(running(2, T, T).setNodeList("c[1-2]"), running(3, T, T));

        assertThat(weir.cli("wait", "2;lab", "--until", "started").ok()).isEqualTo("c[1-2]\n");
        assertThat(weir.cli("wait", "2", "3", "--until", "started").ok()).isEqualTo("2 c[1-2]\n3 c1\n");
    }

    @Test
    void severalJobsAreAllWaitedForAndAnyFailureCounts() throws Exception {
        publish(completed(4, T, T + 1).setState("FAILED").setExitCode(3L), running(5, T, T));
        var waiter = new Command("4", "5");
        waiter.awaitOutput("4 FAILED (exit code 3:0)");
        waiter.awaitOutput("5 RUNNING");

        publish(completed(5, T, T + 1));

        assertThat(waiter.exitCode()).isOne();
        assertThat(waiter.out.toString(UTF_8)).endsWith("5 COMPLETED\n");
    }

    @Test
    void aTimeOutIs124WhetherOrNotTheServiceAnswers() {
        publish(running(6, T, T));
        weir.cli("wait", "6", "--until", "started").ok();

        assertThat(weir.cli("wait", "6", "--timeout", "200ms").exitCode()).isEqualTo(124);
        assertThat(weir.cli("wait", "6", "--timeout", "0").exitCode()).isEqualTo(124);
        var nobody = weir.cli("wait", "6", "--timeout", "300ms", "--url", "127.0.0.1:" + FreePorts.one());
        assertThat(nobody.exitCode()).isEqualTo(124);
        assertThat(nobody.stderr()).containsOnlyOnce("no Weir answers");
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", textBlock = """
            999999 --grace 100ms => knows no job 999999
            999999 --timeout 100ms => knows no job 999999
            abc => "abc" is not a job id
            7.batch => names one step
            7 --until done => write started or finished
            7 --timeout soon => --timeout:
            7 --retry-delays 1s,,2s => --retry-delays:
            """)
    void wrongUsageAndUnknownJobsExit2(String arguments, String message) {
        var result = weir.cli(("wait " + arguments).split(" ", -1));

        assertThat(result.exitCode()).isEqualTo(2);
        assertThat(result.stderr()).contains(message);
    }

    @Test
    void aLongPollAnswersWithTheOutcomeAndEachJob() throws Exception {
        var poll = CompletableFuture.supplyAsync(
                () -> weir.get("/api/v1/wait?jobs=8&timeout=4m").json(), task -> new Thread(task).start());
        awaitWaiters(1);

        publish(pending(8, T).setState("CANCELLED").setEndTime(T + 1));

        JsonNode result = poll.get(TestWeir.PATIENCE.toSeconds(), SECONDS);
        assertThat(result.get("outcome").asText()).isEqualTo("ended");
        assertThat(result.at("/jobs/0/state").asText()).isEqualTo("CANCELLED");
        JsonNode described = weir.get("/api/v1/openapi.json").json().at("/components/schemas");
        assertThat(described.at("/WaitResult/properties").fieldNames())
                .toIterable()
                .containsExactlyElementsOf(result::fieldNames);
        assertThat(described.at("/WaitState/properties").fieldNames())
                .toIterable()
                .containsExactlyElementsOf(result.at("/jobs/0")::fieldNames);
        assertThat(weir.get("/api/v1/wait?jobs=8&timeout=1h").status()).isEqualTo(400);
        assertThat(weir.get("/api/v1/wait").status()).isEqualTo(400);
    }

    @Test
    void twoThousandWaitersHoldNoThreadEach() throws IOException {
        var sockets = new ArrayList<Socket>();
        try {
            for (int waiter = 0; waiter < 2000; waiter++) {
                sockets.add(request((waiter % 2 == 0 ? "/api/v1/wait/events?" : "/api/v1/wait?timeout=5m&") + "jobs="
                        + (100 + waiter % 50)));
            }
            awaitWaiters(2000);
            assertThat(Thread.getAllStackTraces().keySet())
                    .filteredOn(thread -> thread.getName().startsWith("weir-"))
                    .hasSizeLessThan(200);

            for (int job = 100; job < 150; job++) {
                publish(completed(job, T, T + 1));
            }

            for (Socket socket : sockets) {
                assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                        .contains("\"outcome\":\"reached\"");
            }
            awaitWaiters(0);
        } finally {
            for (Socket socket : sockets) {
                socket.close();
            }
        }
    }

    @Test
    void aClientThatDoesNotReadHoldsUpNobodyAndIsForgottenWhenItLeaves() throws IOException {
        String longList = "c".repeat(4000);
        try (Socket stalled = request("/api/v1/wait/events?jobs=9000")) {
            awaitWaiters(1);
            for (int task = 0; task < 2000; task++) {
                publish(task(running(9000 + task, T, T), 9000, task).setNodeList(longList));
            }

            assertThat(weir.cli("wait", "9000_[0-1999]", "--until", "started").ok())
                    .startsWith("9000_");
            stalled.setSoLinger(true, 0);
        }
        publish(task(completed(9001, T, T + 1), 9000, 1));
        awaitWaiters(0);
    }

    private static Socket request(String target) throws IOException {
        var socket = new Socket();
        socket.setReceiveBufferSize(4096);
        socket.setSoTimeout((int) TestWeir.PATIENCE.toMillis());
        socket.connect(new InetSocketAddress("127.0.0.1", URI.create(weir.url()).getPort()));
        socket.getOutputStream().write(("GET " + target + " HTTP/1.0\r\n\r\n").getBytes(UTF_8));
        return socket;
    }

    private static void awaitWaiters(int count) {
        await().atMost(TestWeir.PATIENCE).until(() -> weir.metric("weir_waiters") == count);
    }

    private static void publish(Run.Builder... runs) {
        for (Run run : Stream.of(runs).map(Run.Builder::build).toList()) {
            weir.log().append(weir.topics().jobs(), run.getRunKey(), run);
        }
    }

    /** A {@code weir wait} whose output can be read while it runs. */
    private static final class Command {
        final ByteArrayOutputStream out = new ByteArrayOutputStream();
        final ByteArrayOutputStream err = new ByteArrayOutputStream();
        private final CompletableFuture<Integer> exit;

        Command(String... arguments) {
            var words = new ArrayList<>(List.of("wait"));
            words.addAll(List.of(arguments));
            var terminal = new Terminal(
                    InputStream.nullInputStream(),
                    new PrintStream(out, false, UTF_8),
                    new PrintStream(err, true, UTF_8),
                    Map.of("WEIR_URL", weir.url()));
            exit = CompletableFuture.supplyAsync(
                    () -> Main.run(terminal, words.toArray(String[]::new)), task -> new Thread(task).start());
        }

        void awaitOutput(String text) {
            await().atMost(TestWeir.PATIENCE).until(() -> out.toString(UTF_8).contains(text));
        }

        int exitCode() throws Exception {
            return exit.get(TestWeir.PATIENCE.toSeconds(), SECONDS);
        }
    }
}
