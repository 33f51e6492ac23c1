package weir.connectors.relay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.connectors.relay.dbd.Frames;
import weir.connectors.relay.dbd.MessageType;
import weir.connectors.runtime.command.Terminal;
import weir.deploy.server.Main;
import weir.deploy.tests.testing.FreePorts;

class RelayCommandTest {
    @TempDir
    private Path dir;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            6819            | 127.0.0.1:6820 | --listen "6819" is not an address; write it as 127.0.0.1:6819
            127.0.0.1:6819  | dbd:70000      | --upstream "dbd:70000" is not an address
            127.0.0.1:6819  | 127.0.0.1:6819 | is the relay itself
            0.0.0.0:6819    | 127.0.0.1:6819 | is the relay itself
            """)
    void aWrongAddressIsNamed(String listen, String upstream, String complaint) {
        var err = new ByteArrayOutputStream();
        var printed = new PrintStream(err, true, UTF_8);

        int exit = Main.run(
                new Terminal(InputStream.nullInputStream(), printed, printed, Map.of()),
                "relay",
                "--listen",
                listen,
                "--upstream",
                upstream,
                "--spool",
                dir.toString());

        assertThat(exit).isEqualTo(2);
        assertThat(err.toString(UTF_8)).contains(complaint);
    }

    @Test
    void itStreamsAReplyLargerThanItsHeapAndLoadsNoneOfTheServicesLibraries() throws IOException {
        int port = FreePorts.one();
        Path loaded = dir.resolve("classes");
        Path spool = dir.resolve("spool");
        var wrapper = List.of("env", "WEIR_JAVA_OPTS=-Xlog:class+load:file=" + loaded);
        try (var slurmdbd = new AgreeableSlurmdbd();
                var relay = new RelayProcess(wrapper, port, slurmdbd.port(), spool);
                var client = End.connect(port)) {
            client.ask(Frames.recorded(MessageType.PERSIST_INIT));
            client.ask(Frames.blank(1486, 10));
            slurmdbd.answerSacctWith(200 << 20);
            client.send(AgreeableSlurmdbd.getJobs());
            client.in().skipNBytes(client.in().readInt());

            assertThat(client.ask(Frames.waiting(1, 20))).isEqualTo(Frames.idRc(1, 0));
            await().atMost(PATIENCE)
                    .until(() -> RelayReport.readAll(spool).stream()
                            .anyMatch(report -> report.count(RelayCounter.SPOOLED) == 2));
            assertThat(relay.stop()).isZero();
        }
        assertThat(Files.readAllLines(loaded))
                .anyMatch(line -> line.contains("weir.connectors.relay.dbd.Segment"))
                .noneMatch(line -> line.matches(".*\\] (org.apache|org.eclipse|io.javalin|ch.qos|com.fasterxml)\\..*"));
    }
}
