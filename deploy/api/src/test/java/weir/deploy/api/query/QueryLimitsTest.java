package weir.deploy.api.query;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weir.streams.views.index.SampleRuns.completed;
import static weir.streams.views.index.SampleRuns.task;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.runtime.text.Json;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestMemory;
import weir.schemas.JobRef;
import weir.schemas.RunKey;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.Size;
import weir.streams.views.index.IndexUpdate;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.SampleRuns;

class QueryLimitsTest {
    private static final long T = 1_798_030_000;
    private static final int TASKS = 6000;
    private static final int STEPS = 3000;
    private static RunIndex index;

    @BeforeAll
    static void fill(@TempDir Path directory) {
        index = new RunIndex(directory, "test");
        SampleRuns.put(
                index,
                IntStream.range(0, TASKS)
                        .mapToObj(at ->
                                task(completed(100 + at, T, T + 1), 100, at).build())
                        .toList());
        Run busy = completed(7, T, T + 1).build();
        SampleRuns.put(index, List.of(busy));
        var steps = new HashMap<String, IndexUpdate<Step>>();
        for (int step = 0; step < STEPS; step++) {
            steps.put(
                    RunKey.step(busy.getRunKey(), "" + step),
                    new IndexUpdate<>(SampleRuns.step(busy, "" + step).build(), 0));
        }
        index.applySteps(steps, Map.of());
    }

    @AfterAll
    static void close() {
        index.close();
    }

    @Test
    void aListingComesInSmallPiecesAndHoldsLittleBetweenThem() throws IOException {
        RunListing listing = listing(Map.of("jobs", "7,100"));
        var whole = new StringBuilder();
        while (!listing.isOver()) {
            String piece = listing.next();
            assertThat(piece.length()).isLessThan(40_000);
            assertThat(listing.heldBytes()).isLessThan(Size.MIB);
            whole.append(piece);
        }

        JsonNode jobs = Json.read(whole.toString()).get("jobs");
        assertThat(jobs).hasSize(TASKS + 1);
        assertThat(jobs.get(0).get("steps").findValuesAsText("step_id"))
                .isEqualTo(IntStream.range(0, STEPS).mapToObj(Integer::toString).toList());
    }

    @Test
    void aListingThatFindsNothingStillGivesOthersTheirTurn() throws IOException {
        RunListing listing = listing(Map.of("jobs", "100", "names", "none"));
        int turns = 0;
        for (; !listing.isOver(); turns++) {
            listing.next();
        }

        assertThat(turns).isGreaterThan(TASKS / 500);
    }

    @Test
    void tasksNamedOneByOneAreOneSet() {
        String list = IntStream.range(0, 3000).mapToObj(at -> "100_" + 2 * at).collect(joining(","));
        Selection selection = select(Map.of("jobs", list), true);

        assertThat(selection.query().jobs()).hasSize(1);
        assertThat(selection.scan(index).stream().map(Run::getArrayTaskId))
                .hasSize(3000)
                .allMatch(task -> task % 2 == 0);
    }

    @Test
    void whatNeedsMuchMemoryRunsOnlyAlone() {
        var nodes = Map.of("jobs", "7", "nodes", "c[1-499999]");
        assertThatThrownBy(() -> select(nodes, false)).hasMessageContaining("queue for large answers");
        assertThat(select(nodes, true).scan(index).stream()).hasSize(1);

        assertThatThrownBy(() -> new GatheredRuns(index, new RequestMemory(false)).named(JobRef.of(100), run -> true))
                .hasMessageContaining("queue for large answers");
        var memory = new RequestMemory(true);
        assertThat(new GatheredRuns(index, memory).named(JobRef.of(100), run -> true))
                .hasSize(TASKS);
        memory.reserve(240 * Size.MIB, "");
        assertThatThrownBy(() -> new GatheredRuns(index, memory).named(JobRef.of(100), run -> true))
                .hasMessageContainingAll("256 MiB", "name one task");
    }

    @Test
    void listsBeyondALimitAreRefusedWithIt() {
        String users = IntStream.range(0, 5001).mapToObj(Integer::toString).collect(joining(","));
        assertThatThrownBy(() -> select(Map.of("users", users), true)).hasMessageContaining("limit of 5000");
        assertThatThrownBy(() -> JobColumns.parse("ALL%9999,".repeat(7000))).hasMessageContaining("limit of 256");
        var delimiter = new Parameters(Map.of("delimiter", List.of("|".repeat(101))), TableRunWriter.PARAMETERS);
        assertThatThrownBy(() -> new TableRunWriter(new StringWriter(), delimiter, T, ZoneOffset.UTC))
                .hasMessageContaining("limit of 100");
    }

    private static RunListing listing(Map<String, String> parameters) throws IOException {
        Selection selection = select(parameters, false);
        var text = new StringWriter();
        var writer = new JsonRunWriter(text, T);
        writer.begin();
        return new RunListing(
                selection,
                selection.scan(index),
                writer,
                text,
                new RunListing.Options(Integer.MAX_VALUE, false, true, T),
                0,
                () -> {});
    }

    private static Selection select(Map<String, String> parameters, boolean alone) {
        var given = new Parameters(Maps.transformValues(parameters, value -> List.of(value)), Selection.PARAMETERS);
        return Selection.of(given, Caller.EVERYONE, T + 60, ZoneOffset.UTC, new RequestMemory(alone));
    }
}
