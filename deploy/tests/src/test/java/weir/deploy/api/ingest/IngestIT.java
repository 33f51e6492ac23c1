package weir.deploy.api.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Captures;

class IngestIT {
    private static final String HEADER = "JobID|User|State|Submit|Start|End\n";

    private static TestWeir weir;
    private static TestWeir.Result beforeAnyCluster;
    private static TestWeir.Result withOneCluster;
    private static String loadedAll;

    @TempDir
    Path dir;

    @BeforeAll
    static void start() {
        weir = TestWeir.create()
                .env("TZ", "UTC")
                .roles(ServiceRole.API, ServiceRole.PROCESSOR)
                .start();
        beforeAnyCluster = ingest(HEADER + job(900));
        loadedAll = weir.cli(
                        "ingest", Captures.path("slurm-22.05/cli/sacct-all.psv").toString())
                .ok();
        withOneCluster = ingest(HEADER + job(900));
    }

    @AfterAll
    static void stop() {
        weir.close();
    }

    @Test
    void queriesShowAFileAsSoonAsIngestReturnsAndNothingIsMailed() {
        assertThat(loadedAll).endsWith("sacct-all.psv: loaded 20 runs and 22 steps of lab from sacct output\n");
        assertThat(jobs("lab", "5", "State,End"))
                .matches("REQUEUED\\|2026-12-25T10:33:\\d\\d\nCOMPLETED\\|2026-12-25T10:34:03\n");
        assertThat(weir.read(weir.topics().outbox())).isEmpty();
    }

    @Test
    void aFileWithoutAClusterTakesTheOnlyOneKnown() {
        assertThat(beforeAnyCluster.exitCode()).isEqualTo(2);
        assertThat(beforeAnyCluster.stderr()).contains("knows no cluster yet; pass --cluster NAME");
        assertThat(withOneCluster.ok()).contains("1 run and 0 steps of lab");
    }

    @Test
    void aBadLineIsNamedAndTheOthersAreLoadedInTheGivenZone() {
        var result = ingest(
                HEADER + job(1) + "2|ada|SLEEPING|||\n" + job(3), "--cluster", "oslo", "--time-zone", "Europe/Oslo");

        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.stderr()).contains("line 3: State is \"SLEEPING\", which is not a job state");
        assertThat(jobs("oslo", "1,2,3", "JobID,Start")).isEqualTo("1|2026-03-01T11:00:05\n3|2026-03-01T11:00:05\n");
        assertThat(weir.read(weir.topics().rejected()))
                .anyMatch(entry -> entry.value().getSource().endsWith("line 3"));
    }

    @Test
    void gzippedFilesJoinedByCatAreReadWholeAndOneCutShortSaysSo() throws IOException {
        var joined = new ByteArrayOutputStream();
        joined.write(gzip(HEADER + job(1)));
        joined.write(gzip(HEADER + job(2)));
        Path whole = Files.write(dir.resolve("whole.gz"), joined.toByteArray());
        byte[] packed = gzip(HEADER + job(3) + job(4));
        Path cut = Files.write(dir.resolve("cut.gz"), Arrays.copyOf(packed, packed.length - 4));

        var result = weir.cli("ingest", "--cluster", "packed", whole.toString(), cut.toString());

        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.stderr()).contains("cut.gz: the file is cut short").doesNotContain("whole.gz");
        assertThat(jobs("packed", "1,2,3", "JobID")).isEqualTo("1\n2\n3\n");
    }

    @Test
    void whatIsNoHistoryIsRefusedWithTheReason() {
        assertThat(ingest("").stderr()).contains("the file is empty");
        assertThat(ingest("hello\n").stderr()).contains("this is not a DBD capture");
        assertThat(weir.cli("ingest", "absent.psv").stderr()).contains("absent.psv: no such file");
        assertThat(ingest(HEADER, "--time-zone", "Mars/Olympus").exitCode()).isEqualTo(2);
    }

    @Test
    void aRecordTooLargeForKafkaIsNamedAndNotCountedAsLoaded() {
        String rows =
                "JobID|JobName|State|Submit\n1|a|FAILED|1780000000\n2|%s|FAILED|1780000000\n3|c|FAILED|1780000000\n";
        String record =
                "{\"jobid\":%d,\"job_name\":\"%s\",\"state\":\"FAILED\",\"@submit\":1780000000,\"@end\":1780000009}\n";
        String huge = "x".repeat(2_000_000);
        var sacct = ingest(rows.formatted(huge), "--cluster", "wide");
        var jobcomp = ingest(
                record.formatted(4, "d") + record.formatted(5, huge) + "{\"jobid\":[" + "{},".repeat(200_000) + "{}]}\n"
                        + record.formatted(6, "f"),
                "--cluster",
                "wide");

        assertThat(List.of(sacct.exitCode(), jobcomp.exitCode())).containsOnly(1);
        assertThat(sacct.stdout()).contains("loaded 2 runs");
        assertThat(sacct.stderr()).contains("line 3: ", "the limit is");
        assertThat(jobcomp.stdout()).contains("loaded 2 records");
        assertThat(jobcomp.stderr()).contains("line 2: the record has 2000", "line 3: the record is beyond a limit");
        assertThat(jobs("wide", "1,2,3,4,5,6", "JobID")).isEqualTo("1\n3\n4\n6\n");
    }

    private static String job(int id) {
        return id + "|ada|COMPLETED|2026-03-01T12:00:00|2026-03-01T12:00:05|2026-03-01T12:10:00\n";
    }

    private static String jobs(String cluster, String ids, String columns) {
        return weir.cli("jobs", "-a", "-D", "-X", "-n", "-P", "-M", cluster, "-j", ids, "-o", columns)
                .ok();
    }

    private static TestWeir.Result ingest(String text, String... options) {
        var args = Arrays.copyOf(new String[] {"ingest", "-"}, options.length + 2);
        System.arraycopy(options, 0, args, 2, options.length);
        return weir.cli(Map.of(), new ByteArrayInputStream(text.getBytes(UTF_8)), args);
    }

    private static byte[] gzip(String text) throws IOException {
        var packed = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(packed)) {
            out.write(text.getBytes(UTF_8));
        }
        return packed.toByteArray();
    }
}
