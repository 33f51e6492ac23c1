package weir.connectors.slurm.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.tuple;
import static weir.connectors.slurm.scheduler.SqueueColumn.DISPLAY_ID;
import static weir.connectors.slurm.scheduler.SqueueColumn.END;
import static weir.connectors.slurm.scheduler.SqueueColumn.EXIT_CODE;
import static weir.connectors.slurm.scheduler.SqueueColumn.JOB_ID;
import static weir.connectors.slurm.scheduler.SqueueColumn.NAME;
import static weir.connectors.slurm.scheduler.SqueueColumn.NODE_LIST;
import static weir.connectors.slurm.scheduler.SqueueColumn.REASON;
import static weir.connectors.slurm.scheduler.SqueueColumn.START;
import static weir.connectors.slurm.scheduler.SqueueColumn.STATE;
import static weir.connectors.slurm.scheduler.SqueueColumn.SUBMIT;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.host.HostAccounts;
import weir.schemas.Events;
import weir.schemas.avro.Event;
import weir.schemas.avro.QueueEntry;
import weir.schemas.avro.Run;
import weir.schemas.avro.Vanished;
import weir.schemas.slurm.Tres;

class QueueEventsTest {
    private static final Instant NOW = Instant.ofEpochSecond(1_798_200_000);
    private static final Duration PATIENCE = Duration.ofMinutes(15);
    private static final String LINE =
            "7#7_[3-9%2]#SPECIAL_EXIT#JobHeldUser#align#bob#1002#0#physics#cpu,gpu#normal#(null)#(null)#fast|new#/home/bob#(null)#1#1-02:00:00#100#N/A#N/A#N/A#cpu=4,mem=2048M,node=1##0#\n";

    private final Map<String, Run> ledger = new HashMap<>();
    private final MissingRuns missing = new MissingRuns(PATIENCE, 10);
    private final List<Collection<Long>> askedById = new ArrayList<>();
    private QueueChanges changes = limitedTo(10);

    @Test
    void lineBecomesAnEntryWithAllItsColumns() throws IOException {
        assertThat(entries(parse(LINE).get(0)))
                .containsExactly(QueueEntry.newBuilder()
                        .setSubmitTime(100)
                        .setReason("JobHeldUser")
                        .setArrayJobId(7L)
                        .setArrayTasks("3-9%2")
                        .setRestartCount(1L)
                        .setJobName("align")
                        .setUserName("bob")
                        .setUid(1002L)
                        .setGid(0L)
                        .setGroupName("root")
                        .setAccount("physics")
                        .setPartition("cpu,gpu")
                        .setQos("normal")
                        .setConstraints("fast|new")
                        .setWorkDir("/home/bob")
                        .setTimeLimit("1560")
                        .setEligibleTime(0L)
                        .setTres("cpu=4,mem=2G,node=1")
                        .build());
    }

    @Test
    void nameWithLineFeedsAndBarsStaysOneName() throws IOException {
        String name = "a|b\n8|8|COMPLETED|\n";

        assertThat(parse("a warning\n" + LINE.replace("align", name) + LINE))
                .extracting(job -> job.text(NAME))
                .containsExactly(name, "align");
        assertThatIOException()
                .isThrownBy(() -> parse(LINE + "8#8#PENDING#"))
                .withMessageContaining("within the line of job 8");
    }

    @Test
    void waitingJobIsToldOnlyWhenItsLineChanges() {
        QueuedJob job = waiting(1, "Priority");

        assertThat(entries(job)).hasSize(1);
        assertThat(entries(job.with(START, "500").with(END, "900")))
                .as("a new forecast")
                .isEmpty();
        assertThat(entries(job.with(REASON, "Resources")))
                .extracting(QueueEntry::getReason)
                .containsExactly("Resources");
        assertThat(entries(job.with(REASON, "Resources").with(SUBMIT, "200")))
                .extracting(QueueEntry::getSubmitTime)
                .containsExactly(200L);
    }

    @Test
    void startOrEndIsToldOnlyIfTheLedgerLacksIt() {
        ledger.put("lab/7/100", run(7).build());
        QueuedJob known =
                waiting(7, "None").with(STATE, "RUNNING").with(START, "110").with(NODE_LIST, "c1");
        QueuedJob failed = known.with(STATE, "FAILED").with(END, "120");

        assertThat(entries(known, known.with(JOB_ID, "8").with(STATE, "CONFIGURING")))
                .extracting(QueueEntry::getState)
                .containsExactly("RUNNING");
        assertThat(entries(known.with(STATE, "COMPLETING"))).isEmpty();
        assertThat(entries(
                        failed.with(EXIT_CODE, "768"), failed.with(JOB_ID, "8").with(EXIT_CODE, "3:0")))
                .extracting(QueueEntry::getExitStatus, QueueEntry::getEndTime)
                .containsExactly(tuple("3:0", 120L), tuple("3:0", 120L));
    }

    @Test
    void jobsWhoseReasonsKeepChangingTakeTurnsWithinTheBound() {
        changes = limitedTo(2);
        IntFunction<List<Long>> poll = number -> ids(changes.since(
                "lab",
                LongStream.rangeClosed(1, 5)
                        .mapToObj(id -> waiting(id, "Reason" + number))
                        .toList(),
                Set.of(),
                NOW));

        assertThat(Stream.of(0, 0, 0, 1, 2, 3).map(poll::apply))
                .containsExactly(
                        List.of(5L, 4L),
                        List.of(3L, 2L),
                        List.of(1L),
                        List.of(1L, 2L),
                        List.of(3L, 4L),
                        List.of(5L, 1L));
    }

    @Test
    void ofAHundredThousandJobsTheAskedAndTheNewestGoFirstAndEachIsToldOnce() {
        changes = limitedTo(20_000);
        List<QueuedJob> jobs = LongStream.rangeClosed(1, 100_000)
                .mapToObj(id -> waiting(id, "Priority"))
                .toList();

        var first = changes.since("lab", jobs, Set.of(17L), NOW);

        assertThat(first.hasAllAsked()).isTrue();
        assertThat(ids(first)).hasSize(20_000).startsWith(17L, 100_000L);
        assertThat(Stream.generate(() -> changes.since("lab", jobs, Set.of(), NOW)
                                .events()
                                .size())
                        .limit(5))
                .containsExactly(20_000, 20_000, 20_000, 20_000, 0);
    }

    @Test
    void questionStaysOpenWhileTheBoundHoldsBackItsJobs() {
        changes = limitedTo(1);
        List<QueuedJob> jobs = List.of(waiting(1, "Priority"), waiting(2, "Priority"));

        assertThat(changes.since("lab", jobs, Set.of(1L, 2L, 3L), NOW).hasAllAsked())
                .isFalse();
        assertThat(changes.since("lab", jobs, Set.of(1L, 2L, 3L), NOW).hasAllAsked())
                .isTrue();
    }

    @Test
    void requeuedTaskThatSqueueMergesIntoItsArrayKeepsItsOwnLine() throws InterruptedException {
        QueuedJob array = waiting(7, "JobArrayTaskLimit").with(DISPLAY_ID, "7_[2-100%1]");
        QueuedJob task = waiting(8, "BeginTime").with(DISPLAY_ID, "7_1");
        var tasks = mergedTasks(task);
        tasks.separate("lab", List.of(array, task.with(STATE, "RUNNING")), List.of(), Set.of());
        assertThat(askedById).isEmpty();

        var queue = tasks.separate(
                "lab",
                List.of(array.with(DISPLAY_ID, "7_[1-100]").with(REASON, "JobArrayTaskLimit,BeginTime")),
                List.of(),
                Set.of());

        assertThat(queue.jobs())
                .extracting(job -> job.text(DISPLAY_ID), QueuedJob::reason)
                .containsExactly(tuple("7_[2-100%1]", "JobArrayTaskLimit"), tuple("7_1", "BeginTime"));
        assertThat(askedById).containsExactly(List.of(8L));
    }

    @Test
    void mergedTaskThatOnlyTheLedgerKnowsIsNotMissingEvenIfItsOwnLineCannotBeHad() throws InterruptedException {
        ledger.put("lab/7/100", run(7).setArrayTasks("2-100%1").build());
        List<Run> unlisted = List.of(
                run(8).setArrayJobId(7L).setArrayTaskId(1L).build(),
                run(9).setArrayJobId(7L).setArrayTaskId(0L).build());

        var queue = mergedTasks()
                .separate("lab", List.of(waiting(7, "Priority").with(DISPLAY_ID, "7_[1-100]")), unlisted, Set.of());

        assertThat(queue.merged()).containsExactly(8L);
        assertThat(queue.jobs()).extracting(QueuedJob::arrayTasks).containsExactly("2-100%1");
    }

    @Test
    void runThatStaysUnlistedVanishesAsOfTheFirstPollThatMissedIt() {
        assertThat(check(NOW)).isEmpty();
        assertThat(check(NOW.plus(PATIENCE).minusSeconds(1))).isEmpty();
        assertThat(check(NOW.plus(PATIENCE)))
                .containsExactly(Events.of("lab", 7, Events.stamp(NOW), new Vanished(100L, 110L)));
    }

    @Test
    void runThatIsListedAgainStartsAfresh() {
        check(NOW);
        check(NOW.plusSeconds(60), waiting(7, "None"));

        assertThat(check(NOW.plus(PATIENCE))).isEmpty();
    }

    @Test
    void laterRunOfTheIdKeepsNoEarlierOneOpenButAResizedJobIsStillListed() {
        Predicate<Run> unlisted =
                MissingRuns.notAmong(List.of(waiting(7, "None").with(SUBMIT, "200")));

        assertThat(unlisted)
                .accepts(run(7).build())
                .rejects(
                        run(7).setSubmitTime(200L).build(),
                        run(7).setSubmitTime(300L).build());
    }

    private List<Event> check(Instant time, QueuedJob... listed) {
        return missing.check(
                Stream.of(run(7).build())
                        .filter(MissingRuns.notAmong(List.of(listed)))
                        .toList(),
                time);
    }

    private MergedTasks mergedTasks(QueuedJob... ownLines) {
        return new MergedTasks(
                ids -> {
                    askedById.add(ids);
                    if (ownLines.length == 0) {
                        throw new IOException("no answer");
                    }
                    return List.of(ownLines);
                },
                key -> Optional.ofNullable(ledger.get(key)));
    }

    private QueueChanges limitedTo(int events) {
        return new QueueChanges(
                events, key -> Optional.ofNullable(ledger.get(key)), new HostAccounts("group", Clock.systemUTC()));
    }

    private List<QueueEntry> entries(QueuedJob... jobs) {
        return changes.since("lab", List.of(jobs), Set.of(), NOW).events().stream()
                .map(event -> (QueueEntry) event.getBody())
                .toList();
    }

    private static List<Long> ids(QueueChanges.Changes changes) {
        return changes.events().stream().map(Event::getJobId).toList();
    }

    private static List<QueuedJob> parse(String output) throws IOException {
        return new Squeue("#").parse(SchedulerOutput.reader(output));
    }

    private static Run.Builder run(long id) {
        return Run.newBuilder()
                .setRunKey("lab/" + id + "/100")
                .setCluster("lab")
                .setJobId(id)
                .setDisplayId("" + id)
                .setState("RUNNING")
                .setSubmitTime(100L)
                .setStartTime(110L);
    }

    private static QueuedJob waiting(long id, String reason) {
        var values = new String[SqueueColumn.values().length];
        Arrays.fill(values, "");
        return new QueuedJob(values, Tres.parse(""))
                .with(JOB_ID, "" + id)
                .with(STATE, "PENDING")
                .with(SUBMIT, "100")
                .with(REASON, reason);
    }
}
