package weir.streams.topology.dispatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static weir.schemas.avro.HookKind.EPILOG;
import static weir.schemas.avro.MailType.BEGAN;
import static weir.schemas.avro.MailType.ENDED;
import static weir.schemas.avro.MailType.FAILED;
import static weir.streams.fold.SampleEvents.T0;
import static weir.streams.fold.SampleEvents.ended;
import static weir.streams.fold.SampleEvents.hook;
import static weir.streams.fold.SampleEvents.imported;
import static weir.streams.fold.SampleEvents.mail;
import static weir.streams.fold.SampleEvents.pending;
import static weir.streams.fold.SampleEvents.running;
import static weir.streams.fold.SampleEvents.stamp;
import static weir.streams.fold.SampleEvents.summary;
import static weir.streams.topology.testing.Pipeline.TOPICS;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.Events;
import weir.schemas.avro.DbdJobComplete;
import weir.schemas.avro.Event;
import weir.schemas.avro.Gap;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Notice;
import weir.schemas.avro.QueueEntry;
import weir.schemas.avro.Run;
import weir.schemas.avro.TaskOutcome;
import weir.schemas.avro.WriteBack;
import weir.streams.topology.testing.Pipeline;

class DispatchTopologyTest {
    @TempDir
    private Path directory;

    private Pipeline weir;

    @AfterEach
    void stop() {
        weir.close();
    }

    @Test
    void jobsThatEndInOneWindowAreLookedUpTogetherWhenItClosesThoughNothingElseHappens() {
        start(true, false);
        for (int job = 1; job <= 4; job++) {
            weir.hear(hook(EPILOG, job, job - 1));
            weir.hear(mail(ENDED, job, job - 1));
            weir.advanceTo(job);
        }
        assertThat(lookups()).isEmpty();

        weir.advanceTo(5);

        assertThat(lookups()).extracting(Lookup::getJobId).containsExactly(1L, 2L, 3L, 4L);
    }

    @Test
    void mailGoesAsSoonAsAccountingAnswersAndOnlyOnce() {
        start(true, false);
        weir.hear(mail(ENDED, 1, 0));
        weir.hear(hook(EPILOG, 1, 0));
        weir.advanceTo(5);
        assertThat(weir.notices()).isEmpty();

        weir.hear(ended(1, -20, -10, 0));
        assertThat(onlyNotice().getRuns()).extracting(Run::getCpuEfficiency).containsExactly(50.0);

        weir.hear(mail(ENDED, 1, 0));
        weir.advance(Duration.ofHours(1));
        assertThat(onlyNotice().getMissing()).isEmpty();
        assertThat(lookups()).hasSize(1);
        assertThat(weir.counted()).hasSize(1);
    }

    @Test
    void silentAccountingIsAskedWithBackOffAndTheMailGoesAtItsDeadline() {
        start(true, false);
        weir.hear(mail(ENDED, 1, 0));

        weir.advanceTo(119);
        assertThat(weir.notices()).isEmpty();
        assertThat(lookups()).as("at 5, 10, 20, 40 and 80 s").hasSize(5);

        weir.advanceTo(120);
        assertThat(onlyNotice().getMissing()).containsExactly(Gap.ACCOUNTING);
    }

    @Test
    void rowWhoseStepIsStillOnItsWayIsAskedForAgain() {
        start(true, false);
        weir.hear(mail(ENDED, 1, 0));
        weir.hear(ended(1, -20, -10, 0, row -> row.setSettled(false)));

        weir.advanceTo(10);

        assertThat(lookups()).hasSize(2);
        assertThat(weir.notices()).isEmpty();
    }

    @Test
    void runWhoseEndCameByTheRelayIsLookedUpOnlyIfTheRestStaysAway() {
        start(true, false);
        var end = DbdJobComplete.newBuilder()
                .setDbIndex(9)
                .setJobState(4)
                .setSubmitTime(T0 - 20)
                .setStartTime(T0 - 10)
                .setEndTime(T0)
                .setNodes("c1")
                .build();
        weir.hear(Events.of("lab", 1, stamp(0), end));
        weir.hear(mail(ENDED, 1, 0));

        weir.advanceTo(59);
        assertThat(lookups()).isEmpty();

        weir.advanceTo(60);
        assertThat(lookups()).hasSize(1);
    }

    @Test
    void withoutAccountingTheMailOfARelayedRunWaitsForTheRestOfTheWire() {
        start(false, false);
        var end = DbdJobComplete.newBuilder()
                .setDbIndex(9)
                .setJobState(4)
                .setSubmitTime(T0 - 20)
                .setStartTime(T0 - 10)
                .setEndTime(T0)
                .setNodes("c1")
                .build();
        weir.hear(Events.of("lab", 1, stamp(0), end));
        weir.hear(mail(ENDED, 1, 0));

        weir.advanceTo(59);
        assertThat(weir.notices()).isEmpty();

        weir.advanceTo(120);
        assertThat(onlyNotice().getMissing()).containsExactly(Gap.ACCOUNTING);
    }

    @Test
    void withoutAccountingTheMailWaitsOnlyForTheWindow() {
        start(false, false);
        weir.hear(mail(ENDED, 1, 0));
        weir.hear(hook(EPILOG, 1, 0));

        weir.advanceTo(5);

        assertThat(onlyNotice().getMissing()).containsExactly(Gap.ACCOUNTING);
        assertThat(lookups()).isEmpty();
        assertThat(weir.counted()).hasSize(1);
    }

    @Test
    void recurringJobsMailDescribesTheRunThatJustFinished() {
        start(true, false);
        weir.hear(ended(7005, -120, -70, -60), pending(7005, -60, -59, row -> {}));
        weir.hear(mail(ENDED, 7005, 0, "SLURM_JOB_RUN_TIME", "00:00:10"));
        weir.advanceTo(5);
        assertThat(weir.notices()).isEmpty();

        weir.hear(pending(7005, 0, 5, row -> {}), ended(7005, -60, -10, 0));

        assertThat(onlyNotice().getRuns()).extracting(Run::getEndTime).containsExactly(T0);
        assertThat(weir.counted()).hasSize(2);
    }

    @Test
    void beganGoesBeforeEnded() {
        start(true, false);
        weir.hear(mail(ENDED, 1, 0));
        weir.hear(mail(BEGAN, 1, -1));

        weir.hear(ended(1, -2, -1, 0));

        assertThat(weir.notices())
                .extracting(notice -> notice.getRequest().getType())
                .containsExactly(BEGAN, ENDED);
    }

    @Test
    void heterogeneousJobGetsOneMailAboutAllComponents() {
        start(true, false);
        var request = mail(ENDED, 7003, 0);
        request.setHetJobId(7003L);
        weir.hear(request);
        weir.advanceTo(5);
        assertThat(lookups())
                .extracting(Lookup::getJobId, Lookup::getWholeGroup)
                .containsExactly(tuple(7003L, true));

        weir.hear(component(0), component(1));
        weir.advanceTo(6);

        assertThat(onlyNotice().getRuns()).extracting(Run::getDisplayId).containsExactly("7003+0", "7003+1");
    }

    @Test
    void arraySummaryWaitsForEveryTaskAndCountsEachByItsLatestAttempt() {
        start(true, false);
        weir.hear(summaryMail(FAILED, 0, "SLURM_ARRAY_TASK_COUNT", "4"));
        weir.hear(
                task(11, 1, -50, "COMPLETED"),
                task(12, 2, -50, "FAILED"),
                task(10, 4, -50, "REQUEUED"),
                task(10, 4, -30, "COMPLETED"));
        weir.advanceTo(20);
        assertThat(weir.notices()).isEmpty();

        weir.hear(task(13, 3, -50, "TIMEOUT"));
        weir.advanceTo(21);

        var digest = onlyNotice().getDigest();
        assertThat(digest.getOutcomes())
                .containsExactly(
                        new TaskOutcome("COMPLETED", 2L, "1,4"),
                        new TaskOutcome("FAILED", 1L, "2"),
                        new TaskOutcome("TIMEOUT", 1L, "3"));
        assertThat(digest.getFailedTasks()).isEqualTo("2-3");
        assertThat(digest.getRequeuedCount()).isEqualTo(1);
        assertThat(digest.getElapsedSeconds().getMedian()).isEqualTo(10);
    }

    @Test
    void arrayCancelledBeforeItRanGetsOneMailThoughSlurmAsksTwice() {
        start(true, false);
        weir.hear(summaryMail(ENDED, 0));
        weir.hear(summaryMail(ENDED, 1));
        weir.hear(pending(10, -1, 0, row -> {
            row.setState("CANCELLED");
            row.setArrayJobId(10L);
            row.setArrayTasks("1-5");
            row.setStartTime(0L);
            row.setEndTime(T0);
        }));

        weir.advanceTo(10);

        var digest = onlyNotice().getDigest();
        assertThat(digest.getOutcomes()).containsExactly(new TaskOutcome("CANCELLED", 5L, "1-5"));
        assertThat(digest.getStartedCount()).isZero();
        assertThat(digest.getCpuEfficiency()).isNull();
    }

    @Test
    void oneSummaryServesMailAndWriteBackAndAReplayRepeatsNothing() {
        start(true, true);
        weir.hear(mail(ENDED, 1, 0));
        weir.hear(ended(1, -20, -10, 0));
        weir.advanceTo(5);
        assertThat(weir.values(TOPICS.statsRequests())).hasSize(1);
        assertThat(weir.notices()).isEmpty();

        weir.hear(summary(1, -20, -10));
        assertThat(weir.values(TOPICS.outbox()))
                .extracting(outgoing -> (Object) outgoing.getBody().getClass())
                .containsExactlyInAnyOrder(Notice.class, WriteBack.class);

        weir.forgetOutput();
        weir.replay();
        weir.hear(ended(1, -20, -10, 0), summary(1, -20, -10));
        weir.advanceTo(30);
        assertThat(weir.values(TOPICS.outbox())).isEmpty();
        assertThat(weir.values(TOPICS.statsRequests())).isEmpty();
        assertThat(lookups()).isEmpty();
        assertThat(weir.counted()).hasSize(1);
    }

    @Test
    void mailGoesAtItsDeadlineWithAccountingsFiguresIfPrometheusIsSilent() {
        start(true, true);
        weir.hear(mail(ENDED, 1, 0));
        weir.hear(ended(1, -20, -10, 0));

        weir.advanceTo(120);

        assertThat(onlyNotice().getMissing()).containsExactly(Gap.STATISTICS);
        assertThat(onlyNotice().getRuns()).extracting(Run::getCpuEfficiency).containsExactly(50.0);
    }

    @Test
    void historyGoesToTheBacklogUnlessItHasASummaryAndIsNotCounted() {
        start(true, true);
        weir.hear(
                imported(ended(1, -20, -10, 0)),
                imported(ended(2, -20, -10, 0, row -> row.setAdminComment("JS1:Short"))));

        weir.advanceTo(10);

        assertThat(weir.values(TOPICS.statsBacklog()))
                .extracting(request -> request.getRun().getJobId())
                .containsExactly(1L);
        assertThat(weir.values(TOPICS.statsRequests())).isEmpty();
        assertThat(weir.values(TOPICS.outbox())).isEmpty();
        assertThat(weir.counted()).isEmpty();
    }

    @Test
    void unfinishedRunIsFetchedAgainBeforeItsEventsAgeOut() {
        start(true, false);
        weir.hear(running(1, 0, 0, 0, row -> {}));

        weir.advance(Pipeline.RETENTION.dividedBy(2).plusHours(1));

        assertThat(lookups()).extracting(Lookup::getJobId).containsExactly(1L);
    }

    @Test
    void summaryCountsTasksThatWereSeenWaitingAndLeftNoRecordAsCancelled() {
        start(true, false);
        weir.hear(Events.of(
                "lab",
                10,
                stamp(-45),
                QueueEntry.newBuilder()
                        .setSubmitTime(T0 - 50)
                        .setReason("JobArrayTaskLimit")
                        .setArrayJobId(10L)
                        .setArrayTasks("2-5%1")
                        .build()));
        weir.hear(task(11, 1, -50, "COMPLETED"), task(10, 5, -50, "COMPLETED"));
        weir.hear(summaryMail(ENDED, 0, "SLURM_ARRAY_TASK_COUNT", "5"));
        weir.advanceTo(5);
        assertThat(weir.notices()).as("accounting is asked first").isEmpty();

        weir.hear(task(12, 2, -50, "COMPLETED"));
        weir.advanceTo(8);

        assertThat(onlyNotice().getMissing()).isEmpty();
        assertThat(onlyNotice().getDigest().getOutcomes())
                .containsExactly(new TaskOutcome("COMPLETED", 3L, "1-2,5"), new TaskOutcome("CANCELLED", 2L, "3-4"));
    }

    @Test
    void mailAboutARequeueWaitsBrieflyToHearWhetherTheJobIsHeld() {
        start(true, false);
        for (long job = 1; job <= 2; job++) {
            weir.hear(
                    ended(job, -20, -10, 0, row -> row.setState("REQUEUED")),
                    pending(job, 1, 1, row -> row.setReason("None")));
            weir.hear(mail(MailType.REQUEUED, job, 0));
        }
        weir.advanceTo(3);
        weir.hear(Events.of(
                "lab",
                1,
                stamp(3),
                QueueEntry.newBuilder()
                        .setSubmitTime(T0 + 1)
                        .setReason("JobHeldUser")
                        .build()));
        weir.advanceTo(4);
        assertThat(onlyNotice().getNextReason()).isEqualTo("JobHeldUser");

        weir.advanceTo(18);
        assertThat(weir.notices()).extracting(Notice::getNextReason).containsExactly("JobHeldUser", null);
    }

    private void start(boolean accounting, boolean statistics) {
        weir = new Pipeline(directory, accounting, statistics);
    }

    private List<Lookup> lookups() {
        return weir.values(TOPICS.accountingRequests());
    }

    private Notice onlyNotice() {
        assertThat(weir.notices()).hasSize(1);
        return weir.notices().get(0);
    }

    private static Event component(long offset) {
        return ended(7003 + offset, -20, -10, 0, row -> {
            row.setHetJobId(7003L);
            row.setHetJobOffset(offset);
        });
    }

    private static Event task(long jobId, long taskId, long submit, String state) {
        return ended(jobId, submit, submit + 10, submit + 20, row -> {
            row.setArrayJobId(10L);
            row.setArrayTaskId(taskId);
            row.setState(state);
        });
    }

    private static MailRequest summaryMail(MailType type, long at, String... variables) {
        var request = mail(type, 10, at, variables);
        request.setArraySummary(true);
        request.setArrayJobId(10L);
        return request;
    }
}
