package weir.deploy.tests.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import weir.connectors.runtime.log.TopicRecord;
import weir.deploy.tests.testing.MadeUpJobs;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;

/**
 * Opens what earlier versions left: a data directory with calls in its spool, and an export. Each directory under
 * {@code formats} is one version's. With WEIR_RECORD=NAME this test first records the present version's under that name.
 */
class StoredFormatsIT {
    private static final Path FIXTURES =
            Checkout.path("deploy/tests/src/test/resources/weir/deploy/tests").resolve("formats");
    private static final int FINISHED = 5;
    private static final long SPOOLED = 7;

    static List<Path> versions() throws IOException {
        String name = System.getenv("WEIR_RECORD");
        if (name != null && name.matches("\\d+\\.\\d+.*")) {
            record(Files.createDirectories(FIXTURES.resolve(name)));
        }
        try (Stream<Path> versions = Files.list(FIXTURES)) {
            return versions.sorted().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("versions")
    void dataDirectorySpoolAndExportStillOpen(Path version) throws IOException {
        try (TestWeir weir = create()) {
            try (FileSystem zip = FileSystems.newFileSystem(version.resolve("data-dir.zip"))) {
                copy(zip.getPath("/"), weir.dataDir());
            }
            weir.start();
            // Job 1's start, heard again, would make it run again if the ledger could not read its stored history.
            weir.log()
                    .append(weir.read(weir.topics().events()).stream()
                            .map(TopicRecord::value)
                            .filter(event -> event.getJobId() == 1)
                            .findFirst()
                            .orElseThrow())
                    .join();

            await().atMost(TestWeir.PATIENCE)
                    .untilAsserted(() -> assertThat(weir.cli(
                                            "jobs",
                                            "-j",
                                            "" + SPOOLED,
                                            "-E",
                                            "2100-01-01",
                                            "-Xn",
                                            "-P",
                                            "-o",
                                            "jobname")
                                    .stdout())
                            .isEqualTo("spooled\n"));
            assertThat(weir.service().ledger().awaitFolded(TestWeir.PATIENCE)).isTrue();
            assertThat(jobs(weir)).isEqualTo(Files.readString(version.resolve("jobs.psv")));
            assertThat(weir.read(weir.topics().deliveries())).hasSize(1);
            assertThat(weir.cli("rejected").ok()).isEmpty();

            try (TestWeir empty =
                    create().brokerOf(weir).set("kafka.topic-prefix", "empty.").start()) {
                assertThat(empty.cli("ingest", version.resolve("export.avro").toString())
                                .ok())
                        .contains("1 receipt");
                assertThat(jobs(empty)).isEqualTo(Files.readString(version.resolve("jobs.psv")));
            }
        }
    }

    private static TestWeir create() {
        // Nothing in a fixture may expire, however old it grows.
        return TestWeir.create()
                .set("retention", "36500d")
                .set("kafka.partitions", 1)
                .set("stats.window", "100ms")
                .set("mail.from", "slurm@example.org")
                .env("TZ", "UTC");
    }

    private static String jobs(TestWeir weir) {
        return weir.cli(
                        "jobs",
                        "-j",
                        "1,2,3,4,5",
                        "-E",
                        "2100-01-01",
                        "-P",
                        "-o",
                        "jobid,user,account,state,submit,start,end,totalcpu,maxrss")
                .ok();
    }

    private static void record(Path version) throws IOException {
        var jobs = new MadeUpJobs();
        try (TestWeir weir = create().start()) {
            LongStream.rangeClosed(1, FINISHED)
                    .forEach(id -> List.of(jobs.started(id), jobs.ended(id), jobs.summary(id))
                            .forEach(weir.log()::append));
            weir.log()
                    .append(weir.topics().mailRequests(), "lab/1", jobs.mail(1))
                    .join();
            await().atMost(TestWeir.PATIENCE)
                    .until(() -> weir.read(weir.topics().deliveries()).size() == 1
                            && jobs(weir).contains(FINISHED + ".batch"));
            Files.writeString(version.resolve("jobs.psv"), jobs(weir));
            weir.cli("export", version.resolve("export.avro").toString()).ok();
            weir.stop();

            Shell.run(
                            Map.of(
                                    "WEIR_SPOOL",
                                    weir.spoolDir().toString(),
                                    "SLURM_SCRIPT_CONTEXT",
                                    "epilog_slurmctld",
                                    "SLURM_CLUSTER_NAME",
                                    "lab",
                                    "SLURM_JOB_ID",
                                    "" + SPOOLED,
                                    "SLURM_JOB_NAME",
                                    "spooled"),
                            List.of(Checkout.path("deploy/hooks/weir-hook").toString()))
                    .checked();
            Files.deleteIfExists(version.resolve("data-dir.zip"));
            try (FileSystem zip = FileSystems.newFileSystem(version.resolve("data-dir.zip"), Map.of("create", true))) {
                copy(weir.dataDir(), zip.getPath("/"));
            }
        }
    }

    /** Leaves out the secrets, which a start makes again, and RocksDB's own logs, which describe the host. */
    private static void copy(Path from, Path to) throws IOException {
        try (Stream<Path> files = Files.walk(from)) {
            for (Path file : files.toList()) {
                String name = from.relativize(file).toString();
                if (Files.isDirectory(file)) {
                    Files.createDirectories(to.resolve(name));
                } else if (!name.matches("admin\\.token|kafka\\.secret|lock|mail/.*|.*/LOG(\\.old.*)?|.*\\.so")) {
                    Files.copy(file, to.resolve(name));
                }
            }
        }
    }
}
