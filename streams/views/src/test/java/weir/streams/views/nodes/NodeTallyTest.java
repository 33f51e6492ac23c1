package weir.streams.views.nodes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.avro.NodeEvent;
import weir.schemas.avro.Run;
import weir.streams.views.index.SampleRuns;
import weir.streams.views.index.TimeRange;
import weir.streams.views.nodes.NodeReport.Node;

class NodeTallyTest {
    private static final long NOW = 100_000;
    private static final TimeRange PERIOD = new TimeRange(1000, 200_000);
    private static final Map<String, Long> JUST_READ = Map.of("lab", NOW - 60);

    private NodeTally tally = tally(Set.of());
    private long jobId;

    @Test
    void adjoiningEventsAreOneOutageAndOnlyThePeriodCounts() {
        tally.addEvent(event("c1", 400, 1500L, "IDLE+DRAIN", false));
        tally.addEvent(event("c1", 1500, 1800L, "DOWN+DRAIN", false));
        tally.addEvent(event("c1", 5000, 9000L, "IDLE+CLOUD+POWERED_DOWN", false));
        tally.addEvent(event("c1", NOW - 50, null, "DOWN+NOT_RESPONDING", false));

        NodeReport report = finish(JUST_READ);

        assertThat(report.nodes()).extracting(Node::outages).containsExactly(new Outages(2, 350, 500));
        assertThat(report.events()).extracting(NodeEvent::getStartTime).containsExactly(NOW - 50, 5000L, 1500L, 400L);
        assertThat(report.notes()).isEmpty();
    }

    @Test
    void pollSpeaksOnlyWhereAccountingIsNotRead() {
        NodeEvent closed = event("c1", 2000, 3000L, "DOWN", false);
        NodeEvent closedAsPolled = event("c1", 2000, 3020L, "DOWN", true);
        NodeEvent open = event("c1", 4000, null, "DOWN", false);
        NodeEvent endedAsPolled = event("c1", 4000, 9000L, "DOWN", true);
        List.of(closed, closedAsPolled, open, endedAsPolled).forEach(tally::addEvent);

        assertThat(finish(JUST_READ).events()).containsExactly(open, closed);
        NodeReport late = finish(Map.of("lab", 5000L));
        assertThat(late.events()).containsExactly(endedAsPolled, closed);
        assertThat(late.notes()).singleElement().asString().contains("were last read 5000");
    }

    @Test
    void withNoSourceOfEventsTheTimeDownIsUnknown() {
        ran(1, "alice", "c1", "COMPLETED");

        NodeReport report = finish(Map.of());

        assertThat(report.nodes()).extracting(Node::downSeconds).containsExactly((Long) null);
        assertThat(report.notes()).singleElement().asString().contains("does not know when its nodes were down");
    }

    @Test
    void namedNodeIsComparedWithNodesThatWereNotNamed() {
        tally = tally(Set.of("c1", "c9"));
        ran(30, "alice", "c1", "FAILED");
        ran(2, "bob", "c[1-2]", "NODE_FAIL");
        ran(8, "alice", "c1", "TIMEOUT");
        ran(40, "alice", "c2", "COMPLETED");
        ran(3, "alice", "None assigned", "CANCELLED");
        ran(3, "alice", "c[1-", "FAILED");

        NodeReport report = finish(JUST_READ);

        assertThat(report.nodes())
                .extracting(Node::runs, Node::failed, Node::nodeFailures, Node::failedUsers, Node::peerPercent)
                .containsExactly(tuple(40L, 32L, 2L, 2L, 5.0));
        assertThat(standingOut(report)).containsExactly("c1");
        assertThat(report.failedRuns()).hasSize(20).first().returns(32L, Run::getJobId);
        assertThat(report.notes()).containsExactly("Weir knows nothing in this period of c9.");
    }

    @Test
    void userWhoseJobsFailEverywhereBlamesNoNode() {
        ran(90, "alice", "c1", "FAILED");
        ran(5, "alice", "c2", "FAILED");
        ran(20, "bob", "c1", "COMPLETED");
        ran(200, "bob", "c2", "COMPLETED");

        assertThat(standingOut(finish(JUST_READ))).isEmpty();
    }

    @Test
    void arrayThatFailsOnEachOfItsNodesBlamesNone() {
        IntStream.range(0, 70)
                .forEach(task ->
                        add(run("alice", task < 64 ? "c1" : "c2", "FAILED").setArrayJobId(7L)));
        List.of("c1", "c2", "c3", "c4").forEach(node -> ran(50, "alice", node, "COMPLETED"));

        assertThat(standingOut(finish(JUST_READ))).isEmpty();
    }

    @Test
    void nodeThatTakesAWholeArrayIsFound() {
        IntStream.range(0, 10).forEach(task -> add(run("alice", "c1", "FAILED").setArrayJobId(7L)));
        IntStream.range(0, 10)
                .forEach(task -> add(run("alice", "c2", "COMPLETED").setArrayJobId(8L)));

        assertThat(standingOut(finish(JUST_READ))).containsExactly("c1");
    }

    @Test
    void ofAWideRunOnlyTheNodeThatSlurmNamesIsBlamed() {
        IntStream.range(0, 8)
                .forEach(n -> add(run("alice", "c[1-4]", "NODE_FAIL").setFailedNode("c3")));
        ran(100, "alice", "c[5-8]", "COMPLETED");

        assertThat(standingOut(finish(JUST_READ))).containsExactly("c3");
    }

    /** Users fail from 0 to 45% of their runs, and each prefers some of the nodes. */
    @Test
    void amongGeneratedClustersABadNodeIsFoundAndChanceSeldomNamesAnother() {
        int found = 0;
        int falseAlarms = 0;
        for (int seed = 0; seed < 40; seed++) {
            var random = new Random(seed);
            boolean hasBadNode = seed % 2 == 0;
            tally = tally(Set.of());
            Run run = run("", "", "").build();
            for (int n = 0; n < 5000; n++) {
                int user = random.nextInt(10);
                int node = random.nextBoolean() ? random.nextInt(50) : 5 * user + random.nextInt(5);
                boolean fails =
                        random.nextDouble() < user * 0.05 || (hasBadNode && node == 12 && random.nextDouble() < 0.33);
                run.setUserName("user" + user);
                run.setNodeList("c" + node);
                run.setState(fails ? "FAILED" : "COMPLETED");
                tally.addRun(run);
            }
            var named = new ArrayList<>(standingOut(finish(JUST_READ)));
            found += hasBadNode && named.remove("c12") ? 1 : 0;
            falseAlarms += named.size();
        }
        System.out.printf(
                "The bad node was found in %d of 20 clusters, with %d false alarms in 40%n", found, falseAlarms);

        assertThat(found).isGreaterThanOrEqualTo(18);
        assertThat(falseAlarms).isLessThanOrEqualTo(2);
    }

    @Test
    void tableGivesAnEventOnceHoweverManyWeeksItLastsAndForgetsOneThatIsWithdrawn(@TempDir Path dir) {
        long week = 7 * 86_400;
        NodeEvent open = event("c1", week, null, "DOWN", false);
        NodeEvent closed = event("c1", week, 5 * week, "DOWN", false);
        try (var table = new NodeEventTable(dir, "topic")) {
            table.apply(Map.of(NodeEvents.key(open), open), Map.of(0, 1L));
            assertThat(touching(table, 50 * week, 51 * week)).containsExactly(open);

            table.apply(Map.of(NodeEvents.key(closed), closed), Map.of(0, 2L));
            assertThat(touching(table, 50 * week, 51 * week)).isEmpty();
            assertThat(touching(table, 0, week)).isEmpty();
            assertThat(touching(table, 0, 9 * week)).containsExactly(closed);
            assertThat(touching(table, 3 * week, 3 * week + 1)).containsExactly(closed);

            table.apply(Collections.singletonMap(NodeEvents.key(closed), null), Map.of(0, 3L));
            assertThat(touching(table, 0, 9 * week)).isEmpty();
        }
    }

    private static List<NodeEvent> touching(NodeEventTable table, long start, long end) {
        var events = new ArrayList<NodeEvent>();
        table.forEach(new TimeRange(start, end), events::add);
        return events;
    }

    private static NodeTally tally(Set<String> nodes) {
        return new NodeTally(new NodeTally.Question(PERIOD, Set.of(), nodes, Set.of()), NOW, bytes -> {});
    }

    private NodeReport finish(Map<String, Long> lastRead) {
        return tally.finish(lastRead, Long::toString);
    }

    private static List<String> standingOut(NodeReport report) {
        return report.nodes().stream()
                .filter(Node::standsOut)
                .map(node -> node.name().node())
                .toList();
    }

    private static NodeEvent event(String node, long start, Long end, String state, boolean polled) {
        return new NodeEvent("lab", node, start, end, state, "a reason", "root", polled);
    }

    private void ran(int times, String user, String nodes, String state) {
        IntStream.range(0, times).forEach(n -> add(run(user, nodes, state)));
    }

    private void add(Run.Builder run) {
        tally.addRun(run.build());
    }

    private Run.Builder run(String user, String nodes, String state) {
        jobId++;
        return SampleRuns.completed(jobId, 2000, 3000 + jobId)
                .setUserName(user)
                .setNodeList(nodes)
                .setState(state);
    }
}
