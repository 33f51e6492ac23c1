package weir.deploy.api.query;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.streams.views.index.SampleRuns.completed;
import static weir.streams.views.index.SampleRuns.task;

import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestMemory;
import weir.schemas.avro.Run;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.SampleRuns;

/** No choice of filters shows a caller more than they may see. */
class SelectionTest {
    private static final long T = 1_798_030_000;

    private static RunIndex index;

    @BeforeAll
    static void fill(@TempDir Path directory) {
        index = new RunIndex(directory, "test");
        SampleRuns.put(
                index,
                completed(1, T, T + 1),
                completed(2, T, T + 1).setUserName(null),
                completed(3, T, T + 1)
                        .setUserName("bob")
                        .setUid(1002L)
                        .setAccount("geology")
                        .setPartition("big")
                        .setGroupName("rocks")
                        .setGid(77L)
                        .setQos("urgent")
                        .setJobName("Drill")
                        .setWckey("key")
                        .setCpus(96L)
                        .setNodes(12L),
                task(completed(5, T, T + 1), 4, 1).setUserName("bob").setUid(1002L));
    }

    @AfterAll
    static void close() {
        index.close();
    }

    @Test
    void aUserSeesOwnRunsByNameOrUid() {
        Caller alice = new Caller(false, false, "alice", 1001L, null);

        assertThat(ids(alice, Map.of())).containsExactly(1L, 2L);
        assertThat(ids(alice, Map.of("jobs", List.of("1,3,4")))).containsExactly(1L);
        assertThat(ids(alice, Map.of("users", List.of("bob,1002")))).isEmpty();
        assertThat(ids(Caller.EVERYONE, Map.of())).hasSize(4);
    }

    @Test
    void aLinkOpensOnlyItsJob() {
        var link = new Caller(false, false, null, null, new Caller.Link("lab", 4, "bob"));

        assertThat(ids(link, Map.of())).containsExactly(5L);
        assertThat(ids(link, Map.of("jobs", List.of("3")))).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "accounts,geology",
        "partitions,big",
        "groups,rocks",
        "groups,77",
        "qos,urgent",
        "names,drill",
        "wckeys,key",
        "ncpus,90-100",
        "nnodes,12"
    })
    void filterSelectsByItsOwnField(String parameter, String value) {
        assertThat(ids(Caller.EVERYONE, Map.of(parameter, List.of(value)))).containsExactly(3L);
    }

    @Test
    void allNamesEveryClusterButNoAccount() {
        assertThat(ids(Caller.EVERYONE, Map.of("clusters", List.of("other,all"))))
                .hasSize(4);
        assertThat(ids(Caller.EVERYONE, Map.of("clusters", List.of("other")))).isEmpty();
        assertThat(ids(Caller.EVERYONE, Map.of("accounts", List.of("all")))).isEmpty();
    }

    @Test
    void truncationMovesARunIntoTheWindowAndLeavesOutItsSuspensions() {
        var selection = select(
                Map.of("truncate", List.of("true"), "start", List.of("" + (T + 10)), "end", List.of("" + (T + 50))));
        Run run = completed(9, T, T + 100)
                .setSuspensions((T + 5) + "-" + (T + 20))
                .build();

        assertThat(selection.shown(run, T + 200).next())
                .extracting(Run::getStartTime, Run::getEndTime, Run::getElapsedSeconds)
                .containsExactly(T + 10, T + 50, 30L);
    }

    @Test
    void waitingTasksGetARowEach() {
        Run waiting = SampleRuns.pending(9, T)
                .setArrayJobId(9L)
                .setArrayTasks("1-5:2%2")
                .build();

        assertThat(select(Map.of("array", List.of("true"))).shown(waiting, T))
                .toIterable()
                .extracting(Run::getDisplayId)
                .containsExactly("9_1", "9_3", "9_5");
    }

    private static Selection select(Map<String, List<String>> parameters) {
        var given = new Parameters(parameters, Selection.PARAMETERS);
        return Selection.of(given, Caller.EVERYONE, T + 200, ZoneOffset.UTC, new RequestMemory(true));
    }

    private static List<Long> ids(Caller caller, Map<String, List<String>> parameters) {
        var selection = Selection.of(
                new Parameters(parameters, Selection.PARAMETERS),
                caller,
                T + 60,
                ZoneOffset.UTC,
                new RequestMemory(true));
        return selection.scan(index).stream().map(Run::getJobId).toList();
    }
}
