package weir.deploy.tests.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.deploy.tests.testing.FreePorts;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;
import weir.deploy.tests.testing.Tethered;
import weir.schemas.testing.Checkout;

/** The real launcher on a hardened host, and the relay's unit. */
class HostsIT {
    @TempDir
    Path dir;

    @Test
    void serviceStartsWithANoexecTmpAndWarnsThatItsSandboxDefeatsSendmail() throws IOException {
        Path tmp = Files.createDirectory(dir.resolve("tmp"));
        Path log = dir.resolve("log");
        int port = FreePorts.run(3);
        String start = """
                mount -t tmpfs -o noexec none "$1"
                export WEIR_CLASSPATH="$2" WEIR_JAVA_OPTS="-XX:TieredStopAtLevel=1 -Djava.io.tmpdir=$1"
                shift 2
                exec setpriv --no-new-privs "$@"
                """;
        Process service = Tethered.start(
                log,
                List.of(
                        "unshare",
                        "--mount",
                        "sh",
                        "-ec",
                        start,
                        "sh",
                        tmp.toString(),
                        System.getProperty("java.class.path"),
                        Checkout.path("deploy/bin/weir").toString(),
                        "run",
                        "--data-dir=" + dir.resolve("data"),
                        "--set=kafka.embedded.port=" + port,
                        "--set=http.listen=127.0.0.1:" + (port + 2),
                        "--set=kafka.partitions=1",
                        "--set=accounting.source=none",
                        "--set=scheduler.source=none",
                        "--set=mail.sendmail=/bin/true"));
        try {
            await().atMost(TestWeir.PATIENCE)
                    .until(() -> !service.isAlive() || Files.readString(log).contains("is ready at"));
            assertThat(Files.readString(log))
                    .contains("is ready at", "NoNewPrivileges", "Set mail.smtp.host to localhost")
                    .doesNotContain("UnsatisfiedLinkError");
            assertThat(dir.resolve("data")).isDirectoryNotContaining("glob:**/weir-native*");
        } finally {
            service.destroyForcibly().onExit().join();
        }
    }

    @Test
    void relaysUnitHasStartedOnlyOnceItListens() throws IOException {
        int port = FreePorts.one();
        Process relay = startRelay(port);
        try {
            assertThat(awaitStart(relay)).isZero();
            assertThatNoException().isThrownBy(() -> new Socket(InetAddress.getLoopbackAddress(), port).close());
        } finally {
            relay.destroyForcibly().onExit().join();
        }
    }

    @Test
    void relaysUnitFailsToStartIfItCannotListen() throws IOException {
        try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            assertThat(awaitStart(startRelay(taken.getLocalPort()))).isOne();
        }
    }

    private Process startRelay(int port) throws IOException {
        String command = unitLine("ExecStart").replace("/usr/bin/weir", "\"$0\"");
        return Tethered.start(
                dir.resolve("log"),
                List.of(
                        "env",
                        "WEIR_CLASSPATH=" + System.getProperty("java.class.path"),
                        "LISTEN=127.0.0.1:" + port,
                        "UPSTREAM=127.0.0.1:" + FreePorts.one(),
                        "SPOOL=" + dir.resolve("spool"),
                        "sh",
                        "-c",
                        "exec " + command,
                        Checkout.path("deploy/bin/weir").toString()));
    }

    private int awaitStart(Process relay) throws IOException {
        String line = unitLine("ExecStartPost");
        assertThat(line)
                .as("the wait runs as root, because it can begin while systemd's child is still root")
                .startsWith("+");
        return Shell.run(Map.of("MAINPID", Long.toString(relay.pid())), List.of("sh", "-c", line.substring(1)))
                .exitCode();
    }

    private String unitLine(String key) throws IOException {
        return Files.readAllLines(Checkout.path("deploy/systemd/weir-relay.service")).stream()
                .filter(line -> line.startsWith(key + "="))
                .findFirst()
                .orElseThrow()
                .substring(key.length() + 1)
                .replace("/run/weir-relay", dir.toString());
    }
}
