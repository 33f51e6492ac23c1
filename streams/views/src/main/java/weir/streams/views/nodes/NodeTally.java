package weir.streams.views.nodes;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntConsumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.schemas.Runs;
import weir.schemas.avro.NodeEvent;
import weir.schemas.avro.Run;
import weir.schemas.avro.Sample;
import weir.schemas.slurm.JobState;
import weir.streams.views.index.TimeRange;

/** Makes one report on nodes from their events, their runs and the latest poll. */
public final class NodeTally {
    /** A time limit, a lack of memory and a cancellation are the job's own doing. */
    public static final Set<JobState> FAILURES =
            Sets.immutableEnumSet(JobState.FAILED, JobState.NODE_FAIL, JobState.BOOT_FAIL);

    public static final Set<JobState> NODE_FAILURES = Sets.immutableEnumSet(JobState.NODE_FAIL, JobState.BOOT_FAIL);

    private static final int MOST_FAILED_RUNS = 20;
    private static final int MOST_NAMED = 5;
    /** Accounting's events count as out of date after this. A healthy reader records its progress more often. */
    private static final long OVERDUE_SECONDS = 3600;

    private static final int BYTES_PER_COUNT = 150;
    /** Includes the row's text in the answer. */
    private static final int BYTES_PER_ROW = 1000;

    private static final Comparator<Run> BY_END = Comparator.comparingLong(
                    (Run run) -> requireNonNullElse(run.getEndTime(), 0L))
            .thenComparing(Runs.BY_AGE);

    /**
     * An empty set does not restrict.
     *
     * @param kinds of the events to list; the outages are counted from all
     */
    public record Question(TimeRange period, Set<String> clusters, Set<String> nodes, Set<NodeState.Kind> kinds) {
        boolean covers(String cluster) {
            return clusters.isEmpty() || clusters.contains(cluster);
        }

        boolean names(String node) {
            return nodes.isEmpty() || nodes.contains(node);
        }
    }

    private static final class Counts {
        final Set<String> failedUsers = new HashSet<>(0);
        long runs;
        long failed;
        long nodeFailures;

        @Nullable
        String stateNow;
    }

    private final Question question;
    private final long now;
    private final IntConsumer reserve;
    private final PeerComparison peers;
    private final Map<NodeName, Counts> counts = new HashMap<>();
    private final ListMultimap<NodeName, NodeEvent> events = ArrayListMultimap.create();
    private final Set<String> polled = new HashSet<>();
    private final PriorityQueue<Run> failedRuns = new PriorityQueue<>(BY_END);

    /** @param reserve is told how many bytes are about to be kept, and may throw to end the work */
    public NodeTally(Question question, long now, IntConsumer reserve) {
        this.question = question;
        this.now = now;
        this.reserve = reserve;
        this.peers = new PeerComparison(() -> reserve.accept(BYTES_PER_COUNT));
    }

    /** @param current false for a poll too old to say how the nodes are now */
    public void addPoll(Sample nodes, boolean current) {
        if (question.covers(nodes.getCluster())) {
            polled.add(nodes.getCluster());
            nodes.getNodes().stream()
                    .filter(node -> question.names(node.getNode()))
                    .forEach(node ->
                            countsOf(nodes.getCluster(), node.getNode()).stateNow = current ? node.getState() : null);
        }
    }

    /** Takes an event that touches the period. */
    public void addEvent(NodeEvent event) {
        if (question.covers(event.getCluster()) && question.names(event.getNode())) {
            reserve.accept(BYTES_PER_ROW);
            countsOf(event.getCluster(), event.getNode());
            events.put(new NodeName(event.getCluster(), event.getNode()), event);
            if (event.getPolled()) {
                polled.add(event.getCluster());
            }
        }
    }

    /** Takes any run, also one of other nodes, since those are the peers. It counts if it ended in the period. */
    public void addRun(Run run) {
        if (!question.period().contains(run.getEndTime()) || !Runs.ended(run) || !question.covers(run.getCluster())) {
            return;
        }
        List<String> nodes = nodesOf(run);
        JobState state = Runs.state(run);
        boolean failed = FAILURES.contains(state);
        peers.add(run, nodes, failed);
        boolean named = false;
        for (String node : nodes) {
            if (question.names(node)) {
                named = true;
                Counts own = countsOf(run.getCluster(), node);
                own.runs++;
                own.failed += failed ? 1 : 0;
                own.nodeFailures += NODE_FAILURES.contains(state) ? 1 : 0;
                if (failed && own.failedUsers.add(PeerComparison.owner(run))) {
                    reserve.accept(BYTES_PER_COUNT);
                }
            }
        }
        if (failed && named && !question.nodes().isEmpty()) {
            failedRuns.add(run);
            if (failedRuns.size() > MOST_FAILED_RUNS) {
                failedRuns.remove();
            }
        }
    }

    /**
     * @param lastRead by cluster, when accounting's events were last read
     * @param time writes a time for the notes
     */
    public NodeReport finish(Map<String, Long> lastRead, LongFunction<String> time) {
        Map<NodeName, PeerComparison.Verdict> verdicts = peers.verdicts();
        var nodes = new ArrayList<NodeReport.Node>();
        var listed = new ArrayList<NodeEvent>();
        var keys = new HashMap<NodeName, String>();
        counts.forEach((name, own) -> {
            Long read = lastRead.get(name.cluster());
            List<NodeEvent> merged = merge(events.get(name), read);
            merged.stream().filter(this::isListed).forEach(listed::add);
            PeerComparison.Verdict verdict = verdicts.get(name);
            keys.put(name, name.sortKey());
            nodes.add(new NodeReport.Node(
                    name,
                    own.stateNow,
                    read != null || polled.contains(name.cluster()) ? Outages.of(merged, question.period(), now) : null,
                    own.runs,
                    own.failed,
                    own.nodeFailures,
                    own.failedUsers.size(),
                    verdict == null ? null : Double.valueOf(verdict.peerPercent()),
                    verdict != null && verdict.standsOut()));
        });
        nodes.sort(Comparator.comparing((NodeReport.Node node) -> !node.standsOut())
                .thenComparingLong(node -> -node.lostSeconds())
                .thenComparing(node -> !node.hadTrouble())
                .thenComparing(node -> keys.getOrDefault(node.name(), "")));
        listed.sort(Comparator.comparingLong((NodeEvent event) -> -event.getStartTime())
                .thenComparing(event -> keys.getOrDefault(new NodeName(event.getCluster(), event.getNode()), "")));
        return new NodeReport(
                nodes, listed, failedRuns.stream().sorted(BY_END.reversed()).toList(), notes(lastRead, time));
    }

    /** Accounting's events as far as they have been read, and the poll's from there on. */
    private List<NodeEvent> merge(List<NodeEvent> ofOneNode, @Nullable Long read) {
        long until = read == null ? 0 : isOverdue(read) ? read : Long.MAX_VALUE;
        List<NodeEvent> fromPoll = ofOneNode.stream()
                .filter(event -> event.getPolled() && requireNonNullElse(event.getEndTime(), Long.MAX_VALUE) > until)
                .toList();
        var merged = new ArrayList<>(fromPoll);
        // Accounting would have closed its open event by now, had it been read.
        ofOneNode.stream()
                .filter(event -> !event.getPolled() && (event.getEndTime() != null || fromPoll.isEmpty()))
                .forEach(merged::add);
        return merged;
    }

    private List<String> notes(Map<String, Long> lastRead, LongFunction<String> time) {
        var notes = new ArrayList<String>();
        var clusters = new TreeSet<String>();
        var unknown = new TreeSet<>(question.nodes());
        for (NodeName name : counts.keySet()) {
            clusters.add(name.cluster());
            unknown.remove(name.node());
        }
        for (String cluster : clusters) {
            Long read = lastRead.get(cluster);
            String events = "The node events in the accounting of cluster " + PlainText.line(cluster);
            String rest = polled.contains(cluster)
                    ? "Weir knows only the outages that its scheduler poll has seen."
                    : "Weir does not know when its nodes were down.";
            if (read == null) {
                notes.add(events + " are not read, so " + rest);
            } else if (isOverdue(read) && read < question.period().end()) {
                notes.add(events + " were last read " + time.apply(read) + ". Since then, " + rest);
            }
        }
        if (!unknown.isEmpty()) {
            notes.add("Weir knows nothing in this period of " + Words.firstFew(unknown, MOST_NAMED) + ".");
        }
        return notes;
    }

    private boolean isOverdue(long read) {
        return now - read > OVERDUE_SECONDS;
    }

    private boolean isListed(NodeEvent event) {
        return question.kinds().isEmpty()
                || question.kinds().contains(NodeState.parse(event.getState()).kind());
    }

    private Counts countsOf(String cluster, String node) {
        return counts.computeIfAbsent(new NodeName(cluster, node), absent -> {
            reserve.accept(BYTES_PER_ROW);
            return new Counts();
        });
    }

    private static List<String> nodesOf(Run run) {
        return "None assigned".equals(run.getNodeList()) ? List.of() : Runs.nodes(run);
    }
}
