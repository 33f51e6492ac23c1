package weir.streams.views.sizing;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Clock;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.Run;
import weir.schemas.avro.Sample;
import weir.schemas.slurm.Size;
import weir.streams.views.cluster.ClusterView;
import weir.streams.views.cluster.NodeSizes;
import weir.streams.views.cluster.Samples;
import weir.streams.views.index.SampleRuns;
import weir.streams.views.index.TimeRange;

class SizingTest {
    private static final long T0 = 1_780_000_000;
    private static final int LATER_RUNS = 30;

    private final ClusterView cluster = new ClusterView(Clock.systemUTC());

    /**
     * Each series has its own size and spread, and grows or shrinks by up to a half. One in five has a second, larger
     * kind of input, one run in a hundred needs double, and one series in four had too little memory for a tenth of its runs.
     */
    @ParameterizedTest
    @ValueSource(ints = {5, 10, 30, 100, 300})
    void advisedMemoryFitsAtLeast95PercentOfLaterRuns(int learnt) {
        var random = new Random(learnt);
        int series = learnt > 30 ? 100 : 400;
        long memoryFitted = 0;
        long timeFitted = 0;
        long timeAdvised = 0;
        double[] excess = new double[series];
        for (int made = 0; made < series; made++) {
            long[] memory = needs(random, learnt + LATER_RUNS, Size.GIB * Math.exp(3.5 * random.nextDouble()));
            long[] time = needs(random, learnt + LATER_RUNS, 1800 * Math.exp(3 * random.nextDouble()));
            long[] sorted = Arrays.stream(memory, 0, learnt).sorted().toArray();
            long limit = random.nextInt(4) == 0 ? sorted[learnt * 9 / 10 - 1] : 4 * sorted[learnt - 1];
            Sizing sizing = size(IntStream.range(0, learnt)
                    .mapToObj(at -> run(at, time[at], Math.min(limit, memory[at]))
                            .setMemoryBytes(limit)
                            .setState(memory[at] > limit ? "OUT_OF_MEMORY" : "COMPLETED")));
            long advised = requireNonNull(sizing.memory().advised());
            long advisedTime = requireNonNullElse(sizing.time().advised(), 0L);
            // After a kill for memory, five runs leave too few run times for any advice.
            timeAdvised += advisedTime > 0 ? LATER_RUNS : 0;
            memoryFitted += Arrays.stream(memory, learnt, memory.length)
                    .filter(need -> need <= advised)
                    .count();
            timeFitted += Arrays.stream(time, learnt, time.length)
                    .filter(need -> need <= advisedTime)
                    .count();
            excess[made] = (double) advised
                    / Arrays.stream(memory, learnt, memory.length).max().orElseThrow();
        }
        Arrays.sort(excess);
        double percent = 100.0 * memoryFitted / (series * LATER_RUNS);
        System.out.printf(
                Locale.ROOT,
                "From %d runs, the memory fitted %.1f%% of %d later runs and the time %.1f%%. The median advice was %.2f times the largest later peak.%n",
                learnt,
                percent,
                series * LATER_RUNS,
                100.0 * timeFitted / timeAdvised,
                excess[series / 2]);

        assertThat(percent).isGreaterThanOrEqualTo(95);
        assertThat(excess[series / 2]).isLessThan(2);
    }

    private static long[] needs(Random random, int runs, double usual) {
        double spread = 0.05 + 0.45 * random.nextDouble();
        double drift = Math.log(1.5) * (1.5 * random.nextDouble() - 0.5);
        double larger = random.nextInt(5) == 0 ? 0.2 : 0.01;
        return IntStream.range(0, runs)
                .mapToLong(at -> Math.round(usual
                        * Math.exp(spread * random.nextGaussian() + drift * at / runs)
                        * (random.nextDouble() < larger ? 2 : 1)))
                .toArray();
    }

    @Test
    void killsAreCountedAndRaiseTheAdviceAboveTheirLimit() {
        Sizing sizing = size(IntStream.range(0, 24).mapToObj(at -> switch (at) {
            case 3 -> run(at, 10, 8 * Size.GIB).setState("OUT_OF_MEMORY");
            case 4 ->
                run(at, 10, 9 * Size.GIB).setState("FAILED").setExitSignal(9L).setMemoryEfficiency(112.5);
            case 5 -> run(at, 7210, Size.GIB).setState("TIMEOUT");
            case 6 -> run(at, 1, 1).setState("FAILED").setExitCode(1L);
            default -> run(at, 3000, 3 * Size.GIB);
        }));

        assertThat(sizing.sbatch())
                .containsExactly("#SBATCH --mem=14G", "#SBATCH --time=03:00:00", "#SBATCH --cpus-per-task=2");
        assertThat(sizing.summary())
                .isEqualTo(
                        "Of 24 runs, 20 completed, 2 ran out of memory and 1 timed out. 1 ended in other ways or had another number of nodes, and is left out. 20 of the 20 completed runs would have fitted this request.");
    }

    @Test
    void oneRunawayAmongManyDoesNotSizeTheRest() {
        Sizing sizing = size(IntStream.range(0, 200).mapToObj(at -> run(at, 600, at == 190 ? 7 * Size.GIB : Size.GIB)));

        assertThat(sizing.memory().option()).isEqualTo("--mem=1280M");
        assertThat(sizing.fitted()).isEqualTo(199);
    }

    @Test
    void killOfTheLatestRunRaisesTheAdviceHoweverManyCompleted() {
        Sizing sizing = size(IntStream.range(0, 200)
                .mapToObj(at -> run(at, 600, Size.GIB).setState(at == 199 ? "OUT_OF_MEMORY" : "COMPLETED")));

        assertThat(sizing.memory().option()).isEqualTo("--mem=12G");
    }

    @Test
    void fewRunsOrNoFiguresGiveNoAdviceAndSaySo() {
        assertThat(size(IntStream.range(0, 4).mapToObj(at -> run(at, 600, Size.GIB)))
                        .summary())
                .contains("too little history");
        assertThat(size(IntStream.range(0, 9)
                                .mapToObj(at ->
                                        run(at, 600, 1).setMemoryUsedBytes(null).setCpuEfficiency(null)))
                        .sbatch())
                .containsExactly("#SBATCH --time=00:15:00");
    }

    @Test
    void memoryIsForEachNodeOfTheLatestLayout() {
        Sizing sizing = size(IntStream.range(0, 20)
                .mapToObj(at -> run(at, 600, 16 * Size.GIB).setNodes(at < 10 ? 1L : 4L)));

        assertThat(sizing.sbatch()).containsExactly("#SBATCH --mem=6G", "#SBATCH --time=00:15:00");
    }

    @Test
    void coresOfSeveralTasksAreNotAdvisedForEachOfThem() {
        Sizing ofOne =
                size(IntStream.range(0, 9).mapToObj(at -> run(at, 600, Size.GIB).setMaxRssBytes(Size.GIB)));
        Sizing ofEight =
                size(IntStream.range(0, 9).mapToObj(at -> run(at, 600, Size.GIB).setMaxRssBytes(Size.GIB / 8)));

        assertThat(ofOne.cores().option()).isEqualTo("--cpus-per-task=2");
        assertThat(ofEight.cores().option()).isNull();
        assertThat(ofEight.cores().text()).contains("2 cores would have done", "lower --ntasks");
    }

    @Test
    void adviceAboveTheLatestRequestWarnsOfThePartitionsLimits() {
        Sizing sizing = size(IntStream.range(0, 9).mapToObj(at -> run(at, 7000, Size.GIB)));

        assertThat(sizing.time().text()).contains("The partition may not allow so much");
        assertThat(sizing.memory().text()).doesNotContain("partition");
    }

    @Test
    void memoryIsNeverMoreThanThePartitionsLargestNodeHas() {
        cluster.accept(Sample.newBuilder()
                .setCluster(run(0, 1, 1).getCluster())
                .setKind(Samples.NODES)
                .setSampleTime(T0)
                .setIntervalSeconds(60)
                .setNodes(List.of(node("c1", "cpu", 8000), node("c2", "cpu,big", 9000), node("m1", "big", 64_000)))
                .build());

        Sizing onSmallNodes = size(IntStream.range(0, 9)
                .mapToObj(at -> run(at, 600, 7 * Size.GIB).setPartition("cpu")));
        Sizing onLargeNodes = size(IntStream.range(0, 9)
                .mapToObj(at -> run(at, 600, 7 * Size.GIB).setPartition("big")));

        assertThat(onSmallNodes.memory().option()).isEqualTo("--mem=9000M");
        assertThat(onSmallNodes.memory().text()).contains("no node of the partition has more");
        assertThat(onLargeNodes.memory().option()).isEqualTo("--mem=10G");
    }

    private static NodeStatus node(String name, String partitions, long memoryMib) {
        return new NodeStatus(name, partitions, "idle", "IDLE", "idle", 8L, 0L, memoryMib, 0L, 0L, null, null, false);
    }

    private static Run.Builder run(int number, long seconds, long bytes) {
        return SampleRuns.completed(number + 1L, T0 + number, T0 + number + seconds)
                .setJobName("align")
                .setCpus(8L)
                .setCpuEfficiency(22.0)
                .setMemoryBytes(8 * Size.GIB)
                .setMemoryUsedBytes(bytes)
                .setTimeLimitMinutes(120L);
    }

    private Sizing size(Stream<Run.Builder> runs) {
        return new RunSeries(runs.map(Run.Builder::build).iterator(), TimeRange.ALWAYS, bytes -> {})
                .largest(1, 1, new NodeSizes(cluster))
                .get(0);
    }
}
