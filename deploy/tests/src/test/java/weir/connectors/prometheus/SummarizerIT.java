package weir.connectors.prometheus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.status.Findings.Verdict;
import weir.deploy.tests.testing.JobSeries;
import weir.deploy.tests.testing.TestCertificate;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Run;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;

/** The queries, against a real Prometheus that is left at its default evaluation_interval. */
class SummarizerIT {
    private static final long START = 1_780_010_100;
    private static final long END = START + 900;
    private static final String ODD_CLUSTER = "a\"} or b{c=\"\\";

    private static TestPrometheus server;

    @BeforeAll
    static void start() {
        var series = new JobSeries("beta", 30)
                .node(1, "m1", START, END, 1 << 30)
                .gpu(1, "m1", "minor_number=\"1\",GPU_I_ID=\"3\"", START, END, age -> 80)
                .gpu(1, "m1", "minor_number=\"1\",GPU_I_ID=\"4\"", START, END, age -> 0)
                .node(2, "g1", START, END, 1 << 30)
                .gpu(2, "g1", "minor_number=\"0\"", START, END, age -> age == 301 ? Double.NaN : 60)
                .node(3, "c1", START - 600, START - 20, 7L << 30)
                .node(3, "c2.example.org", START, END, 1 << 30)
                .node(4, "g1", START, END, 1 << 30)
                .gpu(4, "g1", "minor_number=\"2\"", START, END, age -> Double.NaN);
        var odd = new JobSeries(ODD_CLUSTER.replace("\\", "\\\\").replace("\"", "\\\""), 30)
                .node(1, "c9", START, END, 1 << 30);
        server = TestPrometheus.create()
                .loadGolden()
                .load(series.openMetrics() + odd.openMetrics())
                .start();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 5, 50})
    void goldenCasesGiveJobstatsSummaryWhateverTheBatchSize(int batchSize) throws Exception {
        int checked = 0;
        for (boolean label : List.of(true, false)) {
            var summarizer = summarizer(label, batchSize);
            // Jobs without GPUs go with both exporters, so that the older one's case shares its batch too.
            var cases = Golden.all().stream()
                    .filter(golden ->
                            golden.jobIdLabel() == label || golden.run().getGpus() == 0)
                    .filter(golden -> !summarizer.isShort(RunInterval.of(golden.run())))
                    .toList();
            for (var batch : summarizer.batches(cases, golden -> RunInterval.of(golden.run()))) {
                var answers = summarizer.together(
                        batch.stream()
                                .map(golden -> RunInterval.of(golden.run()))
                                .toList(),
                        () -> {});
                for (int at = 0; at < batch.size(); at++) {
                    batch.get(at).assertSummary(answers.get(at).getSummary());
                    checked++;
                }
            }
        }
        assertThat(checked).isEqualTo(20);
    }

    @Test
    void plainQueriesGiveTheSameSummaries() throws Exception {
        for (var golden : Golden.all()) {
            var summarizer = summarizer(golden.jobIdLabel(), 1);
            var span = RunInterval.of(golden.run());
            golden.assertSummary(
                    summarizer.isShort(span)
                            ? JobSummary.SHORT
                            : summarizer.alone(span, 0, () -> {}).getSummary());
        }
    }

    @Test
    void twoMigSlicesOfOneCardAreBothKept() throws Exception {
        var summary = summary(run(1).setGpus(2L));

        assertThat(summary.nodes().get("m1").gpuNames()).containsExactly("1.0", "1.1");
        assertThat(summary.gpuPercent()).isEqualTo(40.0);
    }

    @Test
    void nanSampleIsLeftOutOfTheMean() throws Exception {
        assertThat(summary(run(2).setGpus(1L)).gpuPercent()).isEqualTo(60.0);
    }

    @Test
    void gpuWithOnlyNanSamplesIsUnknownAndKeepsItsMemory() throws Exception {
        var summary = summary(run(4).setGpus(1L));

        assertThat(summary.gpuPercent()).isNull();
        assertThat(summary.gpuMemoryPercent()).isEqualTo(25.0);
    }

    @Test
    void gpusAreLookedForWhenNoSourceHasSaidWhatWasAllocated() throws Exception {
        assertThat(summary(run(2).setGpus(null)).gpus()).isEqualTo(1);
    }

    @Test
    void nodeOfThePreviousAttemptIsLeftOutWithOrWithoutANodeList() throws Exception {
        assertThat(summary(run(3).setNodes(null)).nodes())
                .as("what the look-back sees")
                .hasSize(2);

        assertThat(summary(run(3).setNodes(null).setNodeList("c2")).nodes()).containsOnlyKeys("c2.example.org");
        assertThat(summary(run(3)).total(Measure.USED_MEMORY)).isEqualTo(1 << 30);
    }

    @Test
    void clusterNameStaysText() throws Exception {
        assertThat(summary(run(1).setCluster(ODD_CLUSTER)).nodes()).containsOnlyKeys("c9");
    }

    @Test
    void serverThatNeverAnswersIsATimeOut() throws Exception {
        try (var silent = new FaultyProxy(server.url())) {
            silent.inject(query -> {
                new CountDownLatch(1).await();
                return null;
            });
            var prometheus =
                    new Prometheus(new Prometheus.Endpoint(URI.create(silent.url()), Map.of(), null), time -> {});

            assertThatThrownBy(() -> prometheus.query("up", END, Duration.ofMillis(200)))
                    .hasMessage("Prometheus did not answer within 200 ms");
        }
    }

    @Test
    void runBeyondTheServersSampleLimitGivesTheSameSummaryInParts() throws Exception {
        long end = START + 4 * 3600;
        var series = new JobSeries("beta", 30)
                .node(5, "g1", START, end, 2L << 30)
                .gpu(5, "g1", "minor_number=\"0\"", START, end, age -> age < 3600 ? 100 : 20);
        try (var small = TestPrometheus.create()
                .load(series.openMetrics())
                .flag("--query.max-samples=400")
                .start()) {
            var summarizer = new Summarizer(
                    new Prometheus(new Prometheus.Endpoint(URI.create(small.url()), Map.of(), null), time -> {}),
                    summarizer(true, 1).settings());
            var span = RunInterval.of(run(5).setEndTime(end).setGpus(1L).build());
            assertThatThrownBy(() -> summarizer.together(List.of(span), () -> {}))
                    .hasMessageContaining("too many samples");

            JobSummary summary = JobSummary.decode(
                            summarizer.one(span, () -> {}).getSummary())
                    .orElseThrow();

            assertThat(summary.total(Measure.USED_MEMORY)).isEqualTo(2L << 30);
            assertThat(summary.cpuPercent()).isBetween(49.8, 50.0);
            assertThat(summary.gpuPercent()).isBetween(39.8, 40.2);
        }
    }

    @Test
    void runThatIsWideAndLongGoesAlone() {
        var small = RunInterval.of(run(1).build());
        var huge =
                RunInterval.of(run(2).setNodes(500L).setEndTime(START + 86_400).build());

        assertThat(summarizer(true, 20).batches(List.of(small, small, huge, small), span -> span))
                .extracting(List::size)
                .containsExactly(2, 1, 1);
    }

    @Test
    void serverThatDemandsTlsAClientCertificateAndAPassword(@TempDir Path dir) throws Exception {
        var certificate = TestCertificate.in(dir);
        Path cert = certificate.file();
        Path key = certificate.key();
        try (var guarded = TestPrometheus.create()) {
            guarded.write("cert.pem", Files.readString(cert));
            guarded.write("key.pem", Files.readString(key));
            guarded.flag("--web.config.file=" + guarded.write("web.yml", """
                    tls_server_config:
                      cert_file: cert.pem
                      key_file: key.pem
                      client_ca_file: cert.pem
                      client_auth_type: RequireAndVerifyClientCert
                    basic_auth_users:
                      weir: $2b$04$N02GvUrWso7wrjyzhsIxbeg1.wNPHkIFyDHiZk7WPlX.e.4xvxCaa
                    """)).start();
            var settings = new ArrayList<>(List.of("prometheus.url=https://127.0.0.1:" + guarded.port()));

            assertThat(diagnose(settings).detail()).contains("certification path");
            settings.add("prometheus.tls.ca-file=" + cert);
            assertThat(diagnose(settings).verdict()).isEqualTo(Verdict.FAULT);
            settings.addAll(List.of("prometheus.tls.cert-file=" + cert, "prometheus.tls.key-file=" + key));
            assertThat(diagnose(settings).detail()).contains("401");
            settings.addAll(List.of("prometheus.user=weir", "prometheus.password=sesame"));
            assertThat(diagnose(settings).detail()).contains("it answers");

            settings.add("prometheus.tls.key-file=" + cert);
            assertThatThrownBy(() -> diagnose(settings)).hasMessageContaining("holds no unencrypted PKCS #8 key");
        }
    }

    private static Findings.Finding diagnose(List<String> settings) throws InterruptedException {
        var findings = new Findings();
        new PrometheusDoctor(
                        PrometheusSettings.read(Config.load(PrometheusSettings.ALL, null, settings))
                                .orElseThrow(),
                        findings)
                .examine();
        return findings.all().get(0);
    }

    private static Run.Builder run(long jobId) {
        return EndedRuns.of("beta", jobId, START, END);
    }

    private static JobSummary summary(Run.Builder run) throws Exception {
        return JobSummary.decode(summarizer(true, 1)
                        .together(List.of(RunInterval.of(run.build())), () -> {})
                        .get(0)
                        .getSummary())
                .orElseThrow();
    }

    private static Summarizer summarizer(boolean label, int batchSize) {
        return new Summarizer(
                new Prometheus(new Prometheus.Endpoint(URI.create(server.url()), Map.of(), null), time -> {}),
                new Summarizer.Settings(
                        new PromQl(Duration.ofSeconds(15), label),
                        Duration.ofSeconds(30),
                        batchSize,
                        false,
                        TestWeir.PATIENCE,
                        Duration.ZERO,
                        EnumSet.allOf(ExporterKind.class)));
    }
}
