package weir.streams.views.report;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.schemas.slurm.Size.GIB;
import static weir.schemas.stats.Summaries.pack;

import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import weir.schemas.avro.Run;
import weir.streams.views.report.Report.Advice;
import weir.streams.views.report.Report.Kind;
import weir.streams.views.report.Report.Source;

class ReporterTest {
    private static final String NODE = "'cpus':4,'total_time':3600,'total_memory':8589934592,'used_memory':7516192768";
    private static final String GPUS = "'gpu_utilization':{'0':80,'1':60},'gpu_total_memory':{'0':100,'1':100},"
            + "'gpu_used_memory':{'0':50,'1':30}";

    private final Reporter reporter = Reporter.standard();

    static Run.Builder run() {
        return Run.newBuilder()
                .setRunKey("alpha/7/1000")
                .setCluster("alpha")
                .setJobId(7)
                .setDisplayId("7")
                .setPartition("cpu")
                .setState("COMPLETED")
                .setStartTime(1000L)
                .setEndTime(2000L)
                .setElapsedSeconds(1000L)
                .setTimeLimitMinutes(20L)
                .setNodes(1L)
                .setCpus(4L)
                .setMemoryBytes(8 * GIB);
    }

    @Test
    void requeuedGpuJobWithGpuDataOnOneNodeOnlyShowsTheRestAsUnknown() {
        var run = run().setNodes(2L)
                .setGpus(2L)
                .setStatsSummary(pack("{'total_time':1000,'gpus':2,'nodes':{'g01':{" + NODE + "," + GPUS + "},'g02':{"
                        + NODE + "}}}"));

        assertThat(ReportText.of(reporter.report(run.build()), 10)).isEqualTo("""
                  CPU        [##################..]   90.0%  02:00:00 of 02:13:20 core time
                  Memory     [##################..]     88%  14.00 GiB of 16.00 GiB
                  GPU        [##############......]     70%  mean of 2 GPUs
                  GPU memory [########............]     40%  80 B of 200 B
                  Time limit [#################...]     83%  00:16:40 of 00:20:00

                CPU and memory by node
                  g01        [##################..]   90.0%  7.00 GiB of 8.00 GiB
                  g02        [##################..]   90.0%  7.00 GiB of 8.00 GiB

                Utilisation and memory by GPU
                  g01 GPU 0  [################....]     80%  50 B of 100 B
                  g01 GPU 1  [############........]     60%  30 B of 100 B
                  g02 GPU ?  [                    ] unknown  memory unknown

                Figures from Prometheus samples, by jobstats' formulas.
                """);

        var onItsOwnNode = reporter.report(run.setNodes(1L).setNodeList("g02").build());
        assertThat(onItsOwnNode.nodes()).extracting(Report.Node::name).containsExactly("g02");
        assertThat(percent(onItsOwnNode, Kind.GPU)).isEqualTo("unknown");
        assertThat(percent(onItsOwnNode, Kind.CPU)).isEqualTo("90.0%");
        assertThat(onItsOwnNode.advice()).isEmpty();
    }

    @Test
    void nodeWithoutUsedMemoryCostsOnlyThatFigureAndTheAdvice() {
        var run = run().setStatsSummary(
                        pack("{'total_time':1000,'nodes':{'c1':{'cpus':4,'total_time':4,'total_memory':9}}}"));

        var report = reporter.report(run.build());
        assertThat(percent(report, Kind.CPU)).isEqualTo("0.1%");
        assertThat(percent(report, Kind.MEMORY)).isEqualTo("unknown");
        assertThat(report.advice()).isEmpty();

        var helped = reporter.report(run.setMemoryEfficiency(12.5).build());
        assertThat(percent(helped, Kind.MEMORY)).isEqualTo("12.50%");
        assertThat(helped.notes()).singleElement().asString().contains("that figure is accounting's");
    }

    @Test
    void samplesOfGpusAloneAreCombinedWithAccountingForFiguresAndAdvice() {
        String gpus = pack("{'total_time':1000,'gpus':2,'nodes':{'g1':{" + GPUS.replace("60", "0") + "}}}");
        Run run = run().setGpus(2L)
                .setPartialSummary(gpus.replace("JS1:", "WS1:"))
                .setGpuPeakPercent(100.0)
                .setCpuEfficiency(75.5)
                .setMemoryBytes(400 * GIB)
                .setMemoryUsedBytes(4 * GIB)
                .setMemoryEfficiency(1.0)
                .build();
        var report = reporter.report(run);

        assertThat(report.source()).isEqualTo(Source.COMBINED);
        assertThat(report.figures())
                .extracting(Report.Figure::percentText)
                .containsExactly("75.50%", "1.00%", "40%", "40%", "83%");
        assertThat(report.advice()).extracting(Advice::name).containsExactly("gpu-unused");
        assertThat(reporter.facts(run).number(AdviceFact.CPU)).isEqualTo(75.5);
        assertThat(reporter.facts(run).number(AdviceFact.MEMORY_USED_GIB)).isEqualTo(4);
        assertThat(report.nodes()).isEmpty();
        assertThat(report.notes()).isEmpty();
    }

    @Test
    void completedJobWithThePartitionsLimitHasNoTimePercentage() {
        var report = reporter.report(run().setTimeLimitMinutes(null)
                .setTimeLimitText("Partition_Limit")
                .setStatsSummary(pack("{'total_time':1000,'nodes':{'c1':{" + NODE + "}}}"))
                .build());

        assertThat(report.figure(Kind.TIME).orElseThrow())
                .isEqualTo(new Report.Figure(Kind.TIME, null, "unknown", "ran 00:16:40 of the partition's limit"));
    }

    @Test
    void jobCancelledBeforeItStartedGetsAReportWithoutFigures() {
        var report = reporter.report(run().setState("CANCELLED")
                .setStartTime(null)
                .setElapsedSeconds(0L)
                .build());

        assertThat(report.source()).isEqualTo(Source.NONE);
        assertThat(ReportText.of(report, 10)).isEqualTo("The job never ran, so there are no figures.\n");
    }

    @Test
    void withoutSamplesItGivesAccountingsFiguresAndSaysSo() {
        var report = reporter.report(run().setStatsSummary("JS1:None")
                .setGpus(1L)
                .setCpuEfficiency(98.58)
                .setMemoryEfficiency(140.0)
                .build());

        assertThat(report.figures())
                .extracting(Report.Figure::percentText)
                .containsExactly("98.58%", "140.00%", "unknown", "83.33%");
        assertThat(ReportText.of(report, 10)).contains("Figures from Slurm's accounting", "has no samples");
    }

    @Test
    void jobOfAFewSecondsIsToldOnlyWhatKilledIt() {
        var run = run().setElapsedSeconds(5L).setCpuEfficiency(1.0).setMemoryEfficiency(1.0);

        assertThat(reporter.report(run.build()).advice()).isEmpty();
        assertThat(reporter.report(run.setState("OUT_OF_MEMORY").build()).advice())
                .extracting(Advice::sbatch)
                .containsExactly("#SBATCH --mem=16G");
    }

    @Test
    void utilisationOnTheSitesMigNodesIsUnknown() {
        var run = run().setGpus(2L)
                .setStatsSummary(pack("{'total_time':1000,'nodes':{'m1':{" + NODE + "," + GPUS + "}}}"));

        var report = new Reporter(AdviceRules.of(Map.of()), Set.of("m1")).report(run.build());

        assertThat(percent(report, Kind.GPU)).isEqualTo("unknown");
        assertThat(percent(report, Kind.GPU_MEMORY)).isEqualTo("40%");
    }

    @Test
    void nodeNamesCannotSteerATerminal() {
        var run = run().setStatsSummary(
                        pack("{'total_time':1000,'nodes':{'a\\u001b[2J\\n':{" + NODE + "},'b':{" + NODE + "}}}"));

        assertThat(ReportText.of(reporter.report(run.build()), 10)).contains("  a?[2J      [#");
    }

    @Test
    void adviceOnTheTimeLimitLeavesOutASuspension() {
        var run = run().setEndTime(2600L)
                .setSuspendedSeconds(600)
                .setTimeLimitMinutes(60L)
                .setStatsSummary(pack("{'total_time':1600,'gpus':0,'nodes':{'c01':{" + NODE + "}}}"));

        assertThat(reporter.report(run.build()).advice())
                .anySatisfy(advice -> assertThat(advice.text()).contains("needed 00:16:40"));
    }

    private static String percent(Report report, Kind kind) {
        return report.figure(kind).orElseThrow().percentText();
    }
}
