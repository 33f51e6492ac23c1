package weir.deploy.api.waiting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.streams.views.index.SampleRuns.completed;
import static weir.streams.views.index.SampleRuns.pending;
import static weir.streams.views.index.SampleRuns.running;
import static weir.streams.views.index.SampleRuns.task;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import weir.deploy.cli.protocol.Goal;
import weir.deploy.cli.protocol.WaitOutcome;
import weir.schemas.JobRef;
import weir.schemas.avro.Run;

class WaitProgressTest {
    private static final long T = 1_798_000_000;
    private static final Instant NOW = Instant.ofEpochSecond(T + 100);
    private static final WaitVerdict REACHED = WaitVerdict.certainly(WaitOutcome.REACHED);
    private static final WaitVerdict ENDED = WaitVerdict.certainly(WaitOutcome.ENDED);

    private WaitProgress progress;

    @Test
    void finishedMeansCompleted() {
        await("7", Goal.FINISHED);

        assertThat(hear(pending(7, T))).isEqualTo(WaitVerdict.NOT_YET);
        assertThat(hear(running(7, T, T))).isEqualTo(WaitVerdict.NOT_YET);
        assertThat(hear(completed(7, T, T + 9).setState("COMPLETING"))).isEqualTo(WaitVerdict.NOT_YET);
        assertThat(hear(completed(7, T, T + 9).setState("TIMEOUT"))).isEqualTo(ENDED);
        assertThat(hear(completed(7, T, T + 9))).isEqualTo(REACHED);
    }

    @Test
    void aJobThatFailedHasStartedButOneCancelledWhilePendingHasNot() {
        await("7", Goal.STARTED);

        assertThat(hear(pending(7, T).setState("CANCELLED").setEndTime(T + 5))).isEqualTo(ENDED);
        assertThat(hear(completed(7, T, T + 9).setState("FAILED"))).isEqualTo(REACHED);
    }

    @Test
    void aStartIsHeldBackBrieflyForItsNodeList() {
        await("7", Goal.STARTED);

        assertThat(hear(running(7, T, T).setNodeList(null)))
                .isEqualTo(new WaitVerdict(WaitOutcome.REACHED, NOW.plusSeconds(10)));
        assertThat(hear(running(7, T, T))).isEqualTo(REACHED);
    }

    @Test
    void aJobThatIsNeverHeardOfIsUnknownAfterTheGrace() {
        await("7", Goal.FINISHED);

        assertThat(hear(completed(8, T, T + 1))).isEqualTo(new WaitVerdict(WaitOutcome.UNKNOWN, NOW.plusSeconds(15)));
    }

    @Test
    void aRequeueOrAResizeIsNotAnEnd() {
        await("7", Goal.FINISHED);

        assertThat(hear(completed(7, T, T + 10).setState("REQUEUED"))).isEqualTo(WaitVerdict.NOT_YET);
        assertThat(hear(completed(7, T + 10, T + 20).setState("RESIZING"))).isEqualTo(WaitVerdict.NOT_YET);
        assertThat(hear(completed(7, T + 20, T + 30))).isEqualTo(REACHED);
    }

    @Test
    void aPreemptedJobIsGivenTimeToBeRequeued() {
        await("7", Goal.FINISHED);

        assertThat(hear(completed(7, T, T + 99).setState("PREEMPTED")))
                .isEqualTo(new WaitVerdict(WaitOutcome.ENDED, NOW.plusSeconds(44)));
        assertThat(hear(pending(7, T + 100))).isEqualTo(WaitVerdict.NOT_YET);
    }

    @Test
    void slurmIsAskedBeforeAPreemptionThatWasHeardLateCountsAsTheEnd() {
        await("7", Goal.FINISHED);

        hear(completed(7, T - 900, T - 800).setState("PREEMPTED"));

        assertThat(progress.nextCheck()).isEqualTo(Instant.ofEpochSecond(T - 800 + 45));
        assertThat(progress.verdictUntilChecked()).isEqualTo(WaitVerdict.NOT_YET);
        progress.checked(NOW);
        assertThat(progress.nextCheck()).isEqualTo(Instant.MAX);
        assertThat(progress.verdict().outcome()).isEqualTo(WaitOutcome.ENDED);
    }

    @Test
    void anOldFailureDoesNotCountWhileAProvisionalRunGivesWayToItsIdentifiedOne() {
        await("7", Goal.FINISHED);
        hear(completed(7, T - 500, T - 400).setState("FAILED"));
        hear(running(7, T, T).setRunKey("lab/7/~" + T).setProvisional(true));

        progress.forget("lab/7/~" + T, NOW);

        assertThat(progress.verdict().from()).isEqualTo(NOW.plusSeconds(15));
        assertThat(hear(completed(7, T - 300, T + 50))).isEqualTo(REACHED);
    }

    @Test
    void anArrayIsFinishedWhenEveryTaskThatEverWaitedIs() {
        await("10", Goal.FINISHED);
        hear(waiting("1-3"));
        hear(task(completed(11, T, T + 1), 10, 1));

        assertThat(hear(task(completed(10, T, T + 3), 10, 3)).from()).isEqualTo(NOW.plusSeconds(15));
        assertThat(hear(task(completed(12, T, T + 2), 10, 2))).isEqualTo(REACHED);
        assertThat(hear(task(completed(12, T, T + 2), 10, 2).setState("FAILED")))
                .isEqualTo(ENDED);
    }

    @Test
    void anArrayKnownOnlyFromHooksIsNotFinishedBeforeItsLastTask() {
        await("10", Goal.FINISHED);

        assertThat(hear(task(completed(11, T, T + 1), 10, 1))).isEqualTo(WaitVerdict.NOT_YET);
        assertThat(hear(task(completed(10, T, T + 2), 10, 2))).isEqualTo(REACHED);
    }

    @Test
    void oneTaskIsFollowedOutOfTheSharedRecord() {
        await("10_2", Goal.STARTED);

        assertThat(hear(waiting("1-3"))).isEqualTo(WaitVerdict.NOT_YET);
        assertThat(hear(waiting("3"))).isEqualTo(new WaitVerdict(WaitOutcome.ENDED, NOW.plusSeconds(15)));
        assertThat(hear(task(running(12, T, T), 10, 2))).isEqualTo(REACHED);
    }

    @Test
    void cancellingTheWaitingTasksEndsTheArray() {
        await("10", Goal.STARTED);

        assertThat(hear(waiting("1-50%2").setState("CANCELLED").setEndTime(T + 1)))
                .isEqualTo(ENDED);
    }

    @Test
    void anEarlierJobWithTheSameIdDoesNotCount() {
        long longAgo = T - 90 * 86_400;
        await("10", Goal.FINISHED);
        hear(task(completed(11, longAgo, longAgo + 1), 10, 1).setState("FAILED"));
        hear(task(completed(10, longAgo, longAgo + 2), 10, 2));
        hear(completed(10, T - 5, T)
                .setCluster("other")
                .setRunKey("other/10/" + (T - 5))
                .setState("FAILED"));

        assertThat(hear(completed(10, T, T + 1))).isEqualTo(REACHED);
    }

    @Test
    void slurmIsAskedTwiceBeforeAJobCountsAsUnknown() {
        await("7", Goal.FINISHED);
        assertThat(progress.nextCheck()).isEqualTo(NOW.plusSeconds(2));
        assertThat(progress.verdictUntilChecked()).isEqualTo(WaitVerdict.NOT_YET);

        progress.checked(NOW.plusSeconds(2));
        assertThat(progress.nextCheck()).isEqualTo(NOW.plusMillis(7500));
        assertThat(progress.verdictUntilChecked()).isEqualTo(new WaitVerdict(WaitOutcome.UNKNOWN, Instant.MAX));

        progress.checked(NOW.plusSeconds(8));
        assertThat(progress.nextCheck()).isEqualTo(Instant.MAX);
    }

    @Test
    void tasksThatWereCancelledBeforeTheWaitBeganEndItOnceSlurmHasNoneOfThem() {
        for (String job : List.of("10", "10_2")) {
            await(job, Goal.FINISHED);
            hear(task(completed(11, T, T + 1), 10, 1));
            assertThat(hear(task(completed(10, T, T + 3), 10, 4).setArrayTasksQueued("2-4%1")))
                    .isEqualTo(new WaitVerdict(WaitOutcome.ENDED, NOW.plusSeconds(15)));

            progress.checked(progress.nextCheck());
            assertThat(progress.verdict()).isEqualTo(ENDED);
            assertThat(progress.nextCheck()).isEqualTo(Instant.MAX);
        }
    }

    @Test
    void namedTasksThatWeirHasNotHeardOfAreAskedFor() {
        await("10_[1-2]", Goal.FINISHED);
        hear(task(completed(11, T, T + 1), 10, 1));
        assertThat(progress.nextCheck()).isEqualTo(NOW.plusSeconds(2));

        hear(task(completed(12, T, T + 1), 10, 2));
        assertThat(progress.nextCheck()).isEqualTo(Instant.MAX);
    }

    @Test
    void taskThatHasEndedDoesNotWaitForTheSharedRecordToSaySo() {
        await("10_2", Goal.FINISHED);
        hear(waiting("1-3"));

        assertThat(hear(task(completed(12, T, T + 1), 10, 2))).isEqualTo(REACHED);
    }

    @Test
    void tasksOfAnEarlierArrayWithTheSameIdAreNotMissed() {
        long longAgo = T - 90 * 86_400;
        await("10", Goal.FINISHED);
        hear(task(completed(10, longAgo, longAgo + 2), 10, 9).setArrayTasksQueued("1-9"));

        assertThat(hear(completed(10, T, T + 1))).isEqualTo(REACHED);
    }

    private static Run.Builder waiting(String tasks) {
        return pending(10, T).setArrayJobId(10L).setArrayTasks(tasks).setDisplayId("10_[" + tasks + "]");
    }

    private void await(String job, Goal goal) {
        progress = new WaitProgress(
                JobRef.parse(job), goal, new GracePeriods(Duration.ofSeconds(15), Duration.ofSeconds(45)), NOW);
    }

    private WaitVerdict hear(Run.Builder run) {
        progress.hear(run.build(), NOW);
        return progress.verdict();
    }
}
