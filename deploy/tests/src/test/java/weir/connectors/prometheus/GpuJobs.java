package weir.connectors.prometheus;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import weir.deploy.tests.testing.GpuSeries;
import weir.deploy.tests.testing.GpuSeries.Gpu;
import weir.deploy.tests.testing.GpuSeries.Site;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsSummary;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.streams.views.alerts.GpuWindow;

/** The same awkward GPU jobs at each kind of site, with what they did. Each site has hours of its own. */
final class GpuJobs {
    static final long LENGTH = 1800;

    static final long PLAIN = 1;
    static final long MIG = 2;
    static final long SHARING = 3;
    static final long ALSO_SHARING = 4;
    static final long LEFT_ITS_LABEL = 5;
    static final long REQUEUED = 6;
    static final long REQUEUED_BESIDE_ITS_LABEL = 7;
    static final long UNSEEN = 8;
    static final long NEIGHBOUR = 99;

    /** The mean utilisation of each job's GPUs. The plain job's first works for 20 of its 30 minutes, at 90%. */
    private static final Map<Long, Map<String, Double>> EXPECTED = Map.of(
            PLAIN, Map.of("g1/0", 60.0, "g1/1", 0.0, "g2/3", 50.0),
            MIG, Map.of("m1/1.0", 80.0, "m1/1.1", 0.0),
            SHARING, Map.of("g3/0", 40.0),
            ALSO_SHARING, Map.of("g3/0", 40.0),
            LEFT_ITS_LABEL, Map.of("g4/0", 10.0),
            REQUEUED, Map.of("g6/0", 0.0),
            REQUEUED_BESIDE_ITS_LABEL, Map.of("g7/1", 70.0),
            UNSEEN, Map.of());

    private GpuJobs() {}

    /** @param answers in the order of {@link #spans} */
    static void assertFigures(Site site, List<StatsSummary> answers) {
        List<RunInterval> spans = spans(site);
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

    /** As they are seen at their last moment, while they still run. */
    static void assertIdleGpus(Site site, GpuCurves curves) throws Exception {
        List<RunInterval> windows = spans(site).stream()
                .map(span -> new RunInterval(
                        Run.newBuilder(span.run())
                                .setState("RUNNING")
                                .setEndTime(null)
                                .build(),
                        span.start(),
                        span.end()))
                .toList();

        assertThat(curves.curves(windows, curves.shortestStep()))
                .map(run -> GpuWindow.of(run, start(site), start(site) + LENGTH, 0.9))
                .map(use -> use == null ? "unknown" : use.idle() + " of " + use.gpus())
                .containsExactly("1 of 3", "1 of 2", "0 of 1", "0 of 1", "0 of 1", "1 of 1", "0 of 1", "unknown");
    }

    static String series(Site site) {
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

    static List<RunInterval> spans(Site site) {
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

    static Run.Builder job(Site site, long id, String nodes, Long gpus) {
        return EndedRuns.of("alpha", id, start(site), start(site) + LENGTH)
                .setNodeList(nodes)
                .setGpus(gpus);
    }

    static long start(Site site) {
        return 1_780_020_000 + site.ordinal() * 7200L;
    }

    static Run run(Site site, long id) {
        return spans(site).get((int) id - 1).run();
    }

    static Run with(Run run, StatsSummary answer) {
        return new LiveSummaries.Answer(answer, null).addedTo(run);
    }
}
