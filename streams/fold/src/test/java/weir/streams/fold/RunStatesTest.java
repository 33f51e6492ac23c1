package weir.streams.fold;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static weir.schemas.avro.HookKind.EPILOG;
import static weir.schemas.avro.HookKind.PROLOG;
import static weir.streams.fold.Folded.inEveryOrder;
import static weir.streams.fold.SampleEvents.T0;
import static weir.streams.fold.SampleEvents.ended;
import static weir.streams.fold.SampleEvents.hook;
import static weir.streams.fold.SampleEvents.pending;
import static weir.streams.fold.SampleEvents.running;
import static weir.streams.fold.SampleEvents.stamp;
import static weir.streams.fold.SampleEvents.step;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.schemas.Events;
import weir.schemas.avro.DbdJobComplete;
import weir.schemas.avro.DbdJobStart;
import weir.schemas.avro.DbdStepComplete;
import weir.schemas.avro.DbdStepStart;
import weir.schemas.avro.DbdUsage;
import weir.schemas.avro.Event;
import weir.schemas.avro.HookCall;
import weir.schemas.avro.HookKind;
import weir.schemas.avro.JobcompRecord;
import weir.schemas.avro.QueueEntry;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsSummary;
import weir.schemas.avro.Step;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.Sluid;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Summaries;

/** Where Slurm's sources disagree about one run, or a release changed what they say. */
class RunStatesTest {
    private static final int V26_05 = 0x2D00;
    private static final long FIRST_ROW = 0x1234_0000_0000_0001L;
    private static final long SECOND_ROW = 0x1234_0000_0000_0002L;
    private static final long BATCH = 0xFFFF_FFFBL;

    @Test
    void laterAnswerWithoutSamplesReplacesNoSummary() {
        String good = Summaries.pack("{'total_time':100,'nodes':{'c1':{'cpus':2,'total_time':100}}}");
        Event first = Events.of("lab", 5, SampleEvents.stamp(200), new StatsSummary(T0, T0 + 10, good));
        Event none = Events.of("lab", 5, SampleEvents.stamp(900_000), new StatsSummary(T0, T0 + 10, JobSummary.NONE));

        assertThat(inEveryOrder(ended(5, 0, 10, 110), first, none).onlyRun().getStatsSummary())
                .isEqualTo(good);
        assertThat(inEveryOrder(ended(5, 0, 10, 110, row -> row.setAdminComment(good)), none)
                        .onlyRun()
                        .getStatsSummary())
                .isEqualTo(good);
    }

    @Test
    void jobThatWakesANodeIsOneRunWithTheStartThatSlurmReset() {
        Event prolog = timedHook(PROLOG, 1000, 1000);
        Event epilog = timedHook(EPILOG, 1180, 1300);
        Event whileBooting = running(5, 990, 1000, 1010, row -> {});
        for (Event[] heard : List.of(
                new Event[] {prolog, ended(5, 990, 1180, 1300), epilog, whileBooting},
                new Event[] {prolog, epilog},
                new Event[] {prolog, epilog, whileBooting},
                new Event[] {prolog, running(5, 990, 1180, 1200, row -> {})},
                new Event[] {hook(PROLOG, 5, 1000), running(5, 990, 1180, 1200, row -> {})})) {
            assertThat(inEveryOrder(heard).onlyRun().getStartTime()).isEqualTo(T0 + 1180);
        }
    }

    @Test
    void nextAttemptIsNotTakenForAResetStart() {
        var runs = inEveryOrder(
                        timedHook(PROLOG, 10, 10),
                        timedHook(EPILOG, 10, 20),
                        timedHook(PROLOG, 200, 200),
                        timedHook(EPILOG, 380, 400))
                .runsOf(5);
        assertThat(runs)
                .extracting(Run::getStartTime, Run::getEndTime)
                .containsExactly(tuple(T0 + 10, T0 + 20), tuple(T0 + 380, T0 + 400));
    }

    @Test
    void waitingJobIsKnownWithAllThatSqueueSays() {
        Run run = Folded.of(queued(10, line -> line.setArrayJobId(5L).setArrayTasks("7-20%2")))
                .onlyRun();
        assertThat(run)
                .extracting(
                        Run::getDisplayId,
                        Run::getState,
                        Run::getReason,
                        Run::getUserName,
                        Run::getJobName,
                        Run::getAccount,
                        Run::getPartition,
                        Run::getReqCpus,
                        Run::getReqMem,
                        Run::getCpus)
                .containsExactly("5_[7-20%2]", "PENDING", "Dependency", "ada", "sim", "physics", "cpu", 4L, "2G", null);
    }

    @Test
    void reasonIsSqueuesLatestUntilTheRunStarts() {
        Event[] heard = {
            queued(10, line -> {}),
            queued(20, line -> line.setReason("Priority")),
            pending(5, 0, 30, row -> row.setReason("BeginTime"))
        };
        assertThat(inEveryOrder(heard).onlyRun().getReason()).isEqualTo("Priority");
        assertThat(inEveryOrder(heard[1], running(5, 0, 25, 30, row -> row.setReason("None")))
                        .onlyRun()
                        .getReason())
                .isEqualTo("None");
    }

    @Test
    void squeueTellsOfAStartAndAnEndButYieldsToAccounting() {
        Event started = queued(
                20,
                line -> line.setState("RUNNING")
                        .setReason("")
                        .setStartTime(T0 + 15)
                        .setNodeList("c1"));
        Event failed = queued(
                90,
                line -> line.setState("FAILED")
                        .setReason("")
                        .setStartTime(T0 + 15)
                        .setEndTime(T0 + 70)
                        .setNodeList("c1")
                        .setExitStatus("3:0")
                        .setTimeLimit("UNLIMITED"));
        assertThat(Folded.of(started).onlyRun())
                .extracting(Run::getState, Run::getCpus)
                .containsExactly("RUNNING", 4L);
        assertThat(inEveryOrder(started, failed).onlyRun())
                .extracting(Run::getState, Run::getElapsedSeconds, Run::getExitCode, Run::getComplete)
                .containsExactly("FAILED", 55L, 3L, false);
        assertThat(inEveryOrder(failed, running(5, 0, 15, 16, row -> row.setTimeLimit("Partition_Limit")))
                        .onlyRun())
                .extracting(Run::getState, Run::getTimeLimitText, Run::getCpus)
                .containsExactly("FAILED", "Partition_Limit", 2L);
    }

    @Test
    void sharedRecordRemembersTheTasksThatFirstWaitedInIt() {
        Run run = inEveryOrder(
                        queued(10, line -> line.setArrayJobId(5L).setArrayTasks("2-9%1")),
                        queued(70, line -> line.setArrayJobId(5L).setArrayTasks("8-9%1")),
                        ended(5, 0, 80, 90, row -> {
                            row.setArrayJobId(5L);
                            row.setArrayTaskId(9L);
                            row.setArrayTasks("");
                        }))
                .onlyRun();
        assertThat(run).extracting(Run::getDisplayId, Run::getArrayTasksQueued).containsExactly("5_9", "2-9%1");
    }

    @Test
    void resizedJobOf2605HasItsStepsUnderTheFirstRowAndOneEfficiency() {
        Event[] untilTheEnd = {
            wire(1, jobStart(FIRST_ROW, 1, 0, "1=2,2=2048,4=2")),
            wire(2, batchStart().build()),
            wire(3, jobEnd(FIRST_ROW, 0x2000, 10, 10)),
            wire(4, jobStart(SECOND_ROW, 0x2001, 10, "1=1,2=1024,4=1")),
            wire(5, jobEnd(SECOND_ROW, 3, 10, 110))
        };
        assertThat(Folded.of(untilTheEnd).runs())
                .extracting(Run::getComplete, Run::getCpuEfficiency)
                .containsExactly(tuple(true, null), tuple(false, null));

        var usage = new DbdUsage(
                90L,
                0L,
                0L,
                0L,
                List.of(2L),
                List.of(512 * Size.MIB),
                List.of(512 * Size.MIB),
                List.of(-1L),
                List.of(-1L));
        var all = new ArrayList<>(List.of(untilTheEnd));
        all.add(wire(
                6,
                DbdStepComplete.newBuilder()
                        .setProtocolVersion(V26_05)
                        .setDbIndex(FIRST_ROW)
                        .setJobSubmitTime(T0 + 10)
                        .setEndTime(T0 + 110)
                        .setStepId(BATCH)
                        .setUsage(usage)
                        .build()));
        var folded = inEveryOrder(all.toArray(Event[]::new));
        assertThat(folded.runs())
                .extracting(
                        Run::getState,
                        Run::getSluid,
                        Run::getTotalCpuMicros,
                        Run::getCpuEfficiency,
                        Run::getMemoryEfficiency,
                        Run::getComplete)
                .containsExactly(
                        tuple("RESIZING", Sluid.format(FIRST_ROW), 90_000_000L, 75.0, 25.0, true),
                        tuple("COMPLETED", Sluid.format(SECOND_ROW), null, 75.0, 25.0, true));
        assertThat(folded.steps()).containsOnlyKeys("lab/5/" + T0 + "/batch");
        assertThat(folded.steps().values()).extracting(Step::getState).containsExactly("COMPLETED");
    }

    @Test
    void resizedJobOf2605FromAccountingIsCompleteOnlyWithItsFirstRowsSteps() {
        Event last = ended(5, 10, 10, 110, row -> {
            row.setSlurmVersion("26.05");
            row.setAllocTres("cpu=1,mem=512M,node=1");
            row.setSteps(List.of());
        });
        Event early = ended(5, 0, 0, 10, row -> {
            row.setState("RESIZING");
            row.getSteps().get(0).setTotalCpuMicros(null);
        });
        Event late = ended(5, 0, 0, 10, row -> {
            row.setState("RESIZING");
            row.setSteps(List.of(step("batch", 60_000_000, 512 * Size.MIB, 1)));
        });
        late.setStamp(stamp(115));
        assertThat(inEveryOrder(early, last).runs().get(1).getComplete()).isFalse();
        assertThat(inEveryOrder(early, late, last).runs())
                .extracting(
                        Run::getCpuEfficiency,
                        Seff::ofTotalCpu,
                        Run::getMemoryEfficiency,
                        Run::getCpuUsedMicros,
                        Run::getComplete)
                .containsExactly(
                        tuple(50.0, 50.0, 50.0, 10_000_000L, true), tuple(50.0, 50.0, 50.0, 50_000_000L, true));
    }

    @Test
    void stepThatAResizeEndsBelongsToTheRowThatTheResizeCloses() {
        int release = 0x2A00;
        var killed = DbdStepComplete.newBuilder()
                .setProtocolVersion(release)
                .setDbIndex(FIRST_ROW)
                .setJobSubmitTime(T0 + 10)
                .setStartTime(T0 + 1)
                .setEndTime(T0 + 10)
                .setExitCode(9)
                .build();

        var folded = inEveryOrder(
                wire(1, jobStart(FIRST_ROW, 1, 0, "1=2,4=2")),
                wire(2, batchStart().setProtocolVersion(release).setStepId(0).build()),
                wire(3, jobEnd(FIRST_ROW, 0x2000, 10, 10)),
                wire(4, killed),
                wire(5, jobStart(SECOND_ROW, 0x2001, 10, "1=1,4=1")));

        assertThat(folded.runs())
                .extracting(Run::getState, Run::getEndTime)
                .containsExactly(tuple("RESIZING", T0 + 10), tuple("RUNNING", null));
        assertThat(folded.steps().values())
                .extracting(Step::getRunKey, Step::getState)
                .containsExactly(tuple(folded.runs().get(0).getRunKey(), "CANCELLED"));
    }

    @Test
    void lastTasksRecordWithThePresentAsItsSubmitTimeMakesNoSecondRun() {
        var started = DbdJobStart.newBuilder(jobStart(FIRST_ROW, 1, 2, "1=1"))
                .setProtocolVersion(0x2A00)
                .setArrayJobId(5)
                .setArrayTaskId(3)
                .setRestartCnt(0L)
                .setStartTime(T0 + 2)
                .build();
        var stray = DbdJobStart.newBuilder(started)
                .setJobState(0)
                .setSubmitTime(T0 + 2)
                .setStartTime(0)
                .setNodes(null)
                .build();
        var requeued = DbdJobStart.newBuilder(stray)
                .setSubmitTime(T0 + 9)
                .setRestartCnt(1L)
                .build();

        assertThat(inEveryOrder(wire(1, stray), wire(2, started)).runs())
                .extracting(Run::getSubmitTime, Run::getEligibleTime, Run::getState)
                .containsExactly(tuple(T0, T0 + 2, "RUNNING"));
        assertThat(Folded.of(wire(1, started), wire(2, requeued)).runs()).hasSize(2);
    }

    @Test
    void stepOfAReleaseThatSendsNoStateRuns() {
        var start = batchStart().setProtocolVersion(0x2A00).setState(0).build();

        assertThat(inEveryOrder(wire(1, jobStart(FIRST_ROW, 1, 0, "1=2")), wire(2, start))
                        .steps()
                        .values())
                .extracting(Step::getState)
                .containsExactly("RUNNING");
    }

    @Test
    void queuedStepIsPendingUntilItStarts() {
        Event job = wire(1, jobStart(FIRST_ROW, 1, 0, "1=2"));
        Event waits =
                wire(2, batchStart().setStepId(0).setStartTime(0).setState(0).build());
        assertThat(inEveryOrder(job, waits).steps().values())
                .extracting(Step::getState)
                .containsExactly("PENDING");
        assertThat(inEveryOrder(job, waits, wire(3, batchStart().setStepId(0).build()))
                        .steps()
                        .values())
                .extracting(Step::getState)
                .containsExactly("RUNNING");
    }

    @ParameterizedTest
    @CsvSource({
        "0x2600, FrontEndDown",
        "0x2A00, FrontEndDown",
        "0x2C00, NvidiaImexChannels",
        "0x2E00, NvidiaImexChannels"
    })
    void reason17HasItsReleasesName(int protocol, String name) {
        DbdJobStart start = jobStart(FIRST_ROW, 0, 0, "1=1");
        start.setProtocolVersion(protocol);
        start.setStateReasonPrev(17);
        assertThat(Folded.of(wire(1, start)).onlyRun().getReason()).isEqualTo(name);
    }

    @Test
    void jobWithoutAnAccountHasNone() {
        assertThat(Folded.of(call(PROLOG, 1, Map.of("SLURM_JOB_ACCOUNT", "(null)", "SLURM_JOB_NAME", "(null)")))
                        .onlyRun())
                .extracting(Run::getAccount, Run::getJobName)
                .containsExactly(null, "(null)");
    }

    @ParameterizedTest
    @CsvSource({
        "FAILED, 137:0, 9:0, 137",
        "FAILED, 128:0, 0:0, 128",
        "FAILED, 137:0, 137:0, 137",
        "CANCELLED, 143:0, 0:0, 0",
        "FAILED, 137:0, 1:0, 1"
    })
    void exitCodeThatSacctShortenedIsTheEpilogs(String state, String epilog, String sacct, long code) {
        Event row = ended(5, 0, 1, 11, ended -> {
            ended.setState(state);
            ended.setExitStatus(sacct);
        });
        assertThat(inEveryOrder(row, call(EPILOG, 11, Map.of("SLURM_JOB_EXIT_CODE2", epilog)))
                        .onlyRun()
                        .getExitCode())
                .isEqualTo(code);
    }

    @Test
    void missedDeadlineHasAccountingsExitCodeFromEverySource() {
        String submit = "" + T0;
        String end = "" + (T0 + 9);
        var script = call(
                HookKind.JOBCOMP,
                9,
                Map.of(
                        "JOBSTATE",
                        "DEADLINE",
                        "SUBMIT",
                        submit,
                        "START",
                        end,
                        "END",
                        end,
                        "NODES",
                        "",
                        "EXITCODE",
                        "0:1"));
        var kafka = Events.of(
                "lab",
                5,
                stamp(9),
                new JobcompRecord(Map.of("state", "DEADLINE", "@submit", submit, "@end", end, "exit_code", "0:1")));
        var squeue = queued(
                20,
                line -> line.setState("DEADLINE")
                        .setReason("")
                        .setEndTime(T0 + 9)
                        .setExitStatus("0:1"));
        for (Event event : List.of(script, kafka, squeue)) {
            assertThat(Folded.of(event).onlyRun())
                    .extracting(Run::getExitCode, Run::getExitSignal, Run::getStartTime)
                    .containsExactly(1L, 0L, null);
        }
    }

    private static Event queued(long at, Consumer<QueueEntry.Builder> details) {
        var line = QueueEntry.newBuilder()
                .setSubmitTime(T0)
                .setReason("Dependency")
                .setJobName("sim")
                .setUserName("ada")
                .setAccount("physics")
                .setPartition("cpu")
                .setTres("cpu=4,mem=2G,node=1");
        details.accept(line);
        return Events.of("lab", 5, stamp(at), line.build());
    }

    /** As from Slurm 23.02 to 25.05, with a start time and no SLUID. */
    private static Event timedHook(HookKind kind, long start, long at) {
        return call(kind, at, Map.of("SLURM_JOB_START_TIME", "" + (T0 + start), "SLURM_JOB_NODELIST", "c1"));
    }

    private static Event call(HookKind kind, long at, Map<String, String> env) {
        return Events.of("lab", 5, stamp(at), new HookCall(kind, env));
    }

    private static Event wire(long at, SpecificRecord message) {
        return Events.of("lab", 5, stamp(at), message);
    }

    private static DbdJobStart jobStart(long dbIndex, long state, long eligible, String tres) {
        return DbdJobStart.newBuilder()
                .setProtocolVersion(V26_05)
                .setDbIndex(dbIndex)
                .setSluid(FIRST_ROW)
                .setJobState(state)
                .setSubmitTime(T0)
                .setEligibleTime(T0 + eligible)
                .setStartTime(T0)
                .setNodes("c1")
                .setTresAllocStr(tres)
                .build();
    }

    private static DbdJobComplete jobEnd(long dbIndex, long state, long submit, long end) {
        return DbdJobComplete.newBuilder()
                .setProtocolVersion(V26_05)
                .setDbIndex(dbIndex)
                .setJobState(state)
                .setSubmitTime(T0 + submit)
                .setStartTime(T0 + submit)
                .setEndTime(T0 + end)
                .setNodes("c1")
                .build();
    }

    private static DbdStepStart.Builder batchStart() {
        return DbdStepStart.newBuilder()
                .setProtocolVersion(V26_05)
                .setDbIndex(FIRST_ROW)
                .setJobSubmitTime(T0)
                .setStartTime(T0)
                .setStepId(BATCH);
    }
}
