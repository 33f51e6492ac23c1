package weir.deploy.server.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.util.Map;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.command.Terminal;
import weir.deploy.server.Main;

class DemoIT {
    @Test
    void showsTheJobsAMailAndWhatWasSaved() {
        var out = new ByteArrayOutputStream();
        var stream = new PrintStream(out, true, UTF_8);

        int exit = Main.run(new Terminal(InputStream.nullInputStream(), stream, stream, Map.of()), "demo");

        assertThat(out.toString(UTF_8))
                .containsPattern("7 +again +alice +REQUEUED")
                .contains("To: alice@example.org")
                .containsPattern("makes 63. Lookups saved: [1-9]")
                .containsPattern("flood: \\d+ of 160 messages were redundant");
        assertThat(exit).isZero();
    }
}
