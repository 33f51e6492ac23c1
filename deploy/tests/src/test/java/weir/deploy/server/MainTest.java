package weir.deploy.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.command.Subcommand;
import weir.deploy.tests.testing.TestWeir;

class MainTest {
    @TempDir
    Path dir;

    private final TestWeir weir = TestWeir.create();

    @AfterEach
    void removeDirectory() {
        weir.close();
    }

    static List<Subcommand> commands() {
        return Main.COMMANDS;
    }

    @ParameterizedTest
    @MethodSource("commands")
    void everyCommandHasHelp(Subcommand command) {
        assertThat(weir.cli(command.word(), "--help").ok()).startsWith("Usage: weir " + command.word());
    }

    @Test
    void wrongUsageExitsTwoWithASuggestion() {
        assertThat(weir.cli("doctr"))
                .isEqualTo(new TestWeir.Result(2, "", "weir: unknown command \"doctr\"; did you mean doctor?\n"));
        assertThat(weir.cli("staus").stderr()).contains("did you mean status?");
        assertThat(weir.cli("jobs", "7").stderr()).contains("name jobs with -j");
        assertThat(weir.cli("why", "").stderr()).contains("is not a job id");
        assertThat(weir.cli("report", "7;lab", "-M", "other").exitCode()).isEqualTo(2);
        assertThat(weir.cli("status", "--jsno").exitCode()).isEqualTo(2);
        assertThat(weir.cli("status", "--url", "ftp://127.0.0.1").exitCode()).isEqualTo(2);
        assertThat(weir.cli("run", "--set", "stats.windw=5s"))
                .isEqualTo(new TestWeir.Result(2, "", "weir: stats.windw: unknown key; did you mean stats.window?\n"));
        assertThat(weir.cli("run", "--roles", "agent,apl").stderr())
                .contains("\"apl\" is not one of agent, processor, workers, api");
    }

    @Test
    void absentServiceIsNamedWithWhatToDo() {
        TestWeir.Result result = weir.cli("jobs");

        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.stderr()).hasLineCount(1).contains("no Weir answers at " + weir.url(), "weir run");
    }

    @Test
    void commandForAdministratorsSaysWhoMayRunIt() {
        assertThat(weir.cli("replay", "--token-file", dir.resolve("absent").toString())
                        .stderr())
                .contains("cannot read the admin token", "run it as root");
    }

    @Test
    void listeningBeyondLoopbackNeedsTlsOrAWaiverAndMakesJobsPrivate() {
        assertThatThrownBy(() -> weir.set("http.listen", "0.0.0.0:8750").config())
                .hasMessageContaining("needs TLS");
        assertThat(weir.set("http.allow-plaintext", true).config().http().privateJobs())
                .isTrue();
        assertThatThrownBy(() -> weir.set("access.anonymous", true).config())
                .hasMessageContaining("access.private-jobs=false");
    }

    @Test
    void fullDiskStopsTheStartBeforeAnythingIsWritten() {
        assertThatThrownBy(weir.set("disk.reserve", "100000TiB")::start)
                .isInstanceOf(Failure.class)
                .hasMessageContaining("is full");
        assertThat(weir.dataDir()).isEmptyDirectory();
    }

    @Test
    void doctorSaysHowToMendEachFault() throws IOException {
        try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            TestWeir.Result result = weir.cli(
                    "doctor",
                    "--data-dir",
                    dir.toString(),
                    "--set",
                    "roles=api",
                    "--set",
                    "disk.reserve=100000TiB",
                    "--set",
                    "accounting.source=none",
                    "--set",
                    "scheduler.source=none",
                    "--set",
                    "http.listen=127.0.0.1:" + taken.getLocalPort(),
                    "--set",
                    "kafka.embedded.port=" + taken.getLocalPort());

            assertThat(result.exitCode()).isEqualTo(1);
            assertThat(result.stdout())
                    .containsPattern("FAULT +disk .*\n +to fix: Free some space")
                    .doesNotContainPattern("to fix: [a-z]")
                    .containsPattern("FAULT +service .*\n +to fix: .*http.listen")
                    .containsPattern("FAULT +kafka .*\n +to fix: .*kafka.embedded.port");
        }
    }
}
