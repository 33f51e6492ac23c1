package weir.streams.topology.dispatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static weir.schemas.avro.MailType.ENDED;
import static weir.streams.fold.SampleEvents.T0;
import static weir.streams.fold.SampleEvents.mail;
import static weir.streams.topology.dispatch.LoneDispatcher.ended;
import static weir.streams.topology.testing.Pipeline.TOPICS;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.LookupKeys;
import weir.schemas.avro.ArrayDigest;
import weir.schemas.avro.Run;
import weir.schemas.avro.TaskOutcome;
import weir.streams.avro.KnownRun;
import weir.streams.topology.testing.Pipeline;

class DispatcherMemoryTest {
    private static final long DAY = 86_400;
    private static final String RUNS = "group-runs";

    @TempDir
    private Path directory;

    private LoneDispatcher weir;

    @AfterEach
    void stop() {
        weir.close();
    }

    @Test
    void loadedHistoryIsNeitherStoredNorPassedOn() {
        weir = new LoneDispatcher(directory, true, false);

        LongStream.range(1, 100).forEach(job -> weir.publish(ended(job, -DAY).setImported(true)));

        assertThat(weir.written()).isEmpty();
    }

    @Test
    void loadedHistoryAsksForItsStatisticsOnceHoweverOftenItIsLoaded() {
        weir = new LoneDispatcher(directory, true, true);

        for (int load = 0; load < 3; load++) {
            weir.publish(ended(1, -DAY).setImported(true));
            assertThat(weir.keys("run-timers")).isEmpty();
            weir.advance(Duration.ofDays(20));
        }

        assertThat(weir.take(TOPICS.statsBacklog())).hasSize(1);
        assertThat(weir.keys(RUNS)).isEmpty();
    }

    @Test
    void afterADayOnlyOpenRunsAreHeldAndAReplayNeitherRepeatsNorCopiesAnything() {
        weir = new LoneDispatcher(directory, true, true);
        Instant heard = weir.now;
        weir.publish(ended(1, 0));
        weir.publish(ended(2, 0).setState("RUNNING").setEndTime(null));
        weir.pass(6);
        assertThat(weir.take(TOPICS.statsRequests())).hasSize(1);
        assertThat(weir.keys(RUNS)).hasSize(2);

        for (Duration later : List.of(Duration.ofDays(2), Pipeline.RETENTION)) {
            weir.publish(ended(2, 0).setState("RUNNING").setEndTime(null));
            weir.advance(later);
            weir.publish(ended(1, 0), heard);
            weir.pass(6);
            assertThat(weir.keys(RUNS)).allMatch(key -> key.startsWith("lab/2|"));
        }

        assertThat(weir.counted).hasSize(1);
        assertThat(weir.take(TOPICS.statsRequests())).isEmpty();
        assertThat(weir.take(TOPICS.statsBacklog())).isEmpty();
    }

    @Test
    void lateCallGetsTheFiguresOfARunThatIsNoLongerHeld() {
        weir = new LoneDispatcher(directory, false, false);
        weir.publish(ended(1, 0));
        weir.advance(Duration.ofDays(3));
        assertThat(weir.keys(RUNS)).isEmpty();

        weir.ask(mail(ENDED, 1, 0));

        assertThat(weir.takeNotices())
                .singleElement()
                .satisfies(notice -> assertThat(notice.getRuns())
                        .extracting(Run::getCpuEfficiency)
                        .containsExactly(50.0));
    }

    @Test
    void runThatALoadClosesIsNoLongerHeldAsOpen() {
        weir = new LoneDispatcher(directory, false, false);
        weir.publish(ended(1, -DAY).setImported(true).setState("RUNNING").setEndTime(null));
        assertThat(weir.keys(RUNS)).hasSize(1);

        weir.publish(ended(1, -DAY).setImported(true));

        assertThat(weir.keys(RUNS)).isEmpty();
    }

    @Test
    void whatAnExportAsksForGoesToTheBacklog() {
        weir = new LoneDispatcher(directory, true, true);

        weir.publish(ended(1, -2 * DAY).setComplete(false), weir.now.minus(Duration.ofDays(2)));
        weir.publish(ended(2, -9 * DAY).setComplete(false), weir.now.minus(Duration.ofDays(9)));
        weir.publish(ended(3, 0).setComplete(false));
        weir.pass(6);

        assertThat(weir.take(TOPICS.accountingRequests()))
                .extracting(entry -> entry.value.getJobId(), entry -> LookupKeys.isBacklog(entry.key))
                .containsExactlyInAnyOrder(tuple(1L, true), tuple(3L, false));
        assertThat(weir.take(TOPICS.statsBacklog()))
                .extracting(entry -> entry.value.getRun().getJobId())
                .containsExactly(2L);
        assertThat(weir.take(TOPICS.statsRequests())).isEmpty();
    }

    @Test
    void hugeArrayIsReadInStepsOldTasksIncludedAndItsListsAreCut() {
        weir = new LoneDispatcher(directory, true, false);
        int tasks = 50_000;
        for (long task = 0; task < tasks; task++) {
            var run = ended(10 + task, task < tasks - 100 ? -9 * DAY : 0)
                    .setArrayJobId(10L)
                    .setArrayTaskId(task)
                    .setState(task % 2 == 0 ? "COMPLETED" : "FAILED");
            if (task < tasks - 100) {
                weir.index(run.build());
            } else {
                weir.publish(run);
            }
        }
        var request = mail(ENDED, 10, 0, "SLURM_ARRAY_TASK_COUNT", "" + tasks);
        request.setArraySummary(true);
        request.setArrayJobId(10L);

        weir.ask(request);
        weir.ask(mail(ENDED, 7, 0));
        weir.publish(ended(7, 0));
        assertThat(weir.takeNotices()).as("another mail meanwhile").hasSize(1);
        for (int step = 1; step < 30; step++) {
            assertThat(weir.runsRead).isLessThanOrEqualTo(2000 * step);
            weir.advance(Duration.ofMillis(20));
        }

        ArrayDigest digest = weir.takeNotices().get(0).getDigest();
        assertThat(digest.getOutcomes()).extracting(TaskOutcome::getCount).containsExactly(25_000L, 25_000L);
        assertThat(digest.getFailedTasks()).startsWith("1,3,5,").endsWith(",…").hasSizeLessThan(300);
        assertThat(digest.getCpuEfficiency().getCount()).isEqualTo(tasks);
    }

    @Test
    void copiesThatRelease010KeptGoInStepsAlsoAcrossAKillAndItsMailIsNotRepeated() {
        weir = new LoneDispatcher(directory, true, false);
        weir.publish(ended(1, 0));
        weir.ask(mail(ENDED, 1, 0));
        assertThat(weir.takeNotices()).hasSize(1);
        for (long job = 1000; job < 4000; job++) {
            // The first are open, so that beginning again would get nowhere.
            Run run = ended(job, -9 * DAY)
                    .setImported(job % 2 == 0)
                    .setState(job < 1600 ? "RUNNING" : "COMPLETED")
                    .build();
            long heard = 1000 * (run.getImported() ? T0 : T0 - 9 * DAY);
            weir.store(RUNS).put("lab/" + job + "|" + run.getRunKey(), new KnownRun(run, heard));
        }

        for (int start = 0; start < 7; start++) {
            int before = weir.keys(RUNS).size();
            weir.restart(Duration.ZERO);
            weir.advance(Duration.ofMillis(100));
            assertThat(weir.keys(RUNS)).hasSizeGreaterThanOrEqualTo(before - 500);
        }

        assertThat(weir.keys(RUNS)).hasSize(601);
        weir.ask(mail(ENDED, 1, 0));
        weir.pass(10);
        assertThat(weir.takeNotices()).isEmpty();
    }

    @Test
    void mailAndLookupsThatBeganToWaitUnderAClockADayAheadDoNotWaitADay() {
        weir = new LoneDispatcher(directory, true, false);
        weir.advance(Duration.ofDays(1));
        weir.publish(ended(1, 0).setComplete(false));
        weir.ask(mail(ENDED, 1, 0));

        weir.restart(Duration.ofDays(-1));
        // The driver gets its stores back only after the start, so other news must stand in for the timers' own look.
        weir.ask(mail(ENDED, 2, 0));
        weir.publish(ended(1, 0).setComplete(false).setNodeList("c1"));
        weir.pass(6);
        assertThat(weir.take(TOPICS.accountingRequests()))
                .extracting(entry -> entry.value.getJobId())
                .containsExactlyInAnyOrder(1L, 2L);
        assertThat(weir.takeNotices()).isEmpty();

        weir.pass(115);
        assertThat(weir.takeNotices()).hasSize(2);
    }
}
