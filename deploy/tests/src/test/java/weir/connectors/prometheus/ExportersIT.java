package weir.connectors.prometheus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static weir.deploy.tests.testing.GpuSeries.CARD_WATTS;
import static weir.deploy.tests.testing.GpuSeries.HOST_WATTS;

import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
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
import weir.deploy.tests.testing.GpuSeries;
import weir.deploy.tests.testing.GpuSeries.Gpu;
import weir.deploy.tests.testing.GpuSeries.Site;
import weir.deploy.tests.testing.TestPrometheus;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsSummary;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.streams.views.report.Report;
import weir.streams.views.waste.GpuUse;

/** The same jobs at each kind of site, against a real Prometheus. Each site has hours of its own in it. */
class ExportersIT {
    private static final long LENGTH = 1800;

    private static final long PLAIN = 1;
    private static final long MIG = 2;
    private static final long SHARING = 3;
    private static final long ALSO_SHARING = 4;
    private static final long LEFT_ITS_LABEL = 5;
    private static final long REQUEUED = 6;
    private static final long REQUEUED_BESIDE_ITS_LABEL = 7;
    private static final long UNSEEN = 8;
    private static final long NEIGHBOUR = 99;

    /** The mean utilisation of each job's GPUs. Its first works for 20 of its 30 minutes, at 90%. */
    private static final Map<Long, Map<String, Double>> EXPECTED = Map.of(
            PLAIN, Map.of("g1/0", 60.0, "g1/1", 0.0, "g2/3", 50.0),
            MIG, Map.of("m1/1.0", 80.0, "m1/1.1", 0.0),
            SHARING, Map.of("g3/0", 40.0),
            ALSO_SHARING, Map.of("g3/0", 40.0),
            LEFT_ITS_LABEL, Map.of("g4/0", 10.0),
            REQUEUED, Map.of("g6/0", 0.0),
            REQUEUED_BESIDE_ITS_LABEL, Map.of("g7/1", 70.0),
            UNSEEN, Map.of());

    private static TestPrometheus server;

    @BeforeAll
    static void start() {
        server = TestPrometheus.create()
                .load(String.join(
                        "", Stream.of(Site.values()).map(ExportersIT::series).toList()))
                .start();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @ParameterizedTest
    @EnumSource(Site.class)
    void everyExporterGivesTheSameGpuFigures(Site site) throws Exception {
        List<RunInterval> spans = spans(site);
        List<StatsSummary> answers = summarizer().together(spans, () -> {});

        for (int at = 0; at < spans.size(); at++) {
            Run run = with(spans.get(at).run(), answers.get(at));
            var percents = new TreeMap<String, Double>();
            JobSummary.of(run)
                    .ifPresent(summary -> summary.nodes()
                            .forEach((name, node) -> node.gpuNames().forEach(gpu -> {
                                percents.put(name + "/" + gpu, node.get(gpu, Measure.GPU_UTILIZATION));
                                assertThat(node.get(gpu, Measure.GPU_USED_MEMORY))
                                        .isEqualTo(GpuSeries.USED_MIB << 20);
                                assertThat(node.get(gpu, Measure.GPU_TOTAL_MEMORY))
                                        .isEqualTo(GpuSeries.TOTAL_MIB << 20);
                            })));
            assertThat(percents).as("job %s", run.getJobId()).isEqualTo(EXPECTED.get(run.getJobId()));
        }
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
        List<RunInterval> windows = spans(site).stream()
                .map(span -> new RunInterval(
                        Run.newBuilder(span.run())
                                .setState("RUNNING")
                                .setEndTime(null)
                                .build(),
                        span.start(),
                        span.end()))
                .toList();

        assertThat(new GpuCurves(summarizer(), throttle(), node -> true).means(windows))
                .extracting(GpuUse::busy, GpuUse::idle, GpuUse::unknown)
                .containsExactly(
                        tuple(2L, 1L, 0L),
                        tuple(1L, 1L, 0L),
                        tuple(1L, 0L, 0L),
                        tuple(1L, 0L, 0L),
                        tuple(1L, 0L, 0L),
                        tuple(0L, 1L, 0L),
                        tuple(1L, 0L, 0L),
                        tuple(0L, 0L, 1L));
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

    private static String series(Site site) {
        long start = start(site);
        long end = start + LENGTH;
        long earlier = start - 1200;
        var series = new GpuSeries(site, "alpha", 30);
        series.node(REQUEUED, "g6", earlier, start - 120);
        for (RunInterval span : spans(site)) {
            if (span.run().getJobId() != UNSEEN) {
                for (String node : span.run().getNodeList().split(",", -1)) {
                    series.node(span.run().getJobId(), node, start, end);
                }
            }
        }
        return series.gpu(new Gpu("g1", 0), start, end, age -> age < 1200 ? 90 : 0, PLAIN)
                .gpu(new Gpu("g1", 1), earlier, start, age -> 100, NEIGHBOUR)
                .gpu(new Gpu("g1", 1), start, end, age -> 0, PLAIN)
                .gpu(new Gpu("g1", 2), start, end, age -> 100, NEIGHBOUR)
                .gpu(new Gpu("g2", 3), start, end, age -> 50, PLAIN)
                .gpu(new Gpu("m1", 1, 3), start, end, age -> 80, MIG)
                .gpu(new Gpu("m1", 1, 4), start, end, age -> 0, MIG)
                .gpu(new Gpu("m1", 1, 5), start, end, age -> 100, NEIGHBOUR)
                .gpu(new Gpu("g3", 0), start, end, age -> 40, SHARING, ALSO_SHARING)
                // Its label stays after its end, and an older job of that id left one on another node.
                .gpu(new Gpu("g4", 0), start, end, age -> 10, LEFT_ITS_LABEL)
                .gpu(new Gpu("g4", 0), end, end + 600, age -> 100, LEFT_ITS_LABEL, NEIGHBOUR)
                .gpu(new Gpu("g5", 0), earlier, end, age -> 0, LEFT_ITS_LABEL)
                .gpu(new Gpu("g6", 0), earlier, start - 120, age -> 90, REQUEUED)
                .gpu(new Gpu("g6", 0), start, end, age -> 0, REQUEUED)
                .gpu(new Gpu("g7", 0), earlier, end, age -> 0, REQUEUED_BESIDE_ITS_LABEL)
                .gpu(new Gpu("g7", 1), start, end, age -> 70, REQUEUED_BESIDE_ITS_LABEL)
                .openMetrics();
    }

    private static List<RunInterval> spans(Site site) {
        return Stream.of(
                        job(site, PLAIN, "g1,g2", 3L).setNodes(2L),
                        job(site, MIG, "m1", 2L),
                        job(site, SHARING, "g3", null).setAllocTres("cpu=4,gres/shard=2"),
                        job(site, ALSO_SHARING, "g3", null).setAllocTres("cpu=4,gres/shard=2"),
                        job(site, LEFT_ITS_LABEL, "g4", 1L),
                        job(site, REQUEUED, "g6", 1L).setRestartCount(1L),
                        job(site, REQUEUED_BESIDE_ITS_LABEL, "g7", 1L).setRestartCount(1L),
                        job(site, UNSEEN, "g8", 1L))
                .map(run -> RunInterval.of(run.build()))
                .toList();
    }

    private static Run.Builder job(Site site, long id, String nodes, Long gpus) {
        return EndedRuns.of("alpha", id, start(site), start(site) + LENGTH)
                .setNodeList(nodes)
                .setGpus(gpus);
    }

    private static long start(Site site) {
        return 1_780_020_000 + site.ordinal() * 7200L;
    }

    private static Run run(Site site, long id) {
        return spans(site).get((int) id - 1).run();
    }

    private static StatsSummary answer(Site site, long id) throws Exception {
        return summarizer().one(RunInterval.of(run(site, id)), () -> {});
    }

    private static Run with(Run run, StatsSummary answer) {
        return new LiveSummaries.Answer(answer, null).addedTo(run);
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
