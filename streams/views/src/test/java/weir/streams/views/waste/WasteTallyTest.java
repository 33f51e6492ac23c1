package weir.streams.views.waste;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static weir.schemas.slurm.Size.GIB;
import static weir.schemas.stats.Summaries.pack;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import weir.schemas.avro.Run;
import weir.streams.views.index.TimeRange;
import weir.streams.views.report.AdviceRules;
import weir.streams.views.report.Reporter;
import weir.streams.views.usage.RunFilter;
import weir.streams.views.waste.Waste.Hours;

class WasteTallyTest {
    private static final long HOUR = 3600;
    private static final long START = 500_000 * HOUR;
    private static final long NOW = START + 10 * HOUR;

    @Test
    void idleGpusDidNothingAndUnusedHoursCountTheRestToo() {
        Waste waste = waste(run(1).setGpus(4L).setStatsSummary(gpus("'0':75,'1':0,'2':0.1")));

        assertThat(waste.gpus()).isEqualTo(new Hours(6, 2, 2));
        assertThat(waste.unusedGpuHours()).isCloseTo(0.5 + 2 + 1.998, within(1e-9));
        assertThat(waste.cores()).isEqualTo(new Hours(16, 12, 0));
        assertThat(waste.memory()).isEqualTo(new Hours(20, 10, 0));
    }

    @Test
    void peakOfZeroNoSamplesAndADisbelievedNodeAreUnratedAndNotIdle() {
        var unrated = new Hours(0, 0, 2);
        Run idle = run(1).setGpus(1L).setStatsSummary(gpus("'0':0")).build();
        var onMig = new PeriodWaste(
                new Reporter(AdviceRules.of(Map.of()), Set.of("g1")), TimeRange.ALWAYS, RunFilter.ALL, NOW);

        assertThat(waste(run(1).setGpus(1L).setGpuPeakPercent(0.0)).gpus()).isEqualTo(unrated);
        assertThat(waste(run(1).setGpus(1L).setStatsSummary("JS1:None")).gpus()).isEqualTo(unrated);
        assertThat(onMig.of(idle).orElseThrow().gpus()).isEqualTo(unrated);
    }

    @Test
    void runningJobIsUnratedUpToNow() {
        Waste waste = waste(run(1).setState("RUNNING")
                .setEndTime(null)
                .setElapsedSeconds(null)
                .setTimeLimitMinutes(6000L));

        assertThat(waste.cores()).isEqualTo(new Hours(0, 0, 80));
    }

    @Test
    void useAboveTheAllocationOffsetsNoOtherRunsWaste() {
        assertThat(waste(run(1).setMemoryEfficiency(140.0)).memory().idle()).isZero();
    }

    @Test
    void cardOfAShardIsNotTheRunsToWaste() {
        var shard = run(1).setGpus(null).setAllocTres("cpu=8,gres/shard=1").setStatsSummary(gpus("'0':0"));

        assertThat(waste(shard).gpus().held()).isZero();
        assertThat(waste(shard.setAllocTres("cpu=8")).gpus()).isEqualTo(new Hours(2, 2, 0));
    }

    @Test
    void onlyTheTimeWithinThePeriodCountsAndNoSuspension() {
        Run run = run(1).setSuspensions(START + "-" + (START + HOUR / 2))
                .setSuspendedSeconds(HOUR / 2)
                .build();

        assertThat(during(0, START + HOUR).of(run).orElseThrow().cores()).isEqualTo(new Hours(4, 3, 0));
        assertThat(during(START + 2 * HOUR, NOW).of(run)).isEmpty();
    }

    @Test
    void eachResourceHasItsOwnWorst() {
        List<Run> runs = List.of(
                run(1).setUserName("cores").setCpus(64L).build(),
                run(2).setUserName("memory").setMemoryBytes(900 * GIB).build(),
                run(3).setUserName("slow")
                        .setGpus(3L)
                        .setStatsSummary(gpus("'0':1,'1':1,'2':1"))
                        .build(),
                run(4).setUserName("idle")
                        .setGpus(1L)
                        .setStatsSummary(gpus("'0':0"))
                        .build());

        assertThat(users(runs, WasteOrder.GPU)).containsExactly("idle", "slow", "cores", "memory");
        assertThat(users(runs, WasteOrder.CPU)).containsExactly("cores", "idle", "slow", "memory");
        assertThat(users(runs, WasteOrder.MEMORY)).containsExactly("memory", "idle", "slow", "cores");
    }

    @Test
    void listOfRunsKeepsOnlyTheWorstAndTotalsThemAll() {
        var kept = new AtomicInteger();
        var tally = new WasteTally(WasteDimension.parse("job"), WasteOrder.CPU, 2, kept::incrementAndGet);
        for (long id = 1; id <= 100; id++) {
            Run.Builder run = run(id).setCpus(id * 37 % 101);
            tally.add(run.build(), waste(run), List.of());
        }

        // 30 and 60 times 37 leave 100 and 99.
        assertThat(tally.rows()).map(row -> row.names().get(0)).containsExactly("30", "60");
        assertThat(tally.total().cores().held()).isEqualTo(2 * 5050);
        assertThat(kept).hasValue(2);
    }

    @Test
    void accountsRowIncludesThoseBelowItAndTheTotalCountsThemOnce() {
        var tally = new WasteTally(WasteDimension.parse("account"), WasteOrder.GPU, 10, () -> {});
        tally.add(run(1).setAccount("astro").build(), waste(run(1)), List.of("physics"));
        tally.add(run(2).setAccount("physics").build(), waste(run(2)), List.of());

        assertThat(tally.rows())
                .map(row -> row.names() + " " + row.waste().runs())
                .containsExactly("[physics] 2", "[astro] 1");
        assertThat(tally.total().runs()).isEqualTo(2);
    }

    private static List<String> users(List<Run> runs, WasteOrder order) {
        var tally = new WasteTally(List.of(WasteDimension.USER), order, 10, () -> {});
        runs.forEach(run -> tally.add(run, waste(Run.newBuilder(run)), List.of()));
        return tally.rows().stream().map(row -> row.names().get(0)).toList();
    }

    private static Waste waste(Run.Builder run) {
        return during(0, NOW + HOUR).of(run.build()).orElseThrow();
    }

    private static PeriodWaste during(long start, long end) {
        return new PeriodWaste(Reporter.standard(), new TimeRange(start, end), RunFilter.ALL, NOW);
    }

    private static String gpus(String percents) {
        return pack("{'total_time':7200,'nodes':{'g1':{'gpu_utilization':{" + percents + "}}}}");
    }

    /** For two hours it uses a quarter of its 8 cores, and half of its 10 GB. */
    private static Run.Builder run(long id) {
        return Run.newBuilder()
                .setRunKey("alpha/" + id + "/" + START)
                .setCluster("alpha")
                .setJobId(id)
                .setDisplayId(Long.toString(id))
                .setState("COMPLETED")
                .setStartTime(START)
                .setEndTime(START + 2 * HOUR)
                .setElapsedSeconds(2 * HOUR)
                .setCpus(8L)
                .setGpus(0L)
                .setMemoryBytes(10 * GIB)
                .setCpuEfficiency(25.0)
                .setMemoryEfficiency(50.0);
    }
}
