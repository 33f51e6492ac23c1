package weir.streams.fold;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static weir.schemas.avro.HookKind.EPILOG;
import static weir.schemas.avro.HookKind.PROLOG;
import static weir.streams.fold.Folded.inEveryOrder;
import static weir.streams.fold.SampleEvents.T0;
import static weir.streams.fold.SampleEvents.ended;
import static weir.streams.fold.SampleEvents.hook;
import static weir.streams.fold.SampleEvents.jobcomp;
import static weir.streams.fold.SampleEvents.pending;
import static weir.streams.fold.SampleEvents.running;
import static weir.streams.fold.SampleEvents.stamp;
import static weir.streams.fold.SampleEvents.step;

import java.util.List;
import org.junit.jupiter.api.Test;
import weir.schemas.Events;
import weir.schemas.avro.Run;
import weir.schemas.avro.Suspension;
import weir.schemas.avro.Vanished;
import weir.schemas.slurm.Size;

class JobFoldTest {
    @Test
    void epilogAloneGivesAProvisionalRunWithNoOutcome() {
        var run = Folded.of(hook(EPILOG, 5, 30)).onlyRun();

        assertThat(run.getProvisional()).isTrue();
        assertThat(run.getState()).isEqualTo("COMPLETING");
        assertThat(run.getExitCode()).isNull();
        assertThat(run.getElapsedSeconds()).isNull();
        assertThat(run.getCpuEfficiency()).isNull();
    }

    @Test
    void hooksWithoutTimesFindTheirAttemptsOfARequeuedJob() {
        var runs = inEveryOrder(
                        hook(PROLOG, 5, 1),
                        hook(EPILOG, 5, 11),
                        hook(PROLOG, 5, 22),
                        hook(EPILOG, 5, 37),
                        jobcomp(5, "PENDING", 0, 1, 11),
                        ended(5, 11, 22, 37))
                .runs();

        assertThat(runs)
                .extracting(Run::getRunKey, Run::getState, Run::getElapsedSeconds)
                .containsExactly(tuple("lab/5/" + T0, "REQUEUED", 10L), tuple("lab/5/" + (T0 + 11), "COMPLETED", 15L));
    }

    @Test
    void nextAttemptsEpilogIsNotTakenForALateCallOfTheLast() {
        var runs = inEveryOrder(hook(EPILOG, 5, 11), jobcomp(5, "PENDING", 0, 1, 11), hook(EPILOG, 5, 37))
                .runsOf(5);

        assertThat(runs).extracting(Run::getState).containsExactly("REQUEUED", "COMPLETING");
    }

    @Test
    void reusedIdIsAnotherRun() {
        var earlier = ended(5, 0, 1, 11, row -> row.setUid(2002L));

        var runs = inEveryOrder(earlier, hook(PROLOG, 5, 9_000_000), hook(EPILOG, 5, 9_000_100))
                .runsOf(5);

        assertThat(runs)
                .extracting(Run::getUid, Run::getElapsedSeconds)
                .containsExactly(tuple(2002L, 10L), tuple(1001L, 100L));
    }

    @Test
    void hooksThatWereHeldUpForHoursMakeNoSecondRun() {
        assertThat(inEveryOrder(ended(5, 0, 1, 11), hook(PROLOG, 5, 9000), hook(EPILOG, 5, 9000))
                        .onlyRun()
                        .getEndTime())
                .isEqualTo(T0 + 11);
    }

    @Test
    void resizeClosesOneRowAndOpensAnother() {
        var runs = inEveryOrder(
                        hook(PROLOG, 35, 2),
                        jobcomp(35, "RESIZING", 0, 5, 5),
                        jobcomp(35, "COMPLETED", 0, 5, 9),
                        hook(EPILOG, 35, 9))
                .runs();

        assertThat(runs)
                .extracting(Run::getState, Run::getSubmitTime, Run::getStartTime, Run::getEndTime)
                .containsExactly(tuple("RESIZING", T0, T0 + 2, T0 + 5), tuple("COMPLETED", T0 + 5, T0 + 5, T0 + 9));
    }

    @Test
    void limitThatIsRaisedAndLoweredAgainEndsLow() {
        var run = inEveryOrder(
                        pending(3, 0, 1, row -> row.setTimeLimit("10")),
                        pending(3, 0, 2, row -> row.setTimeLimit("20")),
                        pending(3, 0, 3, row -> row.setTimeLimit("10")),
                        pending(3, 0, 4, row -> row.setTimeLimit(null)))
                .onlyRun();

        assertThat(run.getTimeLimitMinutes()).isEqualTo(10);
    }

    @Test
    void finishedRunStaysFinishedWhateverComesLater() {
        assertThat(inEveryOrder(ended(5, 0, 1, 11), running(5, 0, 1, 99, row -> {}))
                        .onlyRun()
                        .getState())
                .isEqualTo("COMPLETED");
    }

    @Test
    void suspendedTimeIsNotRunTime() {
        var open = running(6, 0, 0, 12, row -> {
            row.setState("SUSPENDED");
            row.setSuspensions(List.of(new Suspension(T0 + 10, null)));
        });
        var closed = ended(
                6,
                0,
                0,
                100,
                row -> row.setSuspensions(List.of(new Suspension(T0 + 10, T0 + 30), new Suspension(T0 + 30, T0 + 35))));

        assertThat(Folded.of(open).onlyRun().getSuspensions()).isEqualTo((T0 + 10) + "-");
        var run = inEveryOrder(open, closed, closed).onlyRun();
        assertThat(run.getSuspendedSeconds()).isEqualTo(25);
        assertThat(run.getElapsedSeconds()).isEqualTo(75);
    }

    @Test
    void stepsOfARowWithoutSubmitTimeMoveToTheIdentifiedRun() {
        var folded = inEveryOrder(ended(5, 0, 1, 11, row -> row.setSubmitTime(null)), pending(5, 0, 0, row -> {}));

        assertThat(folded.onlyRun().getCpuEfficiency()).isEqualTo(50);
        assertThat(folded.steps()).containsOnlyKeys("lab/5/" + T0 + "/batch");
    }

    @Test
    void correctedStepLowersThePeak() {
        var correction = ended(5, 0, 1, 11, row -> row.setSteps(List.of(step("batch", 0, 256 * Size.MIB, 1))));
        correction.setStamp(stamp(50));

        var run = inEveryOrder(ended(5, 0, 1, 11), correction).onlyRun();

        assertThat(run.getMemoryEfficiency()).isEqualTo(25);
        assertThat(run.getTotalCpuMicros()).isZero();
    }

    @Test
    void memoryOfAStepWithManyTasksIsTheirSum() {
        var run = Folded.of(ended(7006, 0, 0, 53, row -> {
                    row.setAllocTres("cpu=8,mem=16000M,node=1");
                    row.setSteps(List.of(
                            step("batch", 15_000, 20_264 * Size.KIB, 1),
                            step("extern", 0, 1052 * Size.KIB, 1),
                            step("0", 417_800_000, 1_947_276 * Size.KIB, 8)));
                }))
                .onlyRun();

        assertThat(Size.readable(run.getMemoryUsedBytes())).isEqualTo("14.86 GiB");
        assertThat(run.getMemoryEfficiency()).isEqualTo(95.08);
        assertThat(run.getCpuEfficiency()).isEqualTo(98.58);
    }

    @Test
    void memoryFollowsTheSeffOfTheClustersRelease() {
        assertThat(memoryEfficiencyOn("22.05.8")).isEqualTo(80);
        assertThat(memoryEfficiencyOn("24.05.8")).isEqualTo(40);
        assertThat(memoryEfficiencyOn("24.11.0")).isEqualTo(25);
        assertThat(memoryEfficiencyOn(null)).isEqualTo(25);
    }

    @Test
    void jobCancelledWhilePendingHasNoFigures() {
        var run = Folded.of(pending(7001, 0, 9, row -> {
                    row.setState("CANCELLED");
                    row.setStartTime(0L);
                    row.setEndTime(T0 + 9);
                    row.setTimeLimit("Partition_Limit");
                }))
                .onlyRun();

        assertThat(run.getComplete()).isTrue();
        assertThat(run.getStartTime()).isNull();
        assertThat(run.getTimeLimitText()).isEqualTo("Partition_Limit");
        assertThat(run)
                .extracting(Run::getCpuEfficiency, Run::getMemoryEfficiency, Run::getTimeEfficiency)
                .containsOnlyNulls();
    }

    @Test
    void runThatSlurmForgotIsClosedUntilASourceSpeaksAgain() {
        var seen = running(5, 0, 1, 10, row -> {});
        var vanished = Events.of("lab", 5, stamp(500), new Vanished(T0, T0 + 1));

        assertThat(inEveryOrder(seen, vanished).onlyRun().getEndTime()).isEqualTo(T0 + 500);
        assertThat(inEveryOrder(seen, vanished, running(5, 0, 1, 600, row -> {}))
                        .onlyRun()
                        .getState())
                .isEqualTo("RUNNING");
        assertThat(inEveryOrder(seen, vanished, ended(5, 0, 1, 20)).onlyRun().getEndTime())
                .isEqualTo(T0 + 20);
    }

    private static Double memoryEfficiencyOn(String release) {
        var step = step("0", 0, 100 * Size.MIB, 4);
        step.setTotalRssBytes(250 * Size.MIB);
        return Folded.of(ended(1, 0, 0, 10, row -> {
                    row.setSlurmVersion(release);
                    row.setReqTres("mem=500M");
                    row.setAllocTres("cpu=4,mem=1000M");
                    row.setSteps(List.of(step));
                }))
                .onlyRun()
                .getMemoryEfficiency();
    }
}
