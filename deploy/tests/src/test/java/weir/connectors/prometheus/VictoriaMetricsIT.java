package weir.connectors.prometheus;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.runtime.status.Findings;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.FreePorts;
import weir.deploy.tests.testing.GpuSeries.Site;
import weir.deploy.tests.testing.JobSeries;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.ShiftedClock;
import weir.deploy.tests.testing.TestWeir;
import weir.deploy.tests.testing.Tethered;
import weir.schemas.avro.StatsRequest;
import weir.schemas.avro.StatsSummary;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.schemas.testing.Captures;

/** The queries and the worker, against a real VictoriaMetrics with its default limits. */
class VictoriaMetricsIT {
    private static final long START = 1_770_000_000;
    private static final long TWENTY_DAYS = Duration.ofDays(20).toSeconds();
    private static final int PORT = FreePorts.one();
    private static final String URL = "http://127.0.0.1:" + PORT;

    @TempDir
    static Path dir;

    private static Process server;

    @BeforeAll
    static void start() throws IOException {
        server = Tethered.start(
                dir.resolve("log"),
                List.of(
                        "victoria-metrics",
                        "-storageDataPath=" + dir.resolve("data"),
                        "-retentionPeriod=100y",
                        "-httpListenAddr=127.0.0.1:" + PORT,
                        "-search.disableCache"));
        await().atMost(TestWeir.PATIENCE)
                .until(() -> Shell.run("curl", "-sf", URL + "/health").exitCode() == 0);
        var series = new JobSeries("beta", 120)
                .node(1, "g1", START, START + TWENTY_DAYS, 3L << 30)
                .gpu(
                        1,
                        "g1",
                        "minor_number=\"0\"",
                        START,
                        START + TWENTY_DAYS,
                        age -> age < TWENTY_DAYS / 4 ? 100 : 20);
        for (long job = 10; job < 30; job++) {
            series.node(job, "g2", START, START + 1200, job << 20)
                    .gpu(job, "g2", "minor_number=\"0\"", START, START + 1200, age -> 50);
        }
        load(
                Captures.text("jobstats/series.om.gz")
                        + GpuJobs.series(Site.DCGM)
                        + GpuJobs.series(Site.CEEMS)
                        + series.openMetrics(),
                "cgroup_cpus{cluster=\"beta\",jobid=\"29\"}",
                START + 600);
    }

    @AfterAll
    static void stop() {
        server.destroyForcibly().onExit().join();
    }

    @Test
    void goldenCasesGiveJobstatsFigures() throws Exception {
        for (Golden golden : Golden.all()) {
            var summarizer = summarizer("prometheus.gpu-jobid-label=" + golden.jobIdLabel());
            var span = RunInterval.of(golden.run());
            if (summarizer.isShort(span)) {
                continue;
            }
            for (String answer : List.of(
                    summarizer.together(List.of(span), () -> {}).get(0).getSummary(),
                    summarizer.alone(span, 0, () -> {}).getSummary())) {
                if (golden.name().equals("gaps")) {
                    // It bridges a gap in the samples for less than Prometheus' five minutes.
                    assertThat(Differences.between(golden.adminComment(), answer))
                            .containsExactly("g004 gpu_utilization 0: stored 11.4, Weir 11.5");
                } else {
                    golden.assertSummary(answer);
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"DCGM", "CEEMS"})
    void otherExportersGiveTheSameFiguresAsInPrometheus(Site site) throws Exception {
        Summarizer summarizer = summarizer();
        var answers = new ArrayList<StatsSummary>();
        for (RunInterval span : GpuJobs.spans(site)) {
            answers.add(summarizer.one(span, () -> {}));
        }

        GpuJobs.assertFigures(site, answers);
        GpuJobs.assertIdleGpus(
                site, new GpuCurves(summarizer, new Throttle(Rate.perSecond(1000), Clock.systemUTC()), node -> true));
    }

    @Test
    void runOfTwentyDaysIsAskedAboutInParts() throws Exception {
        var span = RunInterval.of(
                EndedRuns.of("beta", 1, START, START + TWENTY_DAYS).setGpus(1L).build());
        assertThatThrownBy(() -> summarizer().together(List.of(span), () -> {}))
                .hasMessageContaining("too many points");

        JobSummary summary =
                JobSummary.decode(summarizer().one(span, () -> {}).getSummary()).orElseThrow();

        assertThat(summary.cpuPercent()).isEqualTo(50.0);
        assertThat(summary.total(Measure.USED_MEMORY)).isEqualTo(3L << 30);
        assertThat(summary.gpuPercent()).isEqualTo(40.0);
    }

    @Test
    void batchesShrinkToTheLongestQueryThatTheServerTakes() throws Exception {
        var summarizer = summarizer("prometheus.batch-size=20");
        var spans = LongStream.range(10, 30)
                .mapToObj(job -> RunInterval.of(EndedRuns.of("beta", job, START, START + 1200)
                        .setGpus(1L)
                        .build()))
                .toList();
        assertThatThrownBy(() -> summarizer.together(spans, () -> {})).hasMessageContaining("maxQueryLen");

        var answers = new ArrayList<String>();
        for (var batch : summarizer.batches(spans, span -> span)) {
            summarizer.together(batch, () -> {}).forEach(answer -> answers.add(answer.getSummary()));
        }

        assertThat(summarizer.batches(spans, span -> span)).hasSizeBetween(2, 4);
        assertThat(answers)
                .hasSize(20)
                .allMatch(answer -> JobSummary.decode(answer).orElseThrow().gpuPercent() == 50);
    }

    @Test
    void doctorFindsTheHiddenSecondsUnlessTheDelayCoversThem() throws Exception {
        assertThat(diagnose()).anyMatch(finding -> finding.remedy().contains("prometheus.delay"));
        assertThat(diagnose("prometheus.delay=35s"))
                .noneMatch(finding -> finding.remedy().contains("prometheus.delay"));
    }

    @Test
    void runThatHasJustEndedIsAskedAboutOnlyAfterTheDelay() throws Exception {
        long end = Instant.now().getEpochSecond();
        load(
                new JobSeries("beta", 1).node(2, "c1", end - 100, end, 1 << 30).openMetrics(),
                "cgroup_cpus{cluster=\"beta\",jobid=\"2\"}",
                end - 60);
        var clock = new ShiftedClock();
        try (var proxy = new FaultyProxy(URL);
                TestWeir weir = TestWeir.create()
                        .clock(clock)
                        .roles(ServiceRole.WORKERS)
                        .set("prometheus.url", proxy.url())
                        .set("prometheus.delay", "1h")
                        .start()) {
            var topic = weir.topics().statsRequests();
            // A short run needs no query, and its commit shows that the worker has gone round.
            weir.log()
                    .append(
                            topic,
                            "a",
                            new StatsRequest(
                                    EndedRuns.of("beta", 3, end - 1, end).build()));
            weir.log()
                    .append(
                            topic,
                            "b",
                            new StatsRequest(
                                    EndedRuns.of("beta", 2, end - 100, end).build()));
            await().atMost(TestWeir.PATIENCE)
                    .until(() ->
                            weir.log().committed("weir.stats", topic.name()).getOrDefault(0, 0L) > 0);
            assertThat(proxy.queries).isEmpty();

            clock.shift(Duration.ofHours(1));

            await().atMost(TestWeir.PATIENCE)
                    .until(() -> weir.read(weir.topics().events()).size() == 2);
            var answer = (StatsSummary) weir.read(weir.topics().events()).stream()
                    .filter(entry -> entry.value().getJobId() == 2)
                    .findFirst()
                    .orElseThrow()
                    .value()
                    .getBody();
            assertThat(JobSummary.decode(answer.getSummary()).orElseThrow().total(Measure.USED_MEMORY))
                    .isEqualTo(1 << 30);
        }
    }

    /** Returns once the series is there at that time. */
    private static void load(String openMetrics, String series, long time) throws IOException {
        // This route counts in milliseconds.
        String lines = openMetrics
                .lines()
                .filter(line -> !line.startsWith("#"))
                .map(line -> line.substring(0, line.lastIndexOf(' ') + 1)
                        + Math.round(1000 * Double.parseDouble(line.substring(line.lastIndexOf(' ')))))
                .collect(joining("\n"));
        Shell.run(
                        "curl",
                        "-sSf",
                        "--data-binary",
                        "@" + Files.writeString(dir.resolve("series"), lines),
                        URL + "/api/v1/import/prometheus")
                .checked();
        await().atMost(TestWeir.PATIENCE)
                .until(() ->
                        Shell.run("curl", "-sf", URL + "/internal/force_flush").exitCode() == 0
                                && !summarizer()
                                        .prometheus()
                                        .query(series, time, TestWeir.PATIENCE)
                                        .isEmpty());
    }

    private static PrometheusSettings settings(String... more) {
        var values = new ArrayList<>(List.of("prometheus.url=" + URL, "prometheus.timeout=4m"));
        values.addAll(List.of(more));
        return PrometheusSettings.read(Config.load(PrometheusSettings.ALL, null, values))
                .orElseThrow();
    }

    private static Summarizer summarizer(String... more) {
        PrometheusSettings settings = settings(more);
        return new Summarizer(new Prometheus(settings.endpoint(), time -> {}), settings.summarizer());
    }

    private static List<Findings.Finding> diagnose(String... more) throws InterruptedException {
        var findings = new Findings();
        new PrometheusDoctor(settings(more), findings).examine();
        return findings.all();
    }
}
