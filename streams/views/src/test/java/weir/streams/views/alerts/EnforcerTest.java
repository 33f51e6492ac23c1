package weir.streams.views.alerts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weir.streams.views.alerts.FakeSite.BUSY;
import static weir.streams.views.alerts.FakeSite.IDLE;
import static weir.streams.views.alerts.FakeSite.second;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.schemas.avro.Alert;
import weir.schemas.avro.AlertKind;
import weir.schemas.avro.Run;

/** The rules about running jobs, on a fake clock. Unless a test says otherwise, they warn after 60 minutes and cancel 30 later. */
class EnforcerTest {
    private static final String CANCELLING = "rules: {idle-from-start: {enabled: true, cancel-after: 30m}}\n";
    private static final String SLIDING = "rules: {idle-for-a-while: {enabled: true, window: 1h, cancel-after: 30m}}\n";
    private static final List<String> WARNED_AND_CANCELLED =
            List.of("60 WARNED 7", "90 CANCELLING 7", "90 CANCELLED 7");

    private FakeSite site;

    @BeforeEach
    void open(@TempDir Path directory) {
        site = new FakeSite(directory).policy(CANCELLING);
    }

    @AfterEach
    void close() {
        site.close();
    }

    @Test
    void idleJobIsWarnedAtItsThresholdAndCancelledAfterTheGrace() throws Exception {
        site.start(site.job(7).setGpus(2L), IDLE, BUSY);
        site.start(site.job(8), BUSY);
        site.start(site.job(9), minute -> 0.06);

        site.runUntil(85);
        assertThat(site.slurmCalls).isEmpty();
        site.runUntil(200);

        assertThat(site.timeline()).isEqualTo(WARNED_AND_CANCELLED);
        assertThat(site.slurmCalls).containsExactly("squeue 7", "scancel 7", "squeue 7");
        assertThat(site.journal).extracting(Alert::getRecipients).containsExactly("alice", "", "alice");
        assertThat(Alerts.lines(site.journal.get(0)).get(0).getDetail())
                .isEqualTo("1 of 2 GPUs idle since it started 1 h ago");
    }

    @Test
    void jobThatStartsBetweenChecksIsWarnedAtTheFirstCheckPastItsThreshold() throws Exception {
        site.minute = 2;
        site.start(site.job(7), minute -> minute < 5 ? Double.NaN : 0);
        site.minute = 0;

        site.runUntil(80);

        assertThat(site.timeline()).containsExactly("65 WARNED 7");
    }

    @Test
    void ruleWithoutAGraceWarnsOnceAndNeverCallsSlurm() throws Exception {
        site.policy("rules: {idle-from-start: {enabled: true}, idle-for-a-while: {enabled: true}}");
        site.start(site.job(7), IDLE);

        site.runUntil(600);

        assertThat(site.timeline()).containsExactly("60 WARNED 7");
        assertThat(site.slurmCalls).isEmpty();
    }

    @Test
    void warningThatSpokeOfNoCancellationIsNoGroundForOne() throws Exception {
        site.policy("rules: {idle-from-start: {enabled: true}}");
        site.start(site.job(7), IDLE);
        site.runUntil(300);

        site.policy(CANCELLING).runUntil(400);

        assertThat(site.timeline())
                .containsExactly("60 WARNED 7", "305 WARNED 7", "335 CANCELLING 7", "335 CANCELLED 7");
    }

    @Test
    void shorterGraceDoesNotApplyToAWarningThatPromisedMore() throws Exception {
        site.start(site.job(7), IDLE);
        site.runUntil(60);

        site.policy(CANCELLING.replace("30m", "5m")).runUntil(120);

        assertThat(site.timeline()).isEqualTo(WARNED_AND_CANCELLED);
    }

    @Test
    void oneBusyMinuteEndsTheWarningAndTheNextNeedsAWholeWindow() throws Exception {
        site.policy(SLIDING).start(site.job(7), minute -> minute < 20 || minute == 107 ? 1 : 0);

        site.runUntil(195);

        assertThat(site.timeline()).containsExactly("80 WARNED 7", "110 RESUMED 7", "170 WARNED 7");
        assertThat(site.slurmCalls).isEmpty();
    }

    @Test
    void exportThatIsLoadedAgainDoesNotUndoALaterWarning() throws Exception {
        site.policy("rules: {idle-for-a-while: {enabled: true, window: 1h}}");
        site.start(site.job(7), minute -> minute == 62 ? 50 : 0);
        site.runUntil(130);
        List<Alert> exported = site.journal.subList(0, 2).stream()
                .map(alert -> Alert.newBuilder(alert).setImported(true).build())
                .toList();

        site.journal.addAll(exported);
        site.runUntil(300);

        site.journal.removeAll(exported);
        assertThat(site.timeline()).containsExactly("60 WARNED 7", "65 RESUMED 7", "125 WARNED 7");
    }

    @Test
    void jobThatOnceWorkedIsNotIdleFromItsStartEvenAfterARestart() throws Exception {
        site.start(site.job(7), minute -> minute < 30 ? 90 : 0);
        site.start(site.job(8), IDLE);
        site.minute = 1000;

        site.runUntil(1020);

        assertThat(site.timeline()).containsExactly("1005 WARNED 8");
    }

    @Test
    void muchOlderJobDoesNotHideTheWorkThatAnotherDidAtItsStart() throws Exception {
        site.losesFirstStep = true;
        site.start(site.job(8), IDLE);
        site.minute = 29_600;
        site.start(site.job(7), minute -> minute < 29_690 ? 90 : 0);
        site.minute = 30_000;

        site.runUntil(30_060);

        assertThat(site.timeline()).containsExactly("30005 WARNED 8", "30035 CANCELLING 8", "30035 CANCELLED 8");
    }

    @Test
    void jobWhoseNameIsUnknownMayBeExemptAndSoIsOnlyWarned() throws Exception {
        site.policy(CANCELLING + "exempt: {interactive: true}");
        site.start(site.job(7).setJobName(null), IDLE);

        site.runUntil(200);

        assertThat(site.timeline()).containsExactly("60 WARNED 7");
    }

    @Test
    void workDoneWhileWeirWasStoppedEndsTheWarning() throws Exception {
        site.policy(SLIDING).start(site.job(7), minute -> minute == 100 ? 50 : 0);
        site.runUntil(60);
        site.minute = 500;
        site.restart();

        site.runUntil(520);

        assertThat(site.timeline()).containsExactly("60 WARNED 7", "505 RESUMED 7");
    }

    @Test
    void missingDataIsNeverIdleness() throws Exception {
        site.policy(SLIDING);
        site.start(site.job(1));
        site.start(site.job(2), minute -> Double.NaN);
        site.start(site.job(3).setGpus(2L), IDLE);
        site.start(site.job(4), minute -> minute < 55 ? 0 : Double.NaN);
        site.start(site.job(5), minute -> minute % 20 < 5 ? Double.NaN : 0);

        site.runUntil(300);

        assertThat(site.timeline()).isEmpty();
        assertThat(site.instance().checkRunningJobs(() -> true).result().withoutData())
                .isEqualTo(4);
    }

    @Test
    void dataThatEndsAfterTheWarningSavesTheJob() throws Exception {
        site.start(site.job(7), minute -> minute < 85 ? 0 : Double.NaN);

        site.runUntil(300);

        assertThat(site.timeline()).containsExactly("60 WARNED 7");
    }

    @Test
    void gapInTheDataBeginsTheGraceAnew() throws Exception {
        site.start(site.job(7), minute -> minute >= 75 && minute < 80 ? Double.NaN : 0);
        site.runUntil(70);
        site.afterPrometheus = () -> {
            throw new IOException("connection refused");
        };
        site.runUntil(100);
        site.afterPrometheus = () -> {};

        site.runUntil(200);

        assertThat(site.timeline()).containsExactly("60 WARNED 7", "110 CANCELLING 7", "110 CANCELLED 7");
    }

    @Test
    void graceCountsFromTheDelivery() throws Exception {
        site.start(site.job(7), IDLE);
        site.delivery = warning -> FakeSite.NEVER;
        site.runUntil(300);
        assertThat(site.slurmCalls).isEmpty();

        site.delivery = warning -> second(301);
        site.runUntil(400);

        assertThat(site.timeline()).containsExactly("60 WARNED 7", "335 CANCELLING 7", "335 CANCELLED 7");
    }

    @Test
    void timeSpentSuspendedIsNotIdleness() throws Exception {
        site.policy(SLIDING).start(site.job(7).setSuspensions(second(10) + "-" + second(50)), IDLE);

        site.runUntil(120);

        assertThat(site.timeline()).containsExactly("110 WARNED 7");
    }

    @Test
    void nextAttemptOwesNothingToTheWarningOfTheLast() throws Exception {
        Run.Builder first = site.job(7);
        site.start(first, IDLE);
        site.runUntil(80);
        Run.Builder next = site.job(7).setRestartCount(1L);

        // The index has not heard of the requeue, and the exporter knows only the id.
        site.controller.put(7L, next.build());
        site.runUntil(100);
        site.put(first.setState("REQUEUED").setEndTime(second(80)));
        site.start(next, IDLE);
        site.runUntil(165);

        assertThat(site.timeline()).containsExactly("60 WARNED 7", "140 WARNED 7");
        assertThat(site.slurmCalls).containsOnly("squeue 7");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            users: [Bob]        | 1 3 4 5 6 7 8
            accounts: [lent]    | 1 2 4 5 6 7 8
            qos: [debug]        | 1 2 3 5 6 7 8
            partitions: [viz]   | 1 2 3 4 6 7 8
            interactive: true   | 1 2 3 4 5
            """)
    void exemptJobsAreNotWarned(String exemption, String warned) throws Exception {
        site.policy(CANCELLING + "exempt: {" + exemption + "}");
        List.of(
                        site.job(1).setJobName("bash-tools"),
                        site.job(2).setUserName("bob"),
                        site.job(3).setAccount("lent"),
                        site.job(4).setQos("debug"),
                        site.job(5).setPartition("viz"),
                        site.job(6).setJobName("interactive"),
                        site.job(7).setJobName("sys/dashboard/dev/jupyter"),
                        site.job(8).setJobName("bash"))
                .forEach(job -> site.start(job, IDLE));

        site.runUntil(60);

        assertThat(warnedJobs()).containsExactlyInAnyOrder(warned.split(" "));
    }

    @Test
    void ruleCanSpareShortSessionsAndHaveItsOwnWindowOnOnePartition() throws Exception {
        site.policy("""
                rules:
                  idle-from-start:
                    enabled: true
                    unless: {interactive: true, limit-hours: "<= 8", gpus: 1}
                  idle-on-h100: {replaces: idle-from-start, when: {partition: h100}, window: 20m}
                """);
        site.start(site.job(1).setJobName("interactive").setTimeLimitMinutes(480L), IDLE);
        site.start(site.job(2).setJobName("interactive").setTimeLimitMinutes(481L), IDLE);
        site.start(site.job(3).setPartition("h100"), IDLE);

        site.runUntil(100);

        assertThat(site.timeline()).containsExactly("20 WARNED 3", "60 WARNED 2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {}                              | 1 2
            {busy-gpus: 0}                  | 1
            {idle-gpus: any, gpu: "< 5"}    | 1 3
            """)
    void ruleSaysWhatCountsAsIdle(String when, String warned) throws Exception {
        site.policy("rules: {idle-from-start: {enabled: true, when: " + when + "}}");
        site.start(site.job(1).setGpus(2L), IDLE, IDLE);
        site.start(site.job(2).setGpus(2L), IDLE, BUSY);
        site.start(site.job(3).setGpus(2L), minute -> 4, minute -> 5);

        site.runUntil(60);

        assertThat(warnedJobs()).containsExactlyInAnyOrder(warned.split(" "));
    }

    @Test
    void jobThatAnOperatorHasJustMadeExemptIsNotCancelled() throws Exception {
        site.policy(CANCELLING + "exempt: {qos: [kept]}").start(site.job(7), IDLE);
        site.controller.get(7L).setQos("kept");

        site.runUntil(120);

        assertThat(site.timeline()).containsExactly("60 WARNED 7");
    }

    @Test
    void loadedProvisionalAndSharingJobsAreLeftAloneAndUncertainOnesOnlyWarned() throws Exception {
        site.start(site.job(1).setImported(true), IDLE);
        site.start(site.job(2).setProvisional(true), IDLE);
        site.start(site.job(3).setGpus(null).setAllocTres("cpu=1,gres/shard=1"), IDLE);
        site.start(site.job(4).setHetJobId(4L), IDLE);
        site.start(site.job(5).setGpus(null), IDLE);

        site.runUntil(200);

        assertThat(warnedJobs()).containsExactlyInAnyOrder("4", "5");
        assertThat(site.journal)
                .singleElement()
                .extracting(Alert::getGraceSeconds)
                .isNull();
    }

    @Test
    void capHoldsOverARestartAndTheRestFollowAnHourLater() throws Exception {
        site.policy(CANCELLING + "cancel: {per-hour: 2}");
        List.of(1, 2, 3).forEach(job -> site.start(site.job(job), IDLE));
        site.runUntil(100);
        site.restart();

        assertThat(site.instance().checkRunningJobs(() -> true).heldBack()).isEqualTo(1);
        site.runUntil(200);

        assertThat(site.alerts(AlertKind.CANCELLED))
                .extracting(Alert::getTime)
                .containsExactly(second(90), second(90), second(150));
    }

    @Test
    void shadowModeNotesOneCancellationAndCallsNobody() throws Exception {
        site.shadow = true;
        site.restart();
        site.start(site.job(7), IDLE);

        site.runUntil(200);

        assertThat(site.timeline()).containsExactly("60 WARNED 7", "90 CANCELLING 7");
        assertThat(site.slurmCalls).isEmpty();
    }

    @Test
    void instanceThatIsOvertakenAtEveryCheckRepeatsNothing() throws Exception {
        site.start(site.job(7), IDLE);
        Enforcer rival = site.instance();
        site.afterPrometheus = new FakeSite.Step() {
            @Override
            public void run() throws IOException, InterruptedException {
                site.afterPrometheus = () -> {};
                rival.checkRunningJobs(() -> true);
                site.afterPrometheus = this;
            }
        };

        site.runUntil(200);

        assertThat(site.timeline()).isEqualTo(WARNED_AND_CANCELLED);
        assertThat(site.slurmCalls).containsOnlyOnce("scancel 7");
    }

    @Test
    void cancellationThatARivalSettlesFirstIsMailedOnce() throws Exception {
        site.start(site.job(7), IDLE);
        site.afterScancel = () -> site.instance().checkRunningJobs(() -> true);

        site.runUntil(200);

        assertThat(site.timeline()).isEqualTo(WARNED_AND_CANCELLED);
    }

    @Test
    void instanceThatHasLostItsLeaseDoesNothing() throws Exception {
        site.start(site.job(7), IDLE);
        site.runUntil(60);
        site.start(site.job(8), IDLE);
        site.minute = 120;

        site.instance().checkRunningJobs(() -> false);

        assertThat(site.timeline()).containsExactly("60 WARNED 7");
    }

    @Test
    void answerThatTookLongerThanAnIntervalCancelsNothing() throws Exception {
        site.start(site.job(7), IDLE);
        site.runUntil(85);
        site.afterPrometheus = () -> site.minute += 6;

        site.runUntil(120);

        assertThat(site.slurmCalls).isEmpty();
    }

    @Test
    void crashJustAfterScancelStillTellsTheOwner() throws Exception {
        site.start(site.job(7), IDLE);
        site.afterScancel = EnforcerTest::crash;
        assertThatThrownBy(() -> site.runUntil(90)).isInstanceOf(CancellationException.class);
        site.restart();

        site.runUntil(200);

        assertThat(site.timeline()).containsExactly("60 WARNED 7", "90 CANCELLING 7", "95 CANCELLED 7");
    }

    @Test
    void crashJustBeforeScancelDoesNotClaimACancellation() throws Exception {
        site.start(site.job(7), IDLE);
        site.beforeScancel = EnforcerTest::crash;
        assertThatThrownBy(() -> site.runUntil(90)).isInstanceOf(CancellationException.class);
        site.beforeScancel = () -> {};
        site.restart();

        site.runUntil(200);

        assertThat(site.timeline())
                .containsExactly(
                        "60 WARNED 7", "90 CANCELLING 7", "95 NOT_CANCELLED 7", "155 CANCELLING 7", "155 CANCELLED 7");
    }

    @Test
    void refusedScancelShowsInTheStatusAndMailsNobody() throws Exception {
        site.start(site.job(7), IDLE);
        site.beforeScancel = () -> {
            throw new IOException("Access/permission denied");
        };

        site.runUntil(145);

        assertThat(site.timeline()).containsExactly("60 WARNED 7", "90 CANCELLING 7", "90 NOT_CANCELLED 7");
        assertThat(site.journal.get(2).getRecipients()).isEmpty();
        assertThat(site.scancelHealth.trouble().orElseThrow().cause())
                .contains("job 7 on lab is not cancelled", "Access/permission denied");
    }

    @Test
    void trialFindsWhatTheChecksThenDoAndDoesNothing() throws Exception {
        site.policy(SLIDING + "cancel: {per-hour: 1}");
        site.start(site.job(1), minute -> minute < 20 || minute == 107 ? 50 : 0);
        site.start(site.job(2).setUserName("bob").setGpus(2L), IDLE, IDLE);
        site.start(site.job(3), BUSY);
        // Its warning and its cancellation lie in different requests of the trial.
        site.start(site.job(4), minute -> minute < 650 ? 50 : 0);
        site.start(site.job(5), minute -> minute < 660 ? 50 : 0);

        List<PolicyTrial.Outcome> tried = site.trial(0, 1440, true);
        assertThat(site.journal).isEmpty();
        assertThat(site.slurmCalls).isEmpty();
        site.runUntil(1440);

        assertThat(tried)
                .extracting(
                        outcome -> (outcome.time() - second(0)) / 60 + " " + outcome.action() + " " + outcome.jobId())
                .hasSize(10)
                .isEqualTo(site.timeline().stream()
                        .filter(line -> !line.contains("CANCELLING"))
                        .map(line -> line.replace("WARNED", "WARN")
                                .replace("RESUMED", "RESUME")
                                .replace("CANCELLED", "CANCEL"))
                        .toList());
        // Two GPUs from 01:30 to midnight.
        assertThat(tried)
                .filteredOn(outcome -> "2".equals(outcome.jobId()))
                .last()
                .extracting(PolicyTrial.Outcome::hours)
                .isEqualTo(45.0);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rules: {idle-from-strat: {enabled: true}}                  | did you mean idle-from-start?
            rules: {idle-from-start: {cancel: 1h}}                     | "cancel" is not a part of a rule
            rules: {idle-from-start: {cancel-after: 60}}               | cancel-after:
            rules: {idle-from-start: {enabled: true, window: 1m}}      | between 1 and 1,000 times waste.check-interval
            rules: {idle-from-start: {when: {idle-gpus: any}}}         | would hold for a job whose GPUs are all busy
            rules: {idle-from-start: {when: {cpu: "< 5"}}}             | "cpu" is not a fact about a running job
            rules: {gpu-low: {cancel-after: 1h}}                       | "cancel-after" is not a part of a rule
            rules: {gpus-spread: {total: {used: "< 5"}}}               | counts only what was held
            rules: {mine: {measure: cpu}}                              | a new rule needs a text
            mail: {weekdays: [mo]}                                     | "mo" is not a day
            mail: {time: "25:00"}                                      | is not a time of day
            cancel: {per-hour: -1}                                     | waste.cancel.per-hour
            """)
    void mistakeInThePolicyIsNamed(String yaml, String message) {
        assertThatThrownBy(() -> site.policy(yaml)).hasMessageContaining(message);
    }

    private List<String> warnedJobs() {
        return site.alerts(AlertKind.WARNED).stream()
                .flatMap(alert -> Alerts.lines(alert).stream())
                .map(line -> line.getSubject())
                .toList();
    }

    private static void crash() {
        throw new CancellationException("killed");
    }
}
