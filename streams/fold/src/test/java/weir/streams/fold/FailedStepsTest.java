package weir.streams.fold;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import weir.schemas.Events;
import weir.schemas.avro.Event;
import weir.schemas.avro.HookCall;
import weir.schemas.avro.HookKind;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.Size;

class FailedStepsTest {
    @Test
    void firstStepThatFailedCountsAndNotTheScriptThatPassedItOn() {
        Run run = Folded.of(ended(
                        10,
                        step("batch", "FAILED", 1, 0),
                        step("0", "CANCELLED", 0, 15),
                        step("10", "FAILED", 1, 0),
                        step("2", "CANCELLED", 0, 11)))
                .onlyRun();

        assertThat(run)
                .extracting(Run::getFailedStepId, Run::getFailedStepExit, Run::getFailedStepCount)
                .containsExactly("2", "0:11", 2L);
    }

    @Test
    void stepKilledAboveItsOwnMemoryRanOutOfIt() {
        Step killed = step("3", "CANCELLED", 0, 9);
        killed.setAllocTres("cpu=1,mem=30M");
        killed.setMaxRssBytes(35 * Size.MIB);

        assertThat(Folded.of(ended(10, step("0", "FAILED", 1, 0), killed)).onlyRun())
                .extracting(Run::getFailedStepId, Run::getFailedStepState)
                .containsExactly("3", "OUT_OF_MEMORY");
    }

    @Test
    void correctedStepGivesWayToTheNextInEitherOrder() {
        Event early = ended(10, step("0", "FAILED", 1, 0), step("1", "FAILED", 2, 0));
        Event late = ended(20, step("0", "COMPLETED", 0, 0), step("1", "FAILED", 2, 0));

        assertThat(Folded.of(early, late).onlyRun())
                .isEqualTo(Folded.of(late, early).onlyRun())
                .extracting(Run::getFailedStepId, Run::getFailedStepCount)
                .containsExactly("1", 1L);
    }

    @Test
    void batchJobThatNamesNoOutputHasSlurmsDefault() {
        assertThat(afterProlog(Map.of("SLURM_JOB_STDIN", "/dev/null")).getDefaultOutput())
                .isTrue();
        assertThat(afterProlog(Map.of("SLURM_JOB_STDIN", "/dev/null", "SLURM_JOB_STDOUT", "x"))
                        .getDefaultOutput())
                .isFalse();
        assertThat(afterProlog(Map.of()).getDefaultOutput()).isFalse();
    }

    private static Run afterProlog(Map<String, String> env) {
        return Folded.of(Events.of("lab", 7, SampleEvents.stamp(1), new HookCall(HookKind.PROLOG, env)))
                .onlyRun();
    }

    private static Event ended(long asOf, Step... steps) {
        Event event = SampleEvents.ended(7, 0, 1, 5, row -> row.setSteps(List.of(steps)));
        event.setStamp(SampleEvents.stamp(asOf));
        return event;
    }

    private static Step step(String id, String state, long code, long signal) {
        return Step.newBuilder(SampleEvents.step(id, 1, 1, 1))
                .setState(state)
                .setExitCode(code)
                .setExitSignal(signal)
                .build();
    }
}
