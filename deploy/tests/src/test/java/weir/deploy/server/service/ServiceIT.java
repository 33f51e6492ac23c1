package weir.deploy.server.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.TopicRecord;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.Topic;
import weir.schemas.avro.Lookup;

/** The bare service with its real embedded broker. */
class ServiceIT {
    private static TestWeir weir;

    @BeforeAll
    static void start() {
        weir = TestWeir.create().roles(ServiceRole.AGENT).start();
    }

    @AfterAll
    static void stop() {
        weir.close();
    }

    @Test
    void misspeltDryRunStartsNoReplay() {
        var answer = weir.adminPost("/api/v1/replay?dryrun=true", new byte[0]);

        assertThat(answer.status()).isEqualTo(400);
        assertThat(answer.body()).contains("did you mean dry_run?");
    }

    @Test
    void adminRoutesDemandTheTokenInThePrivateFile() throws IOException {
        assertThat(weir.post("/api/v1/replay?dry_run=true", new byte[1]).status())
                .isEqualTo(401);
        assertThat(weir.post("/api/v1/replay?dry_run=true", new byte[1], "Authorization", "Bearer guess")
                        .status())
                .isEqualTo(401);
        assertThat(weir.adminPost("/api/v1/replay?dry_run=true", new byte[1]).status())
                .isEqualTo(200);
        assertThat(Files.getPosixFilePermissions(weir.dataDir().resolve("admin.token")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }

    @Test
    void secondServiceOnTheSameDirectoryIsRefused() {
        assertThatThrownBy(() -> Service.start(weir.config(), Clock.systemUTC()))
                .hasMessageContaining("another Weir")
                .hasMessageContaining(weir.dataDir().toString());
        assertThat(weir.isReady()).isTrue();
    }

    @Test
    void takenPortsAreNamedWithTheirKeys() {
        try (TestWeir second = TestWeir.create()
                .roles(ServiceRole.AGENT)
                .set("http.listen", weir.url().substring("http://".length()))) {
            assertThatThrownBy(second::start).hasMessageContainingAll("already in use", "http.listen");
            second.set("http.listen", "127.0.0.1:0")
                    .set("kafka.embedded.port", weir.config().kafka().embeddedPort());
            assertThatThrownBy(second::start).hasMessageContainingAll("already in use", "kafka.embedded.port");
        }
    }

    @Test
    void whatAWorkerDidNotCommitComesAgainAfterARestart() {
        Topic<Lookup> topic = weir.topics().accountingRequests();
        for (long id = 1; id <= 3; id++) {
            weir.log()
                    .append(topic, "lab/" + id, new Lookup("lab", id, false, 0L))
                    .join();
        }
        try (GroupConsumer<Lookup> consumer = weir.log().join(topic, "test")) {
            consumer.done(take(consumer, 3).get(0).position());
            consumer.commit();
        }

        weir.stop();
        weir.start();

        try (GroupConsumer<Lookup> consumer = weir.log().join(topic, "test")) {
            assertThat(take(consumer, 2)).extracting(TopicRecord::key).containsExactly("lab/2", "lab/3");
        }
    }

    private static <V> List<TopicRecord<V>> take(GroupConsumer<V> consumer, int count) {
        var entries = new ArrayList<TopicRecord<V>>();
        await().atMost(TestWeir.PATIENCE).pollInSameThread().until(() -> {
            entries.addAll(consumer.poll(count - entries.size(), Duration.ofMillis(200)));
            return entries.size() == count;
        });
        return entries;
    }
}
