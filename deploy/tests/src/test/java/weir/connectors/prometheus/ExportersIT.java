package weir.connectors.prometheus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static weir.connectors.prometheus.GpuJobs.LENGTH;
import static weir.connectors.prometheus.GpuJobs.MIG;
import static weir.connectors.prometheus.GpuJobs.PLAIN;
import static weir.connectors.prometheus.GpuJobs.SHARING;
import static weir.connectors.prometheus.GpuJobs.job;
import static weir.connectors.prometheus.GpuJobs.run;
import static weir.connectors.prometheus.GpuJobs.spans;
import static weir.connectors.prometheus.GpuJobs.start;
import static weir.connectors.prometheus.GpuJobs.with;
import static weir.deploy.tests.testing.GpuSeries.CARD_WATTS;
import static weir.deploy.tests.testing.GpuSeries.HOST_WATTS;

import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.runtime.status.Findings;
import weir.deploy.tests.testing.GpuSeries.Site;
import weir.deploy.tests.testing.TestPrometheus;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsSummary;
import weir.schemas.stats.JobSummary;
import weir.streams.views.report.Report;

/** The same jobs at each kind of site, against a real Prometheus. */
class ExportersIT {
    private static TestPrometheus server;

    @BeforeAll
    static void startPrometheus() {
        server = TestPrometheus.create()
                .load(String.join(
                        "", Stream.of(Site.values()).map(GpuJobs::series).toList()))
                .start();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @ParameterizedTest
    @EnumSource(Site.class)
    void everyExporterGivesTheSameGpuFigures(Site site) throws Exception {
        GpuJobs.assertFigures(site, summarizer().together(spans(site), () -> {}));
    }

    @ParameterizedTest
    @EnumSource(names = {"DCGM", "PLAIN_CEEMS"})
    void plainQueriesGiveWhatABatchDoes(Site site) throws Exception {
        Summarizer summarizer = summarizer();
        var alone = new ArrayList<StatsSummary>();
        for (RunInterval span : spans(site)) {
            alone.add(summarizer.alone(span, 0, () -> {}));
        }

        assertThat(alone).isEqualTo(summarizer().together(spans(site), () -> {}));
    }

    @ParameterizedTest
    @EnumSource(Site.class)
    void everyExporterShowsTheSameIdleGpusOfRunningJobs(Site site) throws Exception {
        GpuJobs.assertIdleGpus(site, new GpuCurves(summarizer(), throttle(), node -> true));
    }

    @ParameterizedTest
    @EnumSource(Site.class)
    void onlyAWholeSummaryIsAJobstatsString(Site site) throws Exception {
        StatsSummary answer = answer(site, PLAIN);

        if (site == Site.DCGM || site == Site.DCGM_OF_2026) {
            assertThat(answer.getSummary()).isEmpty();
            assertThat(answer.getPartialSummary()).startsWith("WS1:");
        } else {
            JobSummary whole = JobSummary.decode(answer.getSummary()).orElseThrow();
            assertThat(answer.getPartialSummary()).isNull();
            assertThat(whole.cpuPercent()).isEqualTo(49.2);
            assertThat(whole.memoryPercent()).isEqualTo(25);
        }
    }

    @Test
    void gpuThatIsMissingFromTheOtherExporterLeavesJobstatsStringAsItWas() throws Exception {
        Run run = Run.newBuilder(run(Site.CGROUP_AND_DCGM, PLAIN)).setGpus(4L).build();
        StatsSummary answer = summarizer().one(RunInterval.of(run), () -> {});

        assertThat(answer.getSummary())
                .isEqualTo(summarizer("prometheus.exporters=jobstats")
                        .one(RunInterval.of(run), () -> {})
                        .getSummary());
        assertThat(JobSummary.decode(answer.getSummary()).orElseThrow().gpuPercent())
                .isNull();
        assertThat(JobSummary.of(with(run, answer)).orElseThrow().gpuPercent()).isBetween(36.6, 36.7);
        assertThat(answer.getStatsExporters()).isEqualTo("jobstats,dcgm");
        assertThat(answer.getGpuEnergyJoules()).isNull();
    }

    @ParameterizedTest
    @EnumSource(names = "JOBSTATS", mode = EnumSource.Mode.EXCLUDE)
    void energyIsThatOfEachCardOnceAndSaysIfItWasShared(Site site) throws Exception {
        long card = CARD_WATTS * LENGTH;

        assertThat(List.of(answer(site, PLAIN), answer(site, MIG), answer(site, SHARING)))
                .extracting(StatsSummary::getGpuEnergyJoules, StatsSummary::getGpuEnergyShared)
                .containsExactly(tuple(3 * card, false), tuple(card, true), tuple(card, true));
        assertThat(answer(site, PLAIN).getHostEnergyJoules())
                .isEqualTo(site == Site.CEEMS ? Long.valueOf(2 * HOST_WATTS * LENGTH) : null);
    }

    @Test
    void exporterIsFoundOnceAndThenCostsNoRequestOfItsOwn() throws Exception {
        Summarizer summarizer = summarizer();

        summarizer.together(spans(Site.JOBSTATS), () -> {});
        assertThat(summarizer.prometheus().answered()).isEqualTo(1);
        summarizer.together(spans(Site.DCGM), () -> {});
        assertThat(summarizer.prometheus().answered()).isEqualTo(3);
        summarizer.together(spans(Site.DCGM), () -> {});
        assertThat(summarizer.prometheus().answered()).isEqualTo(4);
    }

    @Test
    void twoThousandRunningJobsShareAFewRequests() throws Exception {
        long now = start(Site.DCGM) + LENGTH;
        List<RunInterval> windows = LongStream.range(1000, 3000)
                .mapToObj(id -> new RunInterval(job(Site.DCGM, id, "g" + id, 4L).build(), now - 15_000, now))
                .toList();
        Summarizer summarizer = summarizer();

        assertThat(new GpuCurves(summarizer, throttle(), node -> true).curves(windows, 300))
                .hasSize(2000);
        assertThat(summarizer.prometheus().answered()).isEqualTo(6);
    }

    @Test
    void exporterThatTheSiteDidNotNameIsNotRead() throws Exception {
        var span = RunInterval.of(run(Site.DCGM, PLAIN));

        assertThat(summarizer("prometheus.exporters=ceems").one(span, () -> {}).getSummary())
                .isEqualTo(JobSummary.NONE);
    }

    @ParameterizedTest
    @EnumSource(names = {"JOBSTATS", "DCGM", "CEEMS"})
    void chartsShowWhatTheExporterHas(Site site) throws Exception {
        var span = RunInterval.of(with(run(site, PLAIN), answer(site, PLAIN)));
        var middles = new TreeMap<Report.Kind, Double>();

        new Utilisation(summarizer(), throttle())
                .of(span)
                .forEach(band -> middles.put(band.kind(), band.most().get(span.start() + 900)));

        assertThat(middles).containsEntry(Report.Kind.GPU, 90.0);
        assertThat(middles.get(Report.Kind.CPU)).isEqualTo(site == Site.DCGM ? null : Double.valueOf(50));
    }

    @Test
    void doctorNamesTheExportersThatItFinds() throws Exception {
        assertThat(examine(Site.DCGM)).containsExactly("dcgm-exporter's series name their jobs");
        assertThat(examine(Site.CEEMS)).containsExactly("it has CEEMS' job series");
        assertThat(examine(Site.CGROUP_AND_DCGM))
                .containsExactly("it has job series of alpha", "dcgm-exporter's series name their jobs");
        assertThat(examine(Site.CEEMS, "prometheus.exporters=dcgm"))
                .singleElement()
                .asString()
                .contains("have no hpc_job label");
    }

    private static StatsSummary answer(Site site, long id) throws Exception {
        return summarizer().one(RunInterval.of(run(site, id)), () -> {});
    }

    private static List<String> examine(Site site, String... more) throws InterruptedException {
        var findings = new Findings();
        new PrometheusDoctor(settings(more), findings).examine(Instant.ofEpochSecond(start(site) + LENGTH));
        return findings.all().stream().map(Findings.Finding::detail).toList();
    }

    private static Throttle throttle() {
        return new Throttle(Rate.parse("1000/s"), Clock.systemUTC());
    }

    private static Summarizer summarizer(String... more) {
        PrometheusSettings settings = settings(more);
        return new Summarizer(new Prometheus(settings.endpoint(), time -> {}), settings.summarizer());
    }

    private static PrometheusSettings settings(String... more) {
        List<String> lines = Stream.concat(
                        Stream.of("prometheus.url=" + server.url(), "prometheus.timeout=4m"), Stream.of(more))
                .toList();
        return PrometheusSettings.read(Config.load(PrometheusSettings.ALL, null, lines))
                .orElseThrow();
    }
}
