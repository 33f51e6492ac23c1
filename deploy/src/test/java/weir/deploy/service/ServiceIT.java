package weir.deploy.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import weir.connectors.log.Entry;
import weir.connectors.log.Inbox;
import weir.deploy.config.Setting;
import weir.deploy.http.ApiException;
import weir.deploy.http.Http;
import weir.deploy.kafka.KafkaSettings;
import weir.deploy.testing.TestWeir;
import weir.schemas.Topic;
import weir.schemas.avro.Lookup;

/** The bare service with its real embedded broker. */
class ServiceIT {
    private static TestWeir weir;

    @BeforeAll
    static void start() {
        weir = TestWeir.create().only(new Routes()).start();
    }

    @AfterAll
    static void stop() {
        weir.close();
    }

    @Test
    void adminRoutesDemandTheTokenInThePrivateFile() throws IOException {
        assertThat(weir.post("/echo", new byte[1]).status()).isEqualTo(401);
        assertThat(weir.post("/echo", new byte[1], "Authorization", "Bearer guess")
                        .status())
                .isEqualTo(401);
        assertThat(weir.adminPost("/echo", new byte[3_000_000]).body()).isEqualTo("3000000");
        assertThat(Files.getPosixFilePermissions(weir.dataDir().resolve("admin.token")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }

    @Test
    void errorsAreJson() {
        assertThat(weir.get("/refuse").status()).isEqualTo(400);
        assertThat(weir.get("/refuse").json().path("error").asText()).isEqualTo("no such state: RUNING");
        assertThat(weir.get("/nowhere").status()).isEqualTo(404);
        assertThat(weir.get("/nowhere").json().path("error").asText()).contains("/nowhere");
    }

    @Test
    void answerThatFailsHalfWayIsNotPassedOffAsWhole() {
        assertThatThrownBy(() -> weir.get("/half")).isInstanceOf(UncheckedIOException.class);
    }

    @Test
    void handlerMayAnswerLater() {
        assertThat(weir.get("/later").body()).isEqualTo("déjà");
    }

    @Test
    void secondServiceOnTheSameDirectoryIsRefused() {
        assertThatThrownBy(() -> Service.start(weir.config(), Clock.systemUTC(), List.of()))
                .hasMessageContaining("another Weir")
                .hasMessageContaining(weir.dataDir().toString());
        assertThat(weir.isReady()).isTrue();
    }

    @Test
    void takenPortsAreNamedWithTheirKeys() {
        try (TestWeir second =
                TestWeir.create().only().set("http.listen", weir.url().substring("http://".length()))) {
            assertThatThrownBy(second::start).hasMessageContainingAll("already in use", "http.listen");
            second.set("http.listen", "127.0.0.1:0")
                    .set("kafka.embedded.port", weir.config().get(KafkaSettings.EMBEDDED_PORT));
            assertThatThrownBy(second::start).hasMessageContainingAll("already in use", "kafka.embedded.port");
        }
    }

    @Test
    void failedWorkerIsStartedAgain() {
        var attempts = new AtomicInteger();
        weir.service().worker("flaky", () -> {
            if (attempts.incrementAndGet() == 1) {
                throw new IOException("the server hung up");
            }
        });

        await().atMost(TestWeir.PATIENCE).until(() -> attempts.get() == 2);
        assertThat(weir.service().workerFailures()).containsEntry("flaky", "1 so far, last: the server hung up");
    }

    @Test
    void whatAWorkerDidNotCommitComesAgainAfterARestart() {
        Topic<Lookup> topic = weir.topics().accountingRequests();
        for (long id = 1; id <= 3; id++) {
            weir.log()
                    .append(topic, "lab/" + id, new Lookup("lab", id, false, 0L))
                    .join();
        }
        try (Inbox<Lookup> inbox = weir.log().inbox(topic, "test")) {
            inbox.commit(take(inbox, 3).get(0));
        }

        weir.stop();
        weir.start();

        try (Inbox<Lookup> inbox = weir.log().inbox(topic, "test")) {
            assertThat(take(inbox, 2)).extracting(Entry::key).containsExactly("lab/2", "lab/3");
        }
    }

    private static <V> List<Entry<V>> take(Inbox<V> inbox, int count) {
        var entries = new ArrayList<Entry<V>>();
        await().atMost(TestWeir.PATIENCE).pollInSameThread().until(() -> {
            entries.addAll(inbox.poll(count - entries.size(), Duration.ofMillis(200)));
            return entries.size() == count;
        });
        return entries;
    }

    private static final class Routes implements Feature {
        @Override
        public List<Setting<?>> settings() {
            return List.of();
        }

        @Override
        public void start(Service service) {
            Http http = service.http();
            http.adminPost(
                    "/echo",
                    request -> request.result("" + request.bodyInputStream().readAllBytes().length));
            http.get("/refuse", request -> {
                throw ApiException.badRequest("no such state: RUNING");
            });
            http.get("/half", request -> {
                request.outputStream().write(new byte[200_000]);
                throw ApiException.unavailable("the index closed");
            });
            http.get(
                    "/later",
                    request -> request.future(() -> CompletableFuture.runAsync(() -> request.result("déjà"))));
        }
    }
}
