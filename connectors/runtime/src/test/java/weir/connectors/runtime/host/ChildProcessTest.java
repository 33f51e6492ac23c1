package weir.connectors.runtime.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ChildProcessTest {
    private static final Duration PLENTY = Duration.ofMinutes(1);

    @Test
    void moreThanAPipeHoldsGoesInAndComesOut() throws Exception {
        byte[] input = "line\n".repeat(100_000).getBytes(UTF_8);
        try (var child = ChildProcess.start(new ProcessBuilder("cat"), input)) {
            child.awaitSuccess(PLENTY);
            assertThat(child.stdout().readAllBytes()).isEqualTo(input);
        }
    }

    @Test
    void complaintOnStandardOutputIsQuotedWithoutItsControlCharacters() throws Exception {
        try (var child = shell("printf '\\n Nothing\\033 modified\\nmore'; exit 3")) {
            assertThatIOException()
                    .isThrownBy(() -> child.awaitSuccess(PLENTY))
                    .withMessage("sh ended with status 3: Nothing? modified");
        }
    }

    @Test
    void programThatHangsIsGoneOnceClosed() throws Exception {
        var child = ChildProcess.start(new ProcessBuilder("sleep", "600"));
        assertThatIOException()
                .isThrownBy(() -> child.await(Duration.ofMillis(10)))
                .withMessage("sleep gave no answer within 0.01 s");

        child.close();

        assertThat(child.await(Duration.ZERO)).isEqualTo(128 + 9);
    }

    @Test
    void interruptCanWaitItsTurn() throws Exception {
        try (var child = shell("sleep 0.05; echo done")) {
            Thread.currentThread().interrupt();
            assertThat(child.awaitUninterruptibly(PLENTY)).isZero();
            assertThat(child.output()).isEqualTo("done");
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }
    }

    private static ChildProcess shell(String script) throws IOException {
        return ChildProcess.start(new ProcessBuilder("/bin/sh", "-c", script));
    }
}
