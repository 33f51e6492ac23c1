package weir.deploy.standins.sacct;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.deploy.standins.call.RunningFreshness.finalAnswer;
import static weir.streams.views.index.SampleRuns.completed;
import static weir.streams.views.index.SampleRuns.running;
import static weir.streams.views.index.SampleRuns.task;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.slurm.scheduler.ClusterConfig;
import weir.connectors.slurm.scheduler.ClusterRules;
import weir.deploy.api.http.Caller;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.RunningFreshness;
import weir.deploy.standins.call.SlurmSite;
import weir.schemas.RunKey;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.streams.views.index.IndexUpdate;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.SampleRuns;

/** The rules for handing over, with a relay that Weir has heard for an hour. SlurmReleaseIT compares with sacct. */
class SacctStandInTest {
    private static final long NOW = 1_798_030_000;
    private static final long BEGAN = NOW - 3600;
    private static final InstantSource CLOCK = InstantSource.fixed(Instant.ofEpochSecond(NOW));

    private final Map<String, String> slurmdbd = new HashMap<>(Map.of("PrivateData", "none", "Clusters", "lab"));
    private final RunningFreshness freshness = new RunningFreshness(CLOCK);
    private String version = "24.11.5";
    private RunIndex index;
    private SacctStandIn sacct;

    @BeforeEach
    void start(@TempDir Path directory) {
        index = new RunIndex(directory, "test");
        var sources = new SacctSources(
                Optional.empty(),
                false,
                "weir",
                Duration.ofDays(400),
                Duration.ofSeconds(5),
                InstantSource.fixed(Instant.ofEpochSecond(BEGAN)));
        var site = new SlurmSite(() -> CompletableFuture.completedFuture(Optional.of(rules())));
        sacct = new SacctStandIn(site, freshness.get(), () -> index, sources, CLOCK);
    }

    @AfterEach
    void stop() {
        freshness.close();
        index.close();
    }

    @Test
    void anIdWithoutARowOfAccountingHandsOverTheWholeList() {
        SampleRuns.put(index, accounted(completed(1, NOW - 60, NOW - 30)), running(2, NOW - 2, NOW - 1));

        assertThat(ask("-nPX -o JobID,State -j 1")).isEqualTo("1|COMPLETED\n");
        assertThat(ask("-nPX -j 1 -S now-10")).isEmpty();
        assertThat(ask("-nPX -o JobID,State -j 1,2")).startsWith("unknown_job");
        assertThat(ask("-nPX -o JobID,State -j 1,3")).startsWith("unknown_job");
    }

    @Test
    void aStaleViewHandsOver() {
        SampleRuns.put(index, accounted(completed(1, NOW - 60, NOW - 30)));
        freshness.fallBehind();

        assertThat(ask("-j 1")).startsWith("behind");
    }

    @Test
    void whatMayReachBackBeforeWeirHadEverythingHandsOver() {
        SampleRuns.put(
                index,
                accounted(running(1, BEGAN - 60, BEGAN - 50)),
                accounted(task(running(3, BEGAN - 60, BEGAN - 50), 2, 9)));

        assertThat(ask("-nPX -o JobID -S now-59minutes")).isEqualTo("1\n2_9\n");
        assertThat(ask("-nPX -o JobID -j 1,2_9")).isEqualTo("1\n2_9\n");
        assertThat(List.of("-X", "-X -S now-61minutes", "-X -j 2", "-XD -j 1", "-X -j 1 -s RQ"))
                .allSatisfy(line -> assertThat(ask(line)).startsWith("history"));
    }

    @Test
    void aRunThatOnlyTheEpilogHasEndedIsWaitedForAndNeverShownAsCompleting() {
        Run.Builder run = accounted(running(1, NOW - 60, NOW - 50));
        SampleRuns.put(index, run.setState("COMPLETING").setEndTime(NOW - 1));

        Answer answer = sacct.answer(call("-nPX -o State -j 1"));
        for (int looks = 0; looks < 3; looks++) {
            var later = (Answer.Later) answer;
            later.ready().join();
            answer = later.then().get();
        }
        SampleRuns.put(index, accounted(run.setState("TIMEOUT")));

        Answer waiting = answer;
        assertThat(finish(() -> waiting)).isEqualTo("TIMEOUT\n");
    }

    @Test
    void aStartThatOnlyThePrologKnowsOfIsShownAsSlurmHasItUntilThatIsOverdue() {
        SampleRuns.put(
                index,
                accounted(running(1, NOW - 60, NOW - 2))
                        .setAccountedState("PENDING")
                        .setAccountedStartTime(0L),
                accounted(running(2, NOW - 60, NOW - 50)).setAccountedState("PENDING"));

        assertThat(ask("-nPX -o State,Start,NodeList -j 1")).isEqualTo("PENDING|Unknown|None assigned\n");
        assertThat(ask("-nPX -o State -j 2")).startsWith("behind");
    }

    @Test
    void whatWasStoredBeforeAFieldWasKeptHandsOver() {
        Run refolded =
                accounted(completed(2, NOW - 60, NOW - 30)).setStepCount(1).build();
        SampleRuns.put(
                index,
                List.of(completed(1, NOW - 60, NOW - 30).setComplete(true).build(), refolded));
        put(step(refolded, "batch", 1500).setMaxRssBytes(2048L));

        assertThat(ask("-X -j 1")).startsWith("field");
        assertThat(ask("-X -S now-1minute")).startsWith("field");
        assertThat(ask("-nP -j 2 -o MaxRSS")).isEqualTo("\n2K\n");
        assertThat(List.of("AveRSS", "TRESUsageInTot", "Priority", "SubmitLine", "ReqCPUFreq"))
                .allSatisfy(column -> assertThat(ask("-j 2 -o " + column)).startsWith("field"));
    }

    @Test
    void aJobsCpuTimeIsThatOfTheStepsThatAreShown() {
        Run run = accounted(completed(1, NOW - 60, NOW - 30))
                .setStepCount(2)
                .setTotalCpuMicros(4001L)
                .build();
        SampleRuns.put(index, List.of(run));
        put(step(run, "batch", 1500));
        put(step(run, "0", 2501).setEndTime(NOW - 50));

        assertThat(ask("-nP -j 1 -o TotalCPU")).isEqualTo("00:00.004\n00:00.001\n00:00.002\n");
        assertThat(ask("-nP -j 1 -o TotalCPU -S now-40")).isEqualTo("00:00.001\n00:00.001\n");
        assertThat(ask("-nPX -j 1 -o TotalCPU")).isEqualTo("00:00:00\n");
    }

    @Test
    void theRunAfterAResizeHasTheStartThatSlurmGaveItButIsFoundByItsSubmission() {
        version = "22.05.8";
        SampleRuns.put(index, accounted(completed(1, NOW - 60, NOW - 30)).setAccountedStartTime(NOW - 70));

        assertThat(ask("-nPX -j 1 -o ElapsedRaw -S now-100 -E now-59")).isEqualTo("40\n");
        assertThat(ask("-nPX -j 1 -o ElapsedRaw -S now-100 -E now-60")).isEmpty();
    }

    @Test
    void aCommentThatStatisticsMayHaveBeenWrittenToHandsOver() {
        SampleRuns.put(index, accounted(completed(1, NOW - 60, NOW - 30)).setStatsSummary("JS1:Short"));

        assertThat(ask("-X -j 1 -o AdminComment")).startsWith("field");
    }

    @Test
    void slurmdbdsOwnLimitsHold() {
        SampleRuns.put(index, accounted(completed(1, NOW - 7300, NOW - 30)));
        assertThat(ask("-nPX -L -o JobID -S now-10minutes")).isEqualTo("1\n");

        slurmdbd.put("Clusters", "lab,other");
        assertThat(ask("-X -L -S now-10minutes")).startsWith("cluster");
        slurmdbd.put("MaxQueryTimeRange", "00:05:00");
        assertThat(ask("-X -S now-10minutes")).startsWith("option");
        slurmdbd.put("PurgeJobAfter", "3 hours");
        assertThat(ask("-nPX -o JobID -S now-1minute")).isEqualTo("1\n");
        slurmdbd.put("PurgeStepAfter", "2 hours");
        assertThat(ask("-X -S now-1minute")).startsWith("history");
    }

    @Test
    void underPrivateDataNothingTellsOfAnotherUsersJob() {
        slurmdbd.put("PrivateData", "jobs");
        SampleRuns.put(index, accounted(completed(1, NOW - 60, NOW - 30)));
        List<String> calls = List.of("-j 2", "-j 1,2", "-j 3", "-a -S now-1minute", "-u bob", "-nPX -S now-1minute");
        List<String> before = calls.stream().map(this::ask).toList();

        SampleRuns.put(
                index,
                accounted(completed(2, NOW - 60, NOW - 30)).setUserName("bob").setUid(1002L),
                running(3, NOW - 60, NOW - 50).setUserName("bob").setUid(1002L));

        assertThat(calls.stream().map(this::ask)).containsExactlyElementsOf(before);
        assertThat(before.get(5)).startsWith("1|job1|");
    }

    @Test
    void columnsAreThoseOfTheReleaseAndAreMeasuredInBytes() {
        SampleRuns.put(index, accounted(completed(1, NOW - 60, NOW - 30)).setJobName("gr\u00f6\u00df\"er"));

        assertThat(ask("-nX -j 1 -o JobName,JobName%6")).isEqualTo("gr\u00f6\ufffd+ gr\u00f6\ufffd+ \n");
        assertThat(ask("-nX -j 1 -o JobName")).isEqualTo(" gr\u00f6\u00df`er \n");
        assertThat(ask("-PX -j 1 -o pl")).startsWith("Planned\n");
        version = "22.05.8";
        assertThat(ask("-PX -j 1 -o pl")).startsWith("field");
        assertThat(ask("--array -j 1")).startsWith("option");
        version = "26.11.0";
        assertThat(ask("-j 1")).startsWith("cluster");
    }

    @Test
    void inATrialTheTimeOfARunningJobMayMoveOn() {
        assertThat(sacct.comparable("1|RUNNING|00:00:59\n")).isEqualTo(sacct.comparable("1|RUNNING|00:01:00\n"));
        assertThat(sacct.comparable("1|FAILED|00:00:59\n")).isNotEqualTo(sacct.comparable("1|FAILED|00:01:00\n"));
    }

    private ClusterRules rules() {
        slurmdbd.put("SLURMDBD_VERSION", version);
        return new ClusterRules(
                new ClusterConfig(Map.of("ClusterName", "lab", "SLURM_VERSION", version)),
                Optional.of(new ClusterConfig(slurmdbd)),
                Optional.of(Set.of()),
                Optional.empty(),
                Map.of(),
                false);
    }

    private static Run.Builder accounted(Run.Builder run) {
        return run.setAccountedState(run.getState())
                .setAccountedStartTime(run.getStartTime())
                .setRelayed(true)
                .setComplete(run.getEndTime() != null);
    }

    private static Step.Builder step(Run run, String id, long cpuMicros) {
        return SampleRuns.step(run, id)
                .setState("COMPLETED")
                .setEndTime(run.getEndTime())
                .setTotalCpuMicros(cpuMicros);
    }

    private void put(Step.Builder step) {
        index.applySteps(
                Map.of(RunKey.step(step.getRunKey(), step.getStepId()), new IndexUpdate<>(step.build(), 0)), Map.of());
    }

    private static Invocation call(String line) {
        var alice = new Caller(false, false, "alice", 1001L, null);
        return new Invocation(List.of(line.split(" ")), Map.of(), "UTC", false, alice, "lab", CLOCK.instant());
    }

    /** The output, or why there is none. */
    private String ask(String line) {
        return finish(() -> sacct.answer(call(line)));
    }

    private static String finish(Supplier<Answer> step) {
        Answer answer = finalAnswer(step);
        return answer instanceof Answer.HandedOver why
                ? why.reason().label() + ": " + why.detail()
                : ((Answer.Printed) answer).output();
    }
}
