package weir.connectors.prometheus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.prometheus.FaultyProxy.Reply;
import weir.deploy.tests.testing.JobSeries;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.stats.JobSummary;

/** A whole Weir and a real Prometheus, through the commands that people use. */
class StatisticsIT {
    private static final long NOW = Instant.now().getEpochSecond();
    private static final long START = NOW - 600;
    private static final long RUNNING_JOB = 300;

    @TempDir
    static Path dir;

    private static TestPrometheus prometheus;
    private static FaultyProxy proxy;
    private static TestWeir weir;

    @BeforeAll
    static void start() throws IOException {
        var series = new JobSeries("beta", 30).node(RUNNING_JOB, "c1", START, NOW, 2L << 30);
        LongStream.range(100, 160).forEach(job -> series.node(job, "c1", START, NOW, 4L << 30));
        prometheus =
                TestPrometheus.create().loadGolden().load(series.openMetrics()).start();
        proxy = new FaultyProxy(prometheus.url());
        weir = TestWeir.create()
                .set("prometheus.url", proxy.url())
                .set("prometheus.timeout", "4m")
                .set("report.mig-nodes", "mig02")
                .set("stats.window", "200ms")
                .set("mail.deadline", "2s")
                .set("mail.rate", "100/s")
                .start();
    }

    @AfterAll
    static void stop() {
        weir.close();
        proxy.close();
        prometheus.close();
    }

    @BeforeEach
    void reset() {
        proxy.reset();
        prometheus.start();
    }

    @Test
    void goldenCasesGiveJobstatsSummaryPercentagesAndAdvice() throws IOException {
        var cases = Golden.all().stream().filter(Golden::jobIdLabel).toList();
        ingest(Golden.rows(cases));
        cases.forEach(StatisticsIT::assertGolden);

        weir.stop();
        weir.set("prometheus.gpu-jobid-label", false).start();
        var older = Golden.named("gpu-old-exporter");
        ingest(Golden.rows(List.of(older)));
        assertGolden(older);

        assertThat(cases).hasSize(13);
        assertThat(weir.cli("report", "1002").ok())
                .contains("Job 1002 on alpha", "c004", "#SBATCH --nodes=2", "Figures from Prometheus");
    }

    @Test
    void storedSummaryIsReadNotFetchedAndCompareFindsTheOneThatDiffers() throws IOException {
        var right = Golden.named("cpu-one-node");
        ingest("JobIDRaw|Cluster|State|Start|End|AllocTRES|AdminComment\n"
                + "1010|alpha|COMPLETED|1780000523|1780002441|cpu=8,mem=128G,node=1|" + right.adminComment() + "\n"
                + "1098|alpha|COMPLETED|1780000000|1780000010|cpu=8,mem=128G,node=1|JS1:Short\n"
                + "1099|alpha|COMPLETED|1780000000|1780000900|cpu=8,mem=128G,node=1|JS1:None\n");

        assertThat(weir.cli("report", "1010", "--js1").ok()).isEqualTo(right.adminComment() + "\n");
        assertThat(proxy.queries).noneMatch(query -> query.contains("\"1010\""));

        assertThat(weir.cli("stats", "compare", "-j", "1098,1099").ok()).contains("2 the same, 0 different");
        assertThat(weir.cli("stats", "compare", "-j", "1098").ok()).contains("Compared 1 run:");
        var compared = weir.cli("stats", "compare", "-j", "1010,1098,1099");
        assertThat(compared.exitCode()).isEqualTo(1);
        assertThat(compared.stdout())
                .contains("Job 1010", "c001: stored samples, Weir nothing", "total_time: stored 3000, Weir 1918")
                .contains("2 the same, 1 different");
        assertThat(weir.get("/api/v1/stats/comparison").status()).isEqualTo(401);
    }

    @Test
    void runningJobIsReportedLiveAndAskedAboutOnce() {
        var row = EndedRuns.row(START, NOW).setState("RUNNING").setEndTime(null).setSteps(List.of());
        weir.log().append(EndedRuns.event("beta", RUNNING_JOB, row));
        until(() -> weir.cli("report", "300").exitCode() == 0);
        long before = Instant.now().getEpochSecond();

        for (int asked = 0; asked < 10; asked++) {
            weir.cli("report", "300").ok();
        }

        assertThat(proxy.queries.stream()
                        .filter(query -> query.contains("jobid=\"300\""))
                        .count())
                .isBetween(1L, 2 + (Instant.now().getEpochSecond() - before) / 30);
        until(() -> weir.cli("report", "300").ok().contains("2.00 GiB of 8.00 GiB"));
        assertThat(weir.cli("report", "300").ok()).contains("RUNNING", "its time so far");
        assertThat(weir.cli("report", "300", "--js1").exitCode()).isEqualTo(1);
        until(() -> weir.post(
                        "/api/v1/stand-ins/jobstats",
                        String.join("\0", "alone=yes", "--", "300", "").getBytes(UTF_8))
                .body()
                .matches("(?s)answered 0\n.*\\(in progress\\).*c1: 2.0GB/8GB.*"));
    }

    @Test
    void mailGoesAtItsDeadlineThroughAnOutageAndEverySummaryFollows() throws IOException {
        end(100, 115);
        until(() -> hasSummary(114));

        var release = new CountDownLatch(1);
        var broken = new Reply(500, "out of order");
        proxy.inject(query -> {
            release.await();
            return broken;
        });
        end(115, 130);
        until(() -> mails().size() == 30);

        release.countDown();
        end(130, 145);
        until(() -> mails().size() == 45 && weir.cli("status").stdout().contains("out of order"));

        prometheus.stop();
        proxy.heal();
        end(145, 160);
        until(() -> mails().size() == 60);
        assertThat(LongStream.range(115, 160).filter(StatisticsIT::hasSummary)).isEmpty();
        assertThat(weir.cli("report", "159").ok()).contains("25.00%", "Slurm's accounting", "have not come yet");
        assertThat(mails().stream()
                        .filter(mail -> mail.contains("00:10:00 of 00:40:00"))
                        .count())
                .as("mails with accounting's CPU time")
                .isGreaterThanOrEqualTo(45);

        prometheus.start();
        for (long job = 100; job < 160; job++) {
            assertThat(JobSummary.decode(awaitSummary("" + job)).map(JobSummary::memoryPercent))
                    .contains(50.0);
        }
        assertThat(mails()).hasSize(60);
    }

    private static void assertGolden(Golden golden) {
        var id = new ArrayList<>(List.of(golden.field("JobIDRaw")));
        if (golden.name().startsWith("requeued-run-")) {
            id.addAll(List.of("--attempt", golden.name().substring("requeued-run-".length())));
        }
        golden.assertSummary(awaitSummary(id.toArray(String[]::new)));

        JsonNode report = report("--json", id.toArray(String[]::new)).json();
        JsonNode expected = golden.expected().path("report");
        for (String figure : List.of("cpu", "memory", "time", "gpu", "gpu_memory")) {
            assertThat(report.path("jobstats").path(figure + "_percent").asDouble(-1))
                    .as("%s of %s", figure, golden.name())
                    .isEqualTo(expected.path(figure + "_percent").asDouble(-1));
        }
        assertThat(report.path("advice").findValuesAsText("name"))
                .as(golden.name())
                .isEqualTo(expected.path("notes")
                        .valueStream()
                        .map(JsonNode::asText)
                        .toList());
    }

    private static TestWeir.Result report(String format, String... id) {
        var arguments = new ArrayList<>(List.of("report", format));
        arguments.addAll(List.of(id));
        return weir.cli(arguments.toArray(String[]::new));
    }

    private static String awaitSummary(String... id) {
        until(() -> report("--js1", id).exitCode() == 0);
        return report("--js1", id).ok().strip();
    }

    private static boolean hasSummary(long job) {
        return report("--js1", "" + job).exitCode() == 0;
    }

    private static void end(long from, long to) {
        for (long job = from; job < to; job++) {
            weir.log().append(EndedRuns.event("beta", job, EndedRuns.row(START, NOW)));
        }
        // On a busy machine the short deadline could otherwise pass before the dispatcher has even seen the runs.
        until(() -> weir.read(weir.topics().statsRequests()).size() == to - 100);
        for (long job = from; job < to; job++) {
            var request = MailRequest.newBuilder()
                    .setId("end-" + job)
                    .setCluster("beta")
                    .setJobId(job)
                    .setStamp(Events.stampOfSecond(NOW))
                    .setType(MailType.ENDED)
                    .setState("COMPLETED")
                    .setRecipients("user" + job + "@example.org")
                    .setSubject("Slurm Job_id=" + job + " Name=sim Ended, Run time 00:10:00, COMPLETED, ExitCode 0");
            weir.log().append(weir.topics().mailRequests(), RunKey.job("beta", job), request.build());
        }
        weir.log().flush();
    }

    private static List<String> mails() throws IOException {
        var mails = new ArrayList<String>();
        Path folder = weir.dataDir().resolve("mail");
        if (Files.isDirectory(folder)) {
            try (var files = Files.newDirectoryStream(folder, "*.eml")) {
                for (Path file : files) {
                    mails.add(Files.readString(file));
                }
            }
        }
        return mails;
    }

    private static void ingest(String rows) throws IOException {
        weir.cli("ingest", Files.writeString(dir.resolve("rows.psv"), rows).toString())
                .ok();
    }

    private static void until(Callable<Boolean> condition) {
        await().atMost(TestWeir.PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(200))
                .until(condition);
    }
}
