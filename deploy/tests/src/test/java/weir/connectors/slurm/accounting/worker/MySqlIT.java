package weir.connectors.slurm.accounting.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.prometheus.EndedRuns;
import weir.connectors.runtime.sql.Database;
import weir.connectors.runtime.status.Findings;
import weir.connectors.slurm.accounting.JobWithSteps;
import weir.connectors.slurm.accounting.SqlAccounting;
import weir.connectors.slurm.writeback.CommentPolicy;
import weir.connectors.slurm.writeback.Destination;
import weir.connectors.slurm.writeback.JobstatsTables;
import weir.connectors.slurm.writeback.SqlComments;
import weir.connectors.slurm.writeback.WriteBackOutcome;
import weir.deploy.server.service.Configuration;
import weir.deploy.tests.testing.FreePorts;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;
import weir.deploy.tests.testing.Tethered;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.Run;
import weir.schemas.stats.Summaries;
import weir.schemas.testing.Captures;

/** Accounting and write-back against a real MySQL, with its default login and the recorded tables of Slurm 22.05. */
@Tag("mysql")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MySqlIT {
    private static final Path PROGRAMS = Path.of(System.getenv()
            .getOrDefault("WEIR_TEST_MYSQL", System.getProperty("user.home") + "/.cache/weir/mysql/bin"));
    private static final int PORT = FreePorts.one();
    private static final String SERVER = "jdbc:mysql://127.0.0.1:" + PORT;

    private static final String ONLY_GAP = "cannot read lab_resv_table, so what they hold stays unknown";

    @TempDir
    static Path dir;

    private static Process server;

    @BeforeAll
    static void start() {
        var mysqld = List.of(
                PROGRAMS.resolve("mysqld").toString(),
                "--no-defaults",
                "--datadir=" + dir.resolve("db"),
                "--user=" + System.getProperty("user.name"),
                "--innodb-redo-log-capacity=16M",
                "--innodb-flush-log-at-trx-commit=0",
                "--innodb-doublewrite=off",
                "--performance-schema=off",
                "--skip-log-bin");
        Shell.run(
                        Map.of(),
                        Stream.concat(mysqld.stream(), Stream.of("--initialize-insecure"))
                                .toList())
                .checked();
        server = Tethered.start(
                dir.resolve("log"),
                Stream.concat(
                                mysqld.stream(),
                                Stream.of(
                                        "--socket=" + dir.resolve("socket"),
                                        "--bind-address=127.0.0.1",
                                        "--port=" + PORT,
                                        "--mysqlx=off"))
                        .toList());
        await().atMost(TestWeir.PATIENCE).until(() -> client("SELECT 1").exitCode() == 0);
        sql("""
        CREATE DATABASE slurm; CREATE DATABASE jobstats; CREATE USER weir IDENTIFIED BY 'pen-and-ink';
        GRANT SELECT ON slurm.* TO weir; GRANT ALL ON jobstats.* TO weir""");
        // slurmdbd too turns strict mode off for its tables, whose text columns have defaults.
        sql("USE slurm; SET sql_mode = '';"
                + Captures.text("slurm-22.05/db/schema.sql").replaceAll("(?m)^/\\*M!.*", ""));
        sql("USE slurm; SET sql_mode = '';"
                + Captures.text("slurm-22.05/db/data.sql").replaceAll("(?m)^/\\*M!.*", ""));
        sql("GRANT UPDATE (admin_comment) ON slurm.lab_job_table TO weir");
    }

    @AfterAll
    static void stop() {
        server.destroyForcibly().onExit().join();
    }

    @Test
    @Order(1)
    void loginWithoutTlsOrTheKeyNamesBothWaysEvenWhileItStillWorks() throws Exception {
        assertThat(examine(""))
                .singleElement()
                .satisfies(finding ->
                        assertThat(finding.detail()).contains("sslMode=verify-ca", "serverRsaPublicKeyFile"));

        assertThat(examine(overTls())).extracting(Findings.Finding::detail).containsExactly(ONLY_GAP);

        // That login has filled the server's cache.
        assertThat(examine(""))
                .extracting(Findings.Finding::detail)
                .contains("the login will fail after MySQL's next restart");
        sql("FLUSH PRIVILEGES");
        assertThat(examine("?serverRsaPublicKeyFile=" + dir.resolve("db/public_key.pem")))
                .extracting(Findings.Finding::detail)
                .containsExactly(ONLY_GAP);
    }

    @Test
    @Order(2)
    void lookupsThePollAndABackfillGiveWhatMariaDbGives() throws Exception {
        try (var mariadb = new RecordedDatabase(Files.createDirectory(dir.resolve("mariadb")))) {
            List<String> expected = everything((String) mariadb.settings().get("accounting.url"), null);

            assertThat(everything(SERVER + "/slurm" + overTls(), "pen-and-ink"))
                    .hasSizeGreaterThan(20)
                    .zipSatisfy(
                            expected, (row, twin) -> assertThat(row.split(", ")).containsOnly(twin.split(", ")));
        }
    }

    @Test
    @Order(3)
    void summariesReachTheCommentAndJobstatsTables() throws Exception {
        String[] row =
                sql("SELECT id_job, time_submit, time_start, time_end FROM slurm.lab_job_table WHERE state = 3 LIMIT 1")
                        .strip()
                        .split("\t");
        String summary =
                Summaries.pack("{'total_time':9,'gpus':1,'nodes':{'c1':{'cpus':4,'gpu_utilization':{'0':87.5}}}}");
        Run run = EndedRuns.of("lab", Long.parseLong(row[0]), Long.parseLong(row[2]), Long.parseLong(row[3]))
                .setSubmitTime(Long.parseLong(row[1]))
                .setStatsSummary(summary)
                .build();

        try (var comments = new SqlComments(
                        new Database(SERVER + "/slurm" + overTls(), "weir", "pen-and-ink"), new CommentPolicy(false));
                var tables =
                        new JobstatsTables(new Database(SERVER + "/jobstats" + overTls(), "weir", "pen-and-ink"))) {
            assertThat(comments.check()).containsExactly("lab");
            for (Destination destination : List.of(comments, tables, tables)) {
                assertThat(destination.store("lab", List.of(run)).values())
                        .extracting(WriteBackOutcome::kind)
                        .containsExactly(WriteBackOutcome.Kind.SENT);
            }
        }

        assertThat(sql("SELECT admin_comment FROM slurm.lab_job_table WHERE admin_comment LIKE 'JS1:H%' AND id_job = "
                        + row[0]))
                .isEqualTo(summary + "\n");
        assertThat(sql("SELECT gpu_utilization FROM jobstats.job_gpu_metrics")).isEqualTo("87.50\n");
    }

    private static List<String> everything(String url, String password) throws Exception {
        Clock later = Clock.fixed(Instant.parse("2030-01-01T00:00:00Z"), ZoneOffset.UTC);
        var rows = new ArrayList<JobWithSteps>();
        try (var source = new SqlAccounting(
                new SqlAccounting.Settings(url, "weir", password, TestWeir.PATIENCE, null),
                new HostOwners(later),
                later)) {
            source.history("lab", 0, Map.of(), rows::add);
            source.poll("lab", source.poll("lab", Map.of(), rows::add).mark(), rows::add);
            rows.addAll(source.lookUp(
                    "lab",
                    LongStream.rangeClosed(1, 50)
                            .mapToObj(id -> new Lookup("lab", id, true, 0L))
                            .toList()));
        }
        return rows.stream().map(job -> job.row().toString()).sorted().toList();
    }

    private static List<Findings.Finding> examine(String options) throws InterruptedException {
        var findings = new Findings();
        AccountingDoctor.examine(
                Configuration.read(
                                null,
                                List.of(
                                        "accounting.url=" + SERVER + "/slurm" + options,
                                        "accounting.user=weir",
                                        "accounting.password=pen-and-ink"))
                        .accounting(),
                findings);
        return findings.all();
    }

    private static String overTls() {
        return "?sslMode=verify-ca&serverSslCert=" + dir.resolve("db/ca.pem");
    }

    private static String sql(String statements) {
        return client(statements).checked();
    }

    private static Shell.Result client(String statements) {
        try {
            return Shell.run(new ProcessBuilder(
                            PROGRAMS.resolve("mysql").toString(),
                            "--no-defaults",
                            "--socket=" + dir.resolve("socket"),
                            "-uroot",
                            "-BN")
                    .redirectInput(Files.writeString(dir.resolve("statements"), statements)
                            .toFile()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
