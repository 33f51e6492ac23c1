package weir.deploy.server.service;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.streams.views.index.SampleRuns.completed;
import static weir.streams.views.index.SampleRuns.task;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.io.Closer;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import weir.deploy.tests.testing.RawClient;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Run;

/**
 * {@code weir run} as the launcher starts it, so running out of heap would end it. Callers are anonymous, which is the
 * default and the hardest case, since none can be told from another. The property weir.tasks sets the size of the array.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class OverloadIT {
    private static final int TASKS = Integer.getInteger("weir.tasks", 10_000);
    private static final long T = Instant.now().getEpochSecond() - 7200;
    private static final long ARRAY = 1_000_000;
    private static final int STALLED_READERS = 500;
    private static final int CLIENTS_OF_EACH_KIND = 6;
    private static final String ROWS = "JobID|User|State|Submit|Start|End|AllocTRES\n";

    private static TestWeir broker;
    private static TestWeir weir;

    private final Closer closer = Closer.create();

    @BeforeAll
    static void start() {
        broker = TestWeir.create()
                .roles(ServiceRole.AGENT)
                .set("kafka.partitions", 1)
                .start();
        for (int task = 0; task < TASKS; task++) {
            Run run = task(completed(ARRAY + task, T, T + 60), ARRAY, task)
                    .setImported(true)
                    .setComplete(true)
                    .build();
            broker.log().append(broker.topics().jobs(), run.getRunKey(), run);
        }
        broker.log().flush();
        weir = TestWeir.create().brokerOf(broker).asShipped().startProcess();
        ingest(new ByteArrayInputStream((ROWS + row(7)).getBytes(UTF_8))).ok();
    }

    @AfterAll
    static void stop() {
        weir.close();
        broker.close();
    }

    @AfterEach
    void endTheLoad() throws IOException {
        closer.close();
    }

    @Test
    @Order(1)
    void whatWouldNotFitTheHeapIsRefusedWithItsLimit() throws IOException {
        var hosts = weir.cli("jobs", "-a", "-N", "n".repeat(2500) + "[1-499999]");
        assertThat(hosts.exitCode()).isEqualTo(2);
        assertThat(hosts.stderr()).contains("limit of 255 characters").hasSizeLessThan(300);
        assertThat(weir.cli("jobs", "-j", "7_4000000,".repeat(4000)).stderr()).contains("limit of 32 MiB");
        assertThat(weir.cli("jobs", "-o", "ALL,".repeat(10_000)).stderr()).contains("limit of 256");
        assertThat(weir.get("/jobs?q=" + "a+".repeat(20_000)).body()).contains("limit of 500");

        // More than the heap, unpacked.
        var packed = new ByteArrayOutputStream();
        packed.write(gzip("JobID|State|JobName\n"));
        byte[] line = gzip("2|FAILED|" + "x".repeat(4_000_000) + "\n");
        for (int lines = 0; lines < 270; lines++) {
            packed.write(line);
        }
        packed.write(gzip("9|FAILED|small\n"));
        var loaded = ingest(new ByteArrayInputStream(packed.toByteArray()));
        assertThat(loaded.exitCode()).isEqualTo(1);
        assertThat(loaded.stdout()).contains("loaded 1 run", "270 problems");
        assertOthersAreServed();
    }

    @Test
    @Order(2)
    void stalledReaders() throws IOException {
        stallReaders();
        assertOthersAreServed();
        assertThat(weir.cli("jobs", "-nXPj", "" + ARRAY).ok().lines()).hasSize(TASKS);
    }

    @Test
    @Order(3)
    void floodOfTheLargestRequests() {
        // The body is read and parsed, and holds no schema.
        largestRequests()
                .forEach((kind, request) ->
                        assertThat(ask(request)).as(kind).isEqualTo(kind.equals("body") ? 422 : 200));
        flood();
    }

    @Test
    @Order(4)
    void kafkaOutage() {
        broker.stop();

        var usage = weir.cli("usage", "--csv");
        assertThat(usage.ok()).contains("ada,1,");
        assertThat(usage.stderr()).contains("what Weir had before the outage");
        assertThat(weir.cli("rejected").ok()).contains("line 2");
        for (String command :
                List.of("why 7", "replay --dry-run", "mail retry", "export -", "ingest -", "backfill --since today")) {
            var refused = weir.cli(command.split(" "));
            assertThat(refused.exitCode()).as(command).isEqualTo(1);
            assertThat(refused.stderr()).as(command).contains("needs Kafka");
        }
        assertOthersAreServed();
    }

    @Test
    @Order(5)
    void allTogether() throws IOException {
        broker.stop();
        stallReaders();
        for (int abandoned = 0; abandoned < 150; abandoned++) {
            try (var client = new RawClient(weir.url())) {
                client.send(RawClient.get(abandoned % 2 == 0 ? "/api/v1/why/7" : "/api/v1/usage"));
            }
        }
        flood();
        closer.close();

        broker.start();
        await().atMost(TestWeir.PATIENCE).until(() -> weir.cli("why", "7").exitCode() == 0);
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(weir.cli("usage").stderr()).isEmpty());
    }

    @Test
    @Order(6)
    void aLoadThatTheServicesDeathCutsShortSaysSo() throws IOException {
        var rest = new PipedOutputStream();
        var file = new PipedInputStream(rest);
        var load = CompletableFuture.supplyAsync(() -> ingest(file), work -> new Thread(work).start());
        // Far more than the pipe holds, so the upload has begun when this returns.
        rest.write((ROWS + row(8).repeat(100)).getBytes(UTF_8));
        weir.kill();
        rest.close();

        assertThat(load.join().exitCode()).isEqualTo(1);
        assertThat(load.join().stderr())
                .contains("the load is partial", "Repeat the command")
                .doesNotContain("weir run");
    }

    private static void assertOthersAreServed() {
        assertThat(weir.get("/health/live").status()).isEqualTo(200);
        assertThat(weir.get("/metrics").body()).contains("jvm_memory_max_bytes{area=\"heap\"} 1.073741824E9");
        assertThat(weir.cli("status").stdout()).startsWith("Weir ");
        assertThat(weir.cli("jobs", "-nXP", "-j", "7", "-o", "JobID,State").ok())
                .isEqualTo("7|COMPLETED\n");
        assertThat(weir.process().isAlive()).isTrue();
        assertThat(weir.output()).doesNotContain("OutOfMemory", "Javalin", "Routes: ", "ErrorHandler");
    }

    private void stallReaders() throws IOException {
        var readers = new ArrayList<RawClient>();
        for (int reader = 0; reader < STALLED_READERS; reader++) {
            var client = new RawClient(weir.url());
            closer.register(client::close);
            readers.add(client.send(RawClient.get("/api/v1/jobs?start=now-1day")));
        }
        for (RawClient reader : readers) {
            assertThat(reader.status()).isEqualTo(200);
        }
    }

    /** Checks on the others for as long as it takes until each kind has been answered or turned away several times. */
    private void flood() {
        var answered = ConcurrentHashMultiset.<String>create();
        Set<String> unexpected = ConcurrentHashMap.newKeySet();
        var clients = Executors.newCachedThreadPool();
        closer.register(clients::shutdownNow);
        Map<String, String> requests = largestRequests();
        requests.forEach((kind, request) -> {
            for (int client = 0; client < CLIENTS_OF_EACH_KIND; client++) {
                clients.execute(() -> {
                    while (!clients.isShutdown()) {
                        int status = ask(request);
                        // Or the quickest kinds would leave the service no processor on a small machine.
                        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(100));
                        answered.add(kind);
                        if (!Set.of(200, 422, 503, 0).contains(status)) {
                            unexpected.add(kind + " " + status);
                        }
                    }
                });
            }
        });
        await().atMost(TestWeir.PATIENCE).pollInSameThread().until(() -> {
            boolean enough = requests.keySet().stream().allMatch(kind -> answered.count(kind) >= CLIENTS_OF_EACH_KIND);
            assertOthersAreServed();
            assertThat(unexpected).isEmpty();
            return enough;
        });
    }

    /** Reads a megabyte at most, and leaves. */
    private static int ask(String request) {
        try (var client = new RawClient(weir.url()).send(request)) {
            int status = client.status();
            client.read(1 << 20);
            return status;
        } catch (IOException closedAtALimit) {
            return 0;
        }
    }

    private static Map<String, String> largestRequests() {
        String ids = LongStream.range(ARRAY + 1, ARRAY + 7800)
                .mapToObj(Long::toString)
                .collect(joining(","));
        String users = IntStream.range(0, 5000).mapToObj(user -> "user" + user).collect(joining(","));
        String sets =
                IntStream.rangeClosed(1, 60).mapToObj(id -> id + "_4000000").collect(joining(","));
        String schema = "{\"schema\":[" + "{},".repeat(349_000) + "{}]}";
        return Map.of(
                "hosts", RawClient.get("/api/v1/jobs?start=now-1day&nodes=" + "n".repeat(26) + "%5B1-499999%5D"),
                "ids", RawClient.get("/api/v1/jobs?jobs=" + ids),
                "users", RawClient.get("/api/v1/jobs?start=now-1day&users=" + users),
                "task sets", RawClient.get("/api/v1/jobs?jobs=" + sets),
                "columns",
                        RawClient.get("/api/v1/jobs?start=now-1day&format=text&columns=" + "JobID%259999,".repeat(256)),
                "report", RawClient.get("/api/v1/reports/" + ARRAY),
                "wait", RawClient.get("/api/v1/wait?timeout=1s&jobs=" + ARRAY + "," + sets),
                "headers",
                        "GET /api/v1/columns HTTP/1.1\r\nHost: weir\r\nConnection: close\r\n" + "a:b\r\n".repeat(12_000)
                                + "\r\n",
                "body",
                        "POST /subjects/weir.jobs-value HTTP/1.1\r\nHost: weir\r\nConnection: close\r\nContent-Length: "
                                + schema.length() + "\r\n\r\n" + schema);
    }

    private static TestWeir.Result ingest(InputStream file) {
        return weir.cli(Map.of(), file, "ingest", "--cluster", "lab", "-");
    }

    private static String row(int id) {
        return id + "|ada|COMPLETED|" + T + "|" + T + "|" + (T + 60) + "|cpu=1\n";
    }

    private static byte[] gzip(String text) throws IOException {
        var packed = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(packed)) {
            out.write(text.getBytes(UTF_8));
        }
        return packed.toByteArray();
    }
}
