package weir.streams.views.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weir.streams.views.index.SampleRuns.completed;
import static weir.streams.views.index.SampleRuns.pending;
import static weir.streams.views.index.SampleRuns.put;
import static weir.streams.views.index.SampleRuns.running;
import static weir.streams.views.index.SampleRuns.step;
import static weir.streams.views.index.SampleRuns.task;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.JobRef;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.JobState;

class RunIndexTest {
    private static final long DAY = 86_400;
    private static final long B = 1_798_000_000;

    @TempDir
    Path directory;

    private RunIndex index;

    @BeforeEach
    void open() {
        index = new RunIndex(directory, "topics");
    }

    @AfterEach
    void close() {
        index.close();
    }

    @Test
    void lastAttemptsBeforeATimeAreThoseOfOneJobInOneCluster() {
        put(index, completed(6, B, B + 1), completed(8, B, B + 1));
        LongStream.range(0, 10).forEach(round -> put(index, completed(7, B + 60 * round, B + 60 * round + 1)));

        assertThat(index.attemptsUntil("lab", 7, B + 300, 2))
                .extracting(Run::getSubmitTime)
                .containsExactly(B + 300, B + 240);
        assertThat(index.attemptsUntil("lab", 7, B + 59, 8)).hasSize(1);
        assertThat(index.attemptsUntil("lab", 7, B - 1, 8)).isEmpty();
        assertThat(index.attemptsUntil("la", 7, B + 300, 8)).isEmpty();
    }

    @Test
    void slurmsPerformanceFixtureIsAnsweredWithoutReadingItsHistory() {
        Run old = completed(1, B - 10 * DAY, B - 10 * DAY + 100).build();
        for (long first = 1; first <= 100_000; first += 5000) {
            put(
                    index,
                    LongStream.range(first, first + 5000)
                            .mapToObj(id -> copy(old, id))
                            .toList());
        }
        put(
                index,
                completed(100_001, B, B + 10_000).setSuspensions((B + 1200) + "-" + (B + 1500)),
                running(100_002, B, B),
                running(100_003, B + 2500, B + 2600)
                        .setState("SUSPENDED")
                        .setNodeList("n1")
                        .setSuspensions((B + 3000) + "-"));
        var window = RunQuery.during(new TimeRange(B + 1000, B + 2000)).latestOnly();
        var now = RunQuery.during(new TimeRange(B + 20_000, B + 20_001)).latestOnly();

        assertCheap(window.inStates(states("SUSPENDED")), 100_001L);
        assertCheap(now.inStates(states("SUSPENDED")).where(run -> "n1".equals(run.getNodeList())), 100_003L);
        assertCheap(window.inStates(states("SUSPENDED,RUNNING")), 100_001L, 100_002L);
        assertCheap(window.inStates(states("BF,CA,CD,DL,F,NF,OOM,PR,S,TO")), 100_001L);
        assertCheap(window.inStates(states("RUNNING")), 100_001L, 100_002L);
        assertCheap(window, 100_001L, 100_002L);
        assertCheap(RunQuery.of(JobRef.parseList("77")), 77L);
        assertCheap(RunQuery.during(TimeRange.ALWAYS).inStates(states("S")), 100_001L, 100_003L);
        assertCheap(RunQuery.during(TimeRange.ALWAYS).byUsers(Set.of("bob")));
    }

    @Test
    void listsFindExactlyWhatReadingEverythingWouldFind() {
        var random = new Random(5);
        var current = new HashMap<String, Run>();
        long[] lives = {0, 3599, 3600, 3601, DAY, 3 * DAY, 500 * DAY};
        for (int change = 0; change < 3000; change++) {
            long id = 1 + random.nextInt(900);
            long submit = B + id * 7919 % (5 * DAY);
            long end = submit + lives[random.nextInt(lives.length)];
            Run.Builder builder = switch (random.nextInt(4)) {
                case 0 -> pending(id, submit);
                case 1 -> running(id, submit, submit + 5);
                case 2 -> completed(id, submit, end).setSuspensions(submit + "-" + (submit + end) / 2);
                default -> completed(id, submit, end);
            };
            Run run = builder.setUserName("u" + random.nextInt(3)).build();
            if (random.nextInt(10) == 0) {
                SampleRuns.remove(index, run);
                current.remove(run.getRunKey());
            } else {
                put(index, List.of(run));
                current.put(run.getRunKey(), run);
            }
        }
        for (int round = 0; round < 150; round++) {
            long start = B - DAY + random.nextLong(9 * DAY);
            var query = RunQuery.during(new TimeRange(start, start + 1 + lives[random.nextInt(lives.length)]))
                    .byUsers(List.of(Set.<String>of(), Set.of("u1"), Set.of("u2", "1001"))
                            .get(random.nextInt(3)))
                    .inStates(List.of(Set.<JobState>of(), states("S"), states("R"), states("PD,CD"))
                            .get(random.nextInt(4)));

            assertThat(index.query(query).stream().map(Run::getRunKey).toList())
                    .isEqualTo(current.values().stream()
                            .filter(query::matches)
                            .sorted(Comparator.comparing(Run::getSubmitTime))
                            .map(Run::getRunKey)
                            .toList());
        }
    }

    @Test
    void anIdNamesAJobAnArrayATaskOrAComponent() {
        put(
                index,
                task(completed(11, B, B + 1), 10, 0),
                task(completed(10, B, B + 1), 10, 1),
                completed(20, B, B + 1).setHetJobId(20L).setHetJobOffset(0L),
                completed(21, B, B + 1).setHetJobId(20L).setHetJobOffset(1L).setSluid("s2ZHMAPC5JX700"));

        assertThat(ids("10")).containsExactly(11L, 10L);
        assertThat(ids("10_1")).containsExactly(10L);
        assertThat(ids("10_[0,5],11")).containsExactly(11L);
        assertThat(ids("10_[0-9999]")).containsExactly(11L, 10L);
        assertThat(ids("20")).containsExactly(20L, 21L);
        assertThat(ids("20+1")).containsExactly(21L);
        assertThat(ids("s2ZHMAPC5JX700")).containsExactly(21L);
        assertThatThrownBy(() -> ids("10_[1")).hasMessageContaining("\"10_[1\" is not a job id");
    }

    @Test
    void withoutDuplicatesOnlyTheLatestMatchingRunAndResizedPartsAreShown() {
        put(
                index,
                completed(7, B, B + 10).setState("REQUEUED"),
                completed(7, B + 10, B + 20).setState("RESIZING"),
                completed(7, B + 20, B + 30));
        var latest = RunQuery.of(JobRef.parseList("7")).latestOnly();

        assertThat(index.query(latest).stream().map(Run::getState)).containsExactly("RESIZING", "COMPLETED");
        assertThat(index.query(latest.inStates(states("RQ"))).stream()).hasSize(1);
        assertThat(index.attempts(7)).hasSize(3);
    }

    @Test
    void aWrappedIdNoLongerNamesTheOldArray() {
        put(index, task(completed(11, B, B + 1), 10, 0), task(completed(10, B, B + 1), 10, 1));
        put(index, completed(10, B + 90 * DAY, B + 91 * DAY));

        assertThat(index.query(RunQuery.of(JobRef.parseList("10")).latestOnly()).stream())
                .extracting(Run::getDisplayId)
                .containsExactly("10");
    }

    @Test
    void aHeldJobIsListedOnlyWhenAskedFor() {
        put(index, pending(1, B).setEligibleTime(null));
        var all = RunQuery.during(TimeRange.ALWAYS);

        assertCheap(all);
        assertCheap(all.withIneligible(), 1L);
        assertThat(ids("1")).containsExactly(1L);
    }

    @Test
    void aBookmarkResumesAnAnswer() {
        put(index, completed(1, B, B + 1), running(2, B + 1, B + 1), completed(3, B + 2, B + DAY));
        var all = RunQuery.during(TimeRange.ALWAYS);

        var rest = index.query(all).after(RunScan.bookmark(index.query(all).next()));

        assertThat(rest.stream().map(Run::getJobId)).containsExactly(2L, 3L);
    }

    @Test
    void aRestartGoesOnFromTheOffsetsStoredWithTheData() throws InterruptedException {
        Run run = running(1, B, B).build();
        var steps = new HashMap<String, IndexUpdate<Step>>();
        List.of("10", "batch", "2")
                .forEach(id -> steps.put(
                        run.getRunKey() + "/" + id,
                        new IndexUpdate<>(step(run, id).build(), 0)));
        var ends = new Offsets(Map.of(0, 5L, 3, 9L), Map.of(1, 3L));
        index.applyRuns(Map.of(run.getRunKey(), new IndexUpdate<>(run, 0)), ends.jobs());
        index.applySteps(steps, ends.steps());

        index.close();
        open();

        assertThat(index.offsets()).isEqualTo(ends);
        assertThat(index.run(run.getRunKey())).contains(run);
        assertThat(index.steps(run.getRunKey())).extracting(Step::getStepId).containsExactly("batch", "2", "10");
    }

    @Test
    void endedRunsExpireWithTheirStepsByWhenTheyWereLastHeardOf() {
        Run old = completed(1, B, B + 1).build();
        Run imported = completed(5000, B - 999 * DAY, B - 998 * DAY).build();
        put(index, LongStream.range(1, 2500).mapToObj(id -> copy(old, id)).toList());
        put(index, running(4000, B, B));
        index.applySteps(
                Map.of(old.getRunKey() + "/0", new IndexUpdate<>(step(old, "0").build(), 0)), Map.of());
        index.applyRuns(Map.of(imported.getRunKey(), new IndexUpdate<>(imported, 1000 * (B + DAY))), Map.of());

        index.expire(1000 * (B + 1));

        assertCheap(RunQuery.during(TimeRange.ALWAYS), 5000L, 4000L);
        assertThat(index.steps(old.getRunKey())).isEmpty();
    }

    @Test
    void anIndexOfOtherTopicsStartsAgain() {
        Run run = running(1, B, B).build();
        index.applyRuns(Map.of(run.getRunKey(), new IndexUpdate<>(run, 0)), Map.of(0, 1L));
        index.close();

        index = new RunIndex(directory, "other topics");

        assertThat(index.offsets()).isEqualTo(Offsets.START);
        assertThat(index.attempts(1)).isEmpty();
    }

    @Test
    void aDamagedIndexStartsAgain() throws IOException {
        put(index, running(1, B, B));
        index.close();
        Files.writeString(directory.resolve("CURRENT"), "rubbish");

        open();

        assertThat(index.attempts(1)).isEmpty();
    }

    @Test
    void listenersHearOfAChangeOnceItCanBeRead() {
        var heard = new ArrayList<String>();
        index.listen(changes -> changes.forEach(change ->
                heard.add(index.run(change.runKey()).map(Run::getState).orElse("gone"))));

        put(index, pending(1, B));
        put(index, running(1, B, B));
        SampleRuns.remove(index, pending(1, B).build());

        assertThat(heard).containsExactly("PENDING", "RUNNING", "gone");
    }

    @Test
    void aScanThatOutlivesTheIndexFailsCleanly() {
        var scan = index.query(RunQuery.during(TimeRange.ALWAYS));
        index.close();

        assertThatThrownBy(scan::hasNext).hasMessage("the index is closed");
    }

    private static Run copy(Run run, long id) {
        var copy = new Run();
        run.getSchema().getFields().forEach(field -> copy.put(field.pos(), run.get(field.pos())));
        copy.setJobId(id);
        copy.setRunKey("lab/" + id + "/" + run.getSubmitTime());
        return copy;
    }

    private List<Long> ids(String jobs) {
        return index.query(RunQuery.of(JobRef.parseList(jobs))).stream()
                .map(Run::getJobId)
                .toList();
    }

    private void assertCheap(RunQuery query, Long... jobs) {
        var scan = index.query(query);
        assertThat(scan.stream().map(Run::getJobId)).containsExactly(jobs);
        assertThat(scan.examined()).isBetween((long) jobs.length, 15L);
    }

    private static Set<JobState> states(String list) {
        return Arrays.stream(list.split(","))
                .map(name -> JobState.parse(name).orElseThrow())
                .collect(Collectors.toSet());
    }
}
