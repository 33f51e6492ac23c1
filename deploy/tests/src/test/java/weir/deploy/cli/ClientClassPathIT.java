package weir.deploy.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;

/** Runs the built jars through the launcher, which gives each main only its own module's libraries. */
class ClientClassPathIT {
    private static final String LAUNCHER = Checkout.path("deploy/bin/weir").toString();

    @TempDir
    Path dir;

    @Test
    void everyClientCommandWorksWithoutAKafkaJar() throws IOException {
        Path jobs = Files.writeString(dir.resolve("jobs.psv"), """
                JobID|Cluster|User|JobName|State|Submit|Start|End|NCPUS|ExitCode
                1|lab|alice|fold|COMPLETED|%1$s|%1$s|%2$s|2|0:0
                """.formatted(
                        Instant.now().getEpochSecond() - 90, Instant.now().getEpochSecond() - 30));
        try (TestWeir weir = TestWeir.create().start()) {
            Map<String, String> environment = Map.of(
                    "WEIR_URL",
                    weir.url(),
                    "WEIR_TOKEN_FILE",
                    weir.dataDir().resolve("admin.token").toString());
            for (String line : List.of(
                    "ingest " + jobs,
                    "jobs -j 1",
                    "report 1",
                    "queue",
                    "advise",
                    "waits",
                    "usage",
                    "efficiency",
                    "wait 1",
                    "why 1",
                    "status",
                    "export " + dir.resolve("export"),
                    "rejected",
                    "mail preview 1",
                    "replay")) {
                Shell.Result result = weir(environment, line);
                assertThat(result.exitCode()).as(line + ": " + result.err()).isZero();
                assertThat(result.err()).as(line).doesNotContain("Exception", "Error", "SLF4J");
            }
            assertThat(weir(environment, "backfill --since now-1hour").err()).contains("no accounting source");
            assertThat(weir(environment, "stats compare").err()).contains("prometheus.url");
            assertThat(weir(environment, "jobs --jsno").err()).contains("--json");
        }
        assertThat(Files.readString(Checkout.path("deploy/target/lib/weir-cli.classpath")))
                .contains("picocli")
                .doesNotContain("kafka", "jetty", "rocksdb");
    }

    private static Shell.Result weir(Map<String, String> environment, String line) {
        return Shell.run(environment, List.of((LAUNCHER + "\n" + line.replace(' ', '\n')).split("\n")));
    }
}
