package weir.streams.fold;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.schemas.slurm.Size.GIB;
import static weir.streams.fold.SampleEvents.T0;
import static weir.streams.fold.SampleEvents.ended;
import static weir.streams.fold.SampleEvents.stamp;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import weir.schemas.Events;
import weir.schemas.avro.DbdStepComplete;
import weir.schemas.avro.DbdUsage;
import weir.schemas.avro.Event;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;

class GpuPeaksTest {
    private static final String FOUR = "cpu=4,gres/gpu=4,node=1";

    @Test
    void eachStepIsSetAgainstItsOwnGpusAndTheHighestCounts() {
        Run run = Folded.of(job(FOUR, step("batch", FOUR, 120, 9), step("0", "cpu=1,gres/gpu=2", 150, 7)))
                .onlyRun();

        assertThat(run.getGpuPeakPercent()).isEqualTo(75);
        assertThat(run.getGpuPeakMemoryBytes()).isEqualTo(9 * GIB);
        assertThat(run.getGpuEfficiency()).isNull();
    }

    @Test
    void stepThatDoesNotListItsGpusIsTakenToHaveTheJobs() {
        assertThat(Folded.of(job(FOUR, step("0", null, 90, 1))).onlyRun().getGpuPeakPercent())
                .isEqualTo(22.5);
    }

    @Test
    void tasksThatTakeTurnsOnAGpuDoNotPassAHundred() {
        assertThat(Folded.of(job(FOUR, step("0", FOUR, 790, 1))).onlyRun().getGpuPeakPercent())
                .isEqualTo(100);
    }

    @Test
    void zerosOfAJobWithoutGpusAreNoFigures() {
        Run run = Folded.of(job("cpu=4,node=1", step("0", "cpu=4", 0, 0))).onlyRun();

        assertThat(run.getGpuPeakPercent()).isNull();
        assertThat(run.getGpuPeakMemoryBytes()).isNull();
    }

    @Test
    void wireNamesThemByTheSitesOwnIdsAndACorrectionCanLowerThem() {
        Event row = job(FOUR, step("0", FOUR, 400, 9));
        var end = DbdStepComplete.newBuilder()
                .setDbIndex(0)
                .setJobSubmitTime(T0)
                .setStartTime(T0 + 1)
                .setEndTime(T0 + 100)
                .setUsage(new DbdUsage(
                        1L, 0L, 0L, 0L, List.of(1007L, 1003L), List.of(), List.of(GIB, 200L), List.of(), List.of()))
                .setTresNames(Map.of("1003", "gres/gpuutil", "1007", "gres/gpumem"))
                .build();
        Event later = Events.of("lab", 1, stamp(5000), end);

        for (Folded folded : List.of(Folded.of(row, later), Folded.of(later, row))) {
            assertThat(folded.onlyRun().getGpuPeakPercent()).isEqualTo(50);
            assertThat(folded.onlyRun().getGpuPeakMemoryBytes()).isEqualTo(GIB);
        }
    }

    private static Event job(String tres, Step... steps) {
        return ended(1, 0, 0, 100, row -> {
            row.setAllocTres(tres);
            row.setSteps(List.of(steps));
        });
    }

    private static Step step(String id, String tres, long percents, long gibibytes) {
        Step step = SampleEvents.step(id, 1, 1, 1);
        step.setAllocTres(tres);
        step.setGpuPercentTotal(percents);
        step.setGpuMemoryBytes(gibibytes * GIB);
        return step;
    }
}
