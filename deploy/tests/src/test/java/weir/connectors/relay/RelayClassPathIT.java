package weir.connectors.relay;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.relay.dbd.Frames;
import weir.connectors.relay.dbd.MessageType;
import weir.deploy.tests.testing.FreePorts;
import weir.schemas.testing.Checkout;

/** Runs the built jars through the launcher. */
class RelayClassPathIT {
    @TempDir
    Path dir;

    @Test
    void relayWorksWithoutStreamsTheBrokerOrTheHttpServer() throws IOException {
        int port = FreePorts.one();
        Path spool = dir.resolve("spool");
        try (var slurmdbd = new AgreeableSlurmdbd();
                var relay = new RelayProcess(List.of("env", "-u", "WEIR_CLASSPATH"), port, slurmdbd.port(), spool);
                var client = End.connect(port)) {
            client.ask(Frames.recorded(MessageType.PERSIST_INIT));

            assertThat(client.ask(Frames.waiting(1, 20))).isEqualTo(Frames.idRc(1, 0));
            assertThat(relay.stop()).isZero();
        }
        assertThat(Files.readString(Checkout.path("deploy/target/lib/weir-relay.classpath")))
                .contains("weir-runtime")
                .doesNotContain("kafka-streams", "kafka-server", "kafka_2", "rocksdb", "jetty", "javalin");
    }
}
