package weir.connectors.slurm.accounting;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.connectors.slurm.accounting.worker.UntrackedGpus;
import weir.connectors.slurm.scheduler.CannedSlurm;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.testing.Captures;
import weir.streams.fold.Folded;
import weir.streams.fold.Seff;
import weir.streams.fold.usage.Charges;
import weir.streams.views.cluster.ClusterView;
import weir.streams.views.report.Report;
import weir.streams.views.report.ReportText;
import weir.streams.views.report.Reporter;

/** From a site's sacct file, through the fold, to the figures and the advice. */
class FileFiguresTest {
    private static final String SERIAL = Captures.text("sites/one-cpu-two-threads.psv");
    private static final String SAMPLED = Captures.text("sites/step-cpu-only-in-tres.psv");

    private final List<String> problems = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();

    @Test
    void cpuTimeThatOnlyTheSamplesShowCountsAndSeffsFigureStaysSlurms() throws IOException {
        Run run = load(SAMPLED).onlyRun();

        assertThat(run.getCpuEfficiency()).isEqualTo(95);
        assertThat(run.getTotalCpuMicros()).isEqualTo(50_000);
        assertThat(Seff.ofTotalCpu(run)).isZero();
        assertThat(advice(run)).isEmpty();
        assertThat(ReportText.of(Reporter.standard().report(run), 10))
                .contains("95.00%  07:36:00 of 08:00:00", "TRESUsageInTot");
    }

    @ParameterizedTest
    @CsvSource({"00:59:58", "213503982334-14:25:51", "00:00:00"})
    void samplesThatAreCloseToTotalCpuOrSenselessChangeNothing(String sampled) throws IOException {
        Run run = load(SERIAL.replace("cpu=00:59:24", "cpu=" + sampled)).onlyRun();

        assertThat(run.getCpuEfficiency()).isEqualTo(49.5);
        assertThat(run.getCpuUsedMicros()).isNull();
    }

    @Test
    void energyColumnOfAFileIsTheJobsOwnAndNotItsStepsSum() throws IOException {
        String file = Captures.text("sites/gpuutil-of-four.psv")
                .replace("|JobName", "|JobName|ConsumedEnergyRaw")
                .replace("|train", "|train|5400000")
                .replace("|batch", "|batch|5400000");

        assertThat(Reporter.standard().report(load(file).onlyRun()).energy().kilowattHours())
                .isEqualTo(1.5);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            ConsumedEnergy                   ; 1.25M         ; 1250000
            ConsumedEnergy                   ; 101,63K       ; 101630
            ConsumedEnergy                   ; 870           ; 870
            ConsumedEnergy                   ; lots          ;
            ConsumedEnergy|ConsumedEnergyRaw ; 1.25M|1254321 ; 1254321
            """)
    void roundedEnergyIsReadUnlessTheExactOneIsThere(String titles, String cells, Long joules) throws IOException {
        String file = Captures.text("sites/gpuutil-of-four.psv")
                .replace("|JobName", "|JobName|" + titles)
                .replace("|train", "|train|" + cells)
                .replace("|batch", "|batch|" + cells);

        assertThat(load(file).onlyRun().getConsumedEnergyJoules()).isEqualTo(joules);
    }

    @Test
    void slurmsGpuFiguresAreShownAsThePeaksThatTheyAre() throws IOException {
        String file = Captures.text("sites/gpuutil-of-four.psv");
        Run run = load(file).onlyRun();

        assertThat(run.getGpuEfficiency()).isNull();
        assertThat(ReportText.of(Reporter.standard().report(run), 10))
                .contains("GPU peak   [####################]     99%  4 GPUs, GPU memory peak 150.00 GiB")
                .contains("do not show how much of the time they were busy")
                .doesNotContain("Energy");

        Report zero = Reporter.standard()
                .report(load(file.replace("gpuutil=396", "gpuutil=0")).onlyRun());
        assertThat(zero.notes()).anyMatch(note -> note.contains("cards that it cannot measure"));
        assertThat(zero.advice()).isEmpty();
    }

    @Test
    void aJobThatFillsItsOneCpuIsNotBlamedForTheCoresOtherThread() throws IOException {
        Run run = load(SERIAL).onlyRun();

        assertThat(run.getCpuEfficiency()).isEqualTo(49.5);
        assertThat(advice(run)).isEmpty();
    }

    @Test
    void aJobThatWasGivenAWholeNodeIsToldSoAndNotToAskForItsOneCpu() throws IOException {
        Run run = load(SERIAL.replace("billing=2,cpu=2", "billing=64,cpu=64")).onlyRun();

        assertThat(advice(run)).singleElement().satisfies(advice -> {
            assertThat(advice.text()).contains("It asked for 1 core and was given 63 more");
            assertThat(advice.sbatch()).isNull();
        });
    }

    @Test
    void aSerialJobThatAskedForTwoCpusIsToldToAskForOne() throws IOException {
        Run run = load(SERIAL.replace("|1|2|1||n1", "|1|2|2||n1")).onlyRun();

        assertThat(advice(run)).extracting(Report.Advice::sbatch).contains("#SBATCH --ntasks=1 --cpus-per-task=1");
    }

    @Test
    void theMemoryThatAJobAskedForIsNotSuggestedToIt() throws IOException {
        // With --mem-per-cpu, the second thread doubles the memory too.
        Run run = load(SERIAL.replace("cpu=1,mem=4G", "cpu=1,mem=5G").replace("cpu=2,mem=4G", "cpu=2,mem=10G"))
                .onlyRun();

        assertThat(advice(run))
                .extracting(Report.Advice::name, Report.Advice::sbatch)
                .containsExactly(tuple("memory-over-requested", null));
    }

    @Test
    void withoutTheSuspendedColumnARunIsChargedWhatElapsedSays() throws IOException {
        List<Run> runs = load(Captures.text("sites/no-suspended-column.psv")).runs();

        assertThat(runs).extracting(Run::getSuspendedSeconds).containsExactly(10_800L, 10_800L);
        assertThat(runs.stream().mapToLong(FileFiguresTest::coreSeconds).sum()).isEqualTo(48 * 3600);
    }

    @Test
    void aStepsSuspensionFollowsFromElapsedToo() throws IOException {
        var steps = load(SERIAL.replace("|01:00:00|", "|00:40:00|")).steps();

        assertThat(steps.values()).extracting(Step::getSuspendedSeconds).containsExactly(1200L);
    }

    @Test
    void aRunningJobWithAnEndWasCutAndIsRefused() throws IOException {
        assertThat(load(Captures.text("sites/truncated-october.psv")).runs()).isEmpty();
        assertThat(problems)
                .singleElement()
                .asString()
                .startsWith("2: job 2101 is RUNNING")
                .contains("without -T");
    }

    @Test
    void aFileThatBeginsOrEndsExactlyAtMidnightIsDoubted() throws IOException {
        load(Captures.text("sites/truncated-november.psv"));
        load(Captures.text("sites/truncated-october.psv").replace("RUNNING", "COMPLETED"));
        load(SERIAL);

        assertThat(notes).hasSize(2).allMatch(note -> note.startsWith("2: ") && note.contains("without -T"));
        assertThat(problems).isEmpty();
    }

    @Test
    void anElapsedTimeBeyondTheSpanPointsToTheZone() throws IOException {
        load("JobID|Start|End|Elapsed\n1|2026-10-25T01:00:00|2026-10-25T04:00:00|04:00:00\n");

        assertThat(notes).singleElement().asString().contains("--time-zone");
    }

    @ParameterizedTest
    @CsvSource({
        "ElapsedRaw,3.600",
        "ElapsedRaw,3.6",
        "NCPUS,1.024",
        "NCPUS,1.000",
        "TimelimitRaw,1.000",
        "MaxRSS,512.000",
        "ReqMem,4.096"
    })
    void aNumberWithASpreadsheetsSeparatorIsRefusedByItsCell(String column, String value) throws IOException {
        String file = "JobID;State;" + column + ";JobName\n1;COMPLETED;2.0;a\n2;COMPLETED;" + value + ";b\n";

        assertThat(load(file).runs()).extracting(Run::getJobName).containsExactly("a");
        assertThat(problems).singleElement().asString().startsWith("3: " + column + " is \"" + value + "\"");
    }

    @Test
    void aStepWhoseIdLostItsZeroDoesNotReplaceAnother() throws IOException {
        var folded = load("JobID;Start;TotalCPU\n7;1780000000;\n7.1;1780000001;00:05\n7.1;1780000010;00:09\n");

        assertThat(folded.onlyRun().getTotalCpuMicros()).isEqualTo(5_000_000);
        assertThat(problems).singleElement().asString().startsWith("4: step 1 comes again");
    }

    @Test
    void aZeroThatMeansNoLimitOrNotMeasuredGivesNoPercentage() throws IOException {
        Run unlimited = load(SERIAL.replace("mem=4G", "mem=0").replace("01:10:00", "00:00:00"))
                .onlyRun();
        Run unmeasured = load(SERIAL.replace("3500M", "0")).onlyRun();

        assertThat(unlimited)
                .extracting(Run::getMemoryBytes, Run::getMemoryEfficiency, Run::getTimeLimitMinutes)
                .containsOnlyNulls();
        assertThat(unmeasured)
                .extracting(Run::getMemoryUsedBytes, Run::getMemoryEfficiency)
                .containsOnlyNulls();
    }

    @ParameterizedTest
    @CsvSource({"gres/shard=2", "gres/shard:a100=2", "gres/mps=50"})
    void aJobWithPartOfAGpuIsNotJudgedAsOneWithNone(String part) throws IOException {
        Run run = load(SAMPLED.replace("07:36:00", "01:00:00").replace("billing=8,", part + ","))
                .onlyRun();

        assertThat(run.getGpus()).isNull();
        assertThat(advice(run)).isEmpty();
    }

    @Test
    void aRunOnANodeWithUntrackedGpusHasAnUnknownNumberOfThem(@TempDir Path dir) throws Exception {
        var clock = Clock.systemUTC();
        var view = new ClusterView(clock);
        var slurm = CannedSlurm.in(dir, "alpha")
                .prints("sinfo", "")
                .prints("squeue", "")
                .prints("sdiag", "")
                .showsNodes(Captures.text("sites/gpus-not-in-tres.nodes.txt"))
                .script("sacct", """
                        for argument; do
                          case $argument in
                            --version) exit ;;
                            --helpformat) echo JobIDRaw Cluster State Submit Start End NodeList AllocTRES; exit ;;
                            --delimiter=*) delimiter=${argument#*=} ;;
                          esac
                        done
                        printf '%s~alpha~COMPLETED~1780000000~1780000000~1780003600~%s~cpu=8~\\n' 1 'g[21-22]' 2 c1 | sed "s/~/$delimiter/g"
                        """);
        slurm.poll(clock.instant(), Duration.ofMinutes(2)).samples().forEach(view::accept);
        var settings = new SacctAccounting.Settings(dir.resolve("sacct").toString(), Duration.ofMinutes(2), null);
        var folded = new Folded();

        try (var source = new UntrackedGpus(new SacctAccounting(settings, clock), view)) {
            source.lookUp(
                    "alpha",
                    List.of(new Lookup("alpha", 1L, false, 0L)),
                    job -> job.eventsOfFile().forEach(folded::add));
        }

        assertThat(folded.runs()).extracting(Run::getGpus).containsExactly(null, 0L);
    }

    private static List<Report.Advice> advice(Run run) {
        return Reporter.standard().report(run).advice();
    }

    private static long coreSeconds(Run run) {
        var charge = Charges.of(run);
        return (charge.getEndTime() - charge.getStartTime() - charge.getUnplacedPauseSeconds()) * charge.getCpus();
    }

    private Folded load(String file) throws IOException {
        var folded = new Folded();
        SacctFile.read(
                new ByteArrayInputStream(file.getBytes(UTF_8)), () -> "alpha", ZoneOffset.UTC, new SacctFile.Sink() {
                    @Override
                    public void row(JobWithSteps row) {
                        row.eventsOfFile().forEach(folded::add);
                    }

                    @Override
                    public void problem(long line, String reason) {
                        problems.add(line + ": " + reason);
                    }

                    @Override
                    public void note(long line, String text) {
                        notes.add(line + ": " + text);
                    }
                });
        return folded;
    }
}
