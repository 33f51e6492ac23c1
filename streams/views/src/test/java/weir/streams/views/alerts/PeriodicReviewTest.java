package weir.streams.views.alerts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static weir.streams.views.alerts.EndedRun.of;
import static weir.streams.views.alerts.FakeSite.second;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import weir.schemas.avro.Alert;
import weir.schemas.avro.AlertFinding;
import weir.schemas.avro.AlertKind;
import weir.schemas.avro.AlertLine;
import weir.schemas.avro.Run;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.schemas.stats.NodeSummary;
import weir.schemas.testing.Checkout;

/** The periodic mail, which by default goes on Monday at 09:00. The comments work out each expected sum. */
class PeriodicReviewTest {
    private static final long DAY = 24 * 60;
    private static final long WEEK = 7 * DAY;
    private static final long NINE = 9 * 60;
    private static final String IDLE_GPUS = "rules: {gpu-unused: {enabled: true}}\n";

    private FakeSite site;
    private long jobId;

    @BeforeEach
    void open(@TempDir Path directory) {
        site = new FakeSite(directory);
    }

    @AfterEach
    void close() {
        site.close();
    }

    /** The rule, what is said of the user who is over, that user's runs, and those of each user who is just under. */
    static Stream<Arguments> thresholds() {
        return Stream.of(
                // Idle: 2 × 10 + 1 × 4 = 24, of 3 × 10 + 4 = 34. The others have 23.9, and a run of under 61 minutes.
                arguments(
                        "gpu-unused",
                        "2 jobs, 24 of 34 GPU-hours unused",
                        runs(of(10).gpus(0, 0, 90), of(4).gpus(0), of(50).gpus(0.1)),
                        List.of(
                                runs(of(10).gpus(0, 0, 90), of(3.9).gpus(0)),
                                runs(of(10).gpus(0, 0, 90), of(1).gpus(0, 0, 0, 0)))),
                // Held: 20 + 4.1 = 24.1. Unused: 20 × 0.8 + 4.1 × 0.9 = 19.69.
                arguments(
                        "gpu-too-large",
                        "2 jobs, 19.7 of 24.1 GPU-hours unused",
                        runs(small(20, 20).cores(12, 100).memory(32, 64), small(4.1, 10)),
                        List.of(
                                runs(small(20, 20), small(4, 10)),
                                runs(small(25, 20.1)),
                                runs(small(25, 0)),
                                runs(small(25, 20).gpuMemory(10.1)),
                                runs(small(25, 20).cores(13, 100)),
                                runs(small(25, 20).memory(32.1, 64)))),
                // Used: 40 × 0.2 + 10 × 0.45 = 12.5 of 50, which is 25%. With 0.46 it is 25.2%.
                arguments(
                        "gpu-low",
                        "2 jobs, 37.5 of 50 GPU-hours unused",
                        runs(of(20).gpus(10, 30), of(10).gpus(45)),
                        List.of(runs(of(20).gpus(10, 30), of(10).gpus(46)), runs(of(49.9).gpus(1)))),
                // 37 ÷ 2 = 18.5 cores for each GPU, against 36 ÷ 2 = 18.
                arguments(
                        "many-cores-per-gpu",
                        "1 job, 6 GPU-hours",
                        runs(of(3).gpus(90, 90).cores(37, 100)),
                        List.of(runs(of(3).gpus(90, 90).cores(36, 100)), runs(of(3).cores(64, 100)))),
                // 258 ÷ 2 = 129 GiB for each GPU, and 204 ÷ 258 = 79%. 256 ÷ 2 = 128, and 207 ÷ 258 = 80%.
                arguments(
                        "much-memory-per-gpu",
                        "1 job, 10 GPU-hours",
                        runs(of(5).gpus(90, 90).memory(204, 258)),
                        List.of(
                                runs(of(5).gpus(90, 90).memory(10, 256)),
                                runs(of(5).gpus(90, 90).memory(207, 258)))),
                // 2 nodes × 7 GPUs × 2 hours.
                arguments(
                        "gpus-spread",
                        "1 job, 28 GPU-hours",
                        runs(of(2).cores(8, 100, 100).gpus(9, 9, 9, 9, 9, 9, 9)),
                        List.of(runs(of(2).cores(8, 100, 100).gpus(9, 9, 9, 9, 9, 9, 9, 9)), runs(of(2).gpus(9, 9)))),
                // 2 idle nodes × 16 cores × 2 hours = 64, of 3 × 16 × 2 = 96.
                arguments(
                        "cpu-unused",
                        "1 job, 64 of 96 core-hours unused",
                        runs(of(2).cores(16, 90, 0, 0)),
                        List.of(runs(of(2).cores(16, 90, 0.01, 0.01)))),
                // Unused: 9 × 10 + 3 × 3.5 = 100.5, of 100 + 14. The busy cores are 10 × 0.086 = 0.86 and 4 × 0.25 = 1.
                arguments(
                        "serial-on-many-cores",
                        "2 jobs, 101 of 114 core-hours unused",
                        runs(of(10).cores(10, 8.6), of(3.5).cores(4, 25)),
                        List.of(runs(of(10).cores(11, 9)), runs(of(20).cores(10, 8.4)), runs(of(20).cores(10, 10.6)))),
                // Used: 80 × 0.5 + 20 × 1 = 60 of 100.
                arguments(
                        "cpu-low",
                        "2 jobs, 40 of 100 core-hours unused",
                        runs(of(10).cores(8, 50), of(5).cores(4, 100)),
                        List.of(runs(of(10).cores(8, 50.2), of(5).cores(4, 100)), runs(of(99.9).cores(1, 5)))),
                // 5 × 25 = 125 cores fit on 4 nodes, as do 5 × 121 = 605 GiB.
                // 5 × 122 = 610 GiB do not, nor 4 × 25 cores on 3.
                arguments(
                        "cores-spread",
                        "1 job, 250 core-hours",
                        runs(of(2).cores(25, 90, 90, 90, 90, 90).memory(121, 190)),
                        List.of(
                                runs(of(2).cores(25, 90, 90, 90, 90, 90).memory(122, 190)),
                                runs(of(2).cores(25, 90, 90, 90, 90)),
                                runs(of(2).cores(26, 90, 90, 90, 90, 90, 90)))),
                // Unused: 650 × 70 + 451 × 10 = 50,010, of 70,000 + 5,000. Then 50,000; 35.1% overall; a mean of
                // (10 + 10 + 90) ÷ 3; and a median of 36%.
                arguments(
                        "memory-over-requested",
                        "2 jobs, 50,010 of 75,000 GB-hours unused",
                        runs(of(70).memory(350, 1000), of(10).memory(49, 500)),
                        List.of(
                                runs(of(70).memory(350, 1000), of(10).memory(50, 500)),
                                runs(of(100).memory(352, 1000), of(2).memory(1, 100), of(2).memory(1, 100)),
                                runs(of(100).memory(100, 1000), of(2).memory(10, 100), of(2).memory(90, 100)),
                                runs(of(100).memory(10, 1000), of(2).memory(36, 100), of(2).memory(36, 100)))),
                // Unused: 500 × (120 − 19) + 500 × (110 − 10.9) = 100,050, of 115,000. Then 100,000, and 20% used.
                arguments(
                        "time-limit-cpu",
                        "2 jobs, 100,050 of 115,000 core-hours unused",
                        runs(
                                of(19).cores(500, 100).limit(120),
                                of(10.9).cores(500, 100).limit(110)),
                        List.of(
                                runs(
                                        of(19).cores(500, 100).limit(120),
                                        of(11).cores(500, 100).limit(110)),
                                runs(of(60).cores(500, 100).limit(300)))),
                // Unused: 4 × (240 − 20) + 1 × (123 − 2) = 1,001, of 960 + 123.
                arguments(
                        "time-limit-gpu",
                        "2 jobs, 1,001 of 1,083 GPU-hours unused",
                        runs(
                                of(20).gpus(90, 90, 90, 90).limit(240),
                                of(2).gpus(90).limit(123)),
                        List.of(
                                runs(
                                        of(20).gpus(90, 90, 90, 90).limit(240),
                                        of(2).gpus(90).limit(122)),
                                runs(of(80).gpus(90, 90, 90, 90).limit(400)))));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("thresholds")
    void userJustOverTheThresholdIsMailedAndThoseJustUnderAreNot(
            String rule, String sums, List<EndedRun> over, List<List<EndedRun>> under) throws Exception {
        site.policy("rules: {" + rule + ": {enabled: true}}\nmail: {staff: [hpc@example.org]}");
        over.forEach(run -> add("over", run));
        under.forEach(runs -> runs.forEach(run -> add("under" + under.indexOf(runs), run)));

        assertThat(site.trial(-WEEK, 0, true))
                .extracting(PolicyTrial.Outcome::user, PolicyTrial.Outcome::rule, PolicyTrial.Outcome::detail)
                .containsExactly(tuple("over", rule, sums));
        List<Alert> round = site.roundAt(NINE);

        assertThat(round).extracting(Alert::getRecipients).containsExactly("over", "hpc@example.org");
        assertThat(Alerts.lines(round.get(0)))
                .isNotEmpty()
                .noneMatch(line -> line.getDetail().isEmpty());
        assertThat(Alerts.lines(round.get(1)))
                .extracting(AlertLine::getSubject, AlertLine::getDetail)
                .containsExactly(tuple("over", sums));
    }

    @Test
    void everyStockRuleIsOffAndHasItsThresholdsTested() {
        AlertRules stock = AlertRules.of(Map.of());

        assertThat(stock.names()).isEmpty();
        assertThat(stock.every().periodic())
                .extracting(PeriodicRule::name)
                .hasSize(13)
                .isEqualTo(thresholds().map(test -> test.get()[0]).toList());
    }

    @Test
    void onlyTheLargestUsersWithTheirShareOfAllHoursAreMailed() {
        site.policy("rules: {cpu-low: {enabled: true}, gpu-low: {enabled: true, total: {rank: \"<= 2\"}}}");
        // Of 10,000 core-hours, 200 are 2%.
        add("busy", of(96.01).cores(100, 100));
        add("share-over", of(2).cores(100, 10));
        add("share-under", of(1.99).cores(100, 10));
        add("first", of(70).gpus(99));
        add("second", of(61).gpus(5));
        add("third", of(60).gpus(1));

        assertThat(mailed(site.roundAt(NINE))).containsExactly("second", "share-over");
    }

    @Test
    void figuresThatAreMissingAreNoWaste() {
        site.policy(every("gpu-unused", "gpu-low", "cpu-unused", "cpu-low", "memory-over-requested"));
        site.put(lastWeek("no-summary", of(99).cores(64, 0, 0).gpus(0, 0)).setStatsSummary("JS1:None"));
        site.put(lastWeek("one-node-of-nine", of(99).cores(8, 1))
                .setNodes(9L)
                .setNodeList("c[1-9]")
                .setCpus(72L));
        // One GPU's 20 hours, and not the 80 of all four.
        add("one-gpu-of-four", of(20).gpus(0, Double.NaN, Double.NaN, Double.NaN));

        assertThat(mailed(site.roundAt(NINE))).isEmpty();
    }

    @Test
    void siteWithOnlyAGpuExporterGetsItsOtherFiguresFromAccounting() {
        site.policy(every("gpu-unused", "cpu-unused", "memory-over-requested"));
        var gpu = new NodeSummary(Map.of(), Map.of("0", Map.of(Measure.GPU_UTILIZATION, BigDecimal.ZERO)));
        site.put(lastWeek("ada", of(100).gpus(0).memory(0, 1000))
                .setStatsSummary(null)
                .setPartialSummary(new JobSummary(360_000, 1L, new TreeMap<>(Map.of("c1", gpu))).encodePartial())
                .setMemoryUsedBytes(100L << 30)
                .setMemoryEfficiency(10.0));

        assertThat(Alerts.lines(site.roundAt(NINE).get(1)))
                .extracting(AlertLine::getDetail)
                .containsExactly("1 job, 100 of 100 GPU-hours unused", "1 job, 90,000 of 100,000 GB-hours unused");
    }

    @Test
    void oneMailHoldsAllFindingsAndNamesNoJobTwice() {
        site.policy(every("gpu-unused", "gpu-low", "many-cores-per-gpu"));
        for (int hours = 2; hours <= 13; hours++) {
            add("ada", of(hours).gpus(0).cores(hours == 13 ? 20 : 1, 100));
        }

        List<Alert> round = site.roundAt(NINE);

        assertThat(mailed(round)).containsExactly("ada");
        assertThat(round.get(0).getFindings())
                .extracting(
                        AlertFinding::getRule,
                        finding -> finding.getLines().stream()
                                .map(AlertLine::getSubject)
                                .collect(Collectors.joining(" ")),
                        AlertFinding::getUnlisted)
                .containsExactly(
                        tuple("gpu-unused", "12 11 10 9 8 7 6 5 4 3", 2L),
                        tuple("gpu-low", "2 1", 10L),
                        tuple("many-cores-per-gpu", "", 1L));
    }

    @Test
    void loadedAndExemptRunsCauseNoMailThoughATrialCanJudgeTheLoaded() throws Exception {
        site.policy(IDLE_GPUS + "exempt: {users: [bob]}\nmail: {staff: [root]}");
        site.put(lastWeek("ada", of(30).gpus(0)).setImported(true));
        add("bob", of(30).gpus(0));

        assertThat(mailed(site.roundAt(NINE))).isEmpty();
        assertThat(site.trial(-WEEK, 0, false)).isEmpty();
        assertThat(site.trial(-WEEK, 0, true))
                .extracting(PolicyTrial.Outcome::user, PolicyTrial.Outcome::loadedJobs)
                .containsExactly(tuple("ada", 1L));
    }

    @Test
    void roundGoesOnceAndARunIsInTheMailOfTheWeekInWhichItEnded() {
        site.policy(IDLE_GPUS);
        site.put(of(30).gpus(0).ended(1, "ada", second(0) - 1));
        site.put(of(30).gpus(0).ended(2, "ada", second(0)));

        assertThat(mailed(site.roundAt(NINE - 1))).isEmpty();
        site.roundAt(NINE);
        site.restart();
        assertThat(site.roundAt(NINE + 1)).isEmpty();
        // An outage has delayed this one.
        site.roundAt(WEEK + 2 * DAY);

        assertThat(site.timeline())
                .filteredOn(line -> line.contains("REPORT"))
                .containsExactly(NINE + " REPORT 1", WEEK + 2 * DAY + " REPORT 2");
    }

    @Test
    void ruleEnabledInMidweekWaitsForTheNextRound() {
        site.policy(IDLE_GPUS);
        add("ada", of(30).gpus(0));

        assertThat(mailed(site.roundAt(2 * DAY))).isEmpty();
    }

    @Test
    void ruleEnabledAgainDoesNotSendTheRoundThatPassedWhileItWasOff() {
        site.policy(IDLE_GPUS).roundAt(NINE);
        site.put(of(30).gpus(0).ended(1, "ada", second(2 * WEEK - DAY)));
        site.put(of(30).gpus(0).ended(2, "bob", second(3 * WEEK - DAY)));

        site.policy("rules: {}").roundAt(2 * WEEK + DAY);
        assertThat(site.policy(IDLE_GPUS).roundAt(2 * WEEK + 2 * DAY)).isEmpty();

        // That day's round still goes.
        site.policy("rules: {}").roundAt(3 * WEEK + NINE);
        assertThat(mailed(site.policy(IDLE_GPUS).roundAt(3 * WEEK + NINE + 60))).containsExactly("bob");
    }

    @Test
    void siteThatNeverHadAPeriodicRuleRecordsNoRound() {
        assertThat(site.policy("rules: {}").roundAt(2 * DAY)).isEmpty();
    }

    @Test
    void runInWhichAStepRanOutOfMemoryIsNotToldToAskForLess() {
        site.policy(every("memory-over-requested"));
        site.put(lastWeek("ada", of(100).memory(100, 1000)));
        site.put(lastWeek("bob", of(100).memory(100, 1000)).setFailedStepState("OUT_OF_MEMORY"));

        assertThat(mailed(site.roundAt(NINE))).containsExactly("ada");
    }

    @Test
    void sbatchLineHasItsFactsFilledIn() {
        site.policy("rules: {gpu-unused: {enabled: true, sbatch: '#SBATCH --comment=idle-{unused-hours}h'}}");
        add("ada", of(30).gpus(0));

        assertThat(site.roundAt(NINE).get(0).getFindings())
                .extracting(AlertFinding::getSbatch)
                .containsExactly("--comment=idle-30h");
    }

    @Test
    void rulesInTheManualLoad() throws IOException {
        String[] examples =
                Files.readString(Checkout.path("docs/waste-rules.md")).split("```yaml\n", -1);

        site.policy("rules:\n" + examples[2].split("```", 2)[0]);
        site.policy(
                "rules: {idle-from-start: {when: {busy-gpus: 0}}, idle-for-a-while: {when: {idle-gpus: any, gpu: '< 5'}}}");
        site.policy(examples[1].split("```", 2)[0].replaceFirst("waste:\n", ""));
        add("ada", of(30).gpus(0));

        assertThat(mailed(site.roundAt(NINE))).containsExactly("ada", "hpc@example.org");
    }

    @Test
    void dailyRoundsMailAUserOnceInThePeriod() {
        site.policy(IDLE_GPUS + "mail: {weekdays: [mon, tue, wed, thu, Friday], staff: [root]}");
        for (int day = 0; day < 8; day++) {
            site.put(of(30).gpus(0).ended(day + 1, "ada", second(day * DAY - 60)));
        }

        for (int day = 0; day < 8; day++) {
            site.roundAt(day * DAY + NINE);
        }

        assertThat(mailed(site.journal)).containsExactly("ada", "root", "ada", "root");
        assertThat(site.alerts(AlertKind.REPORT).stream().flatMap(report -> Alerts.runKeys(report).stream()))
                .hasSize(8)
                .doesNotHaveDuplicates();
    }

    @Test
    void roundThatACrashCutShortIsFinishedWithoutARepeat() {
        site.policy(IDLE_GPUS + "mail: {staff: [root]}");
        add("ada", of(30).gpus(0));
        add("bob", of(30).gpus(0));
        site.roundAt(NINE);
        site.journal.subList(1, 3).clear();
        site.restart();

        assertThat(mailed(site.roundAt(NINE + 1))).containsExactly("bob", "root");
    }

    @Test
    void weeksStayAdjacentWhenTheClocksChange() {
        site.policy(IDLE_GPUS);

        Alert before = site.roundAt(2 * WEEK + NINE).get(0);
        Alert after = site.roundAt(3 * WEEK + NINE - 60).get(0);

        assertThat(after.getStartTime()).isEqualTo(before.getEndTime());
        assertThat(after.getEndTime() - after.getStartTime()).isEqualTo(60 * (WEEK - 60));
    }

    private static String every(String... rules) {
        return Arrays.stream(rules)
                .map(rule -> rule + ": {enabled: true}")
                .collect(Collectors.joining(", ", "rules: {", "}"));
    }

    private static EndedRun small(double hours, double percent) {
        return of(hours).gpus(percent).gpuMemory(10);
    }

    private static List<EndedRun> runs(EndedRun... runs) {
        return List.of(runs);
    }

    private static List<String> mailed(List<Alert> alerts) {
        return alerts.stream()
                .map(Alert::getRecipients)
                .filter(to -> !to.isEmpty())
                .toList();
    }

    private void add(String user, EndedRun run) {
        site.put(lastWeek(user, run));
    }

    private Run.Builder lastWeek(String user, EndedRun run) {
        return run.ended(++jobId, user, second(-DAY));
    }
}
