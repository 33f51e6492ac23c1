package weir.deploy.api.nodes;

import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.FailureCause;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.TextTable;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.query.AskedPeriod;
import weir.schemas.avro.NodeEvent;
import weir.schemas.avro.Run;
import weir.streams.views.nodes.NodeReport;
import weir.streams.views.nodes.NodeReport.Node;
import weir.streams.views.nodes.NodeState;

/** Writes a report on nodes for a terminal. */
record NodeText(NodeReport report, AskedPeriod period) {
    /** Of more nodes than this, only those that had trouble are listed. */
    private static final int SCREENFUL = 40;

    private static final int MOST_SENTENCES = 5;
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss", Locale.ROOT);

    private record Column<T>(String heading, boolean isFigure, Function<T, @Nullable Object> value) {}

    /** @param named the caller named the nodes, and so gets each of them */
    String whole(boolean named) {
        var parts = new StringJoiner("\n");
        parts.add("Nodes, " + period.describe() + "\n");
        findings(report).forEach(sentence -> parts.add(Words.wrap(sentence) + "\n"));
        List<Node> all = report.nodes();
        List<Node> shown = named || all.size() <= SCREENFUL
                ? all
                : all.stream().filter(Node::hadTrouble).toList();
        if (!shown.isEmpty()) {
            parts.add(nodes(shown));
        }
        if (shown.size() < all.size()) {
            parts.add("Not listed: " + Words.count(all.size() - shown.size(), "node")
                    + " with no known trouble. Name them, or add --csv.\n");
        }
        parts.add(report.events().isEmpty() ? "Weir knows of no event in this period.\n" : events());
        if (!report.failedRuns().isEmpty()) {
            parts.add("The latest runs that failed there:\n" + failedRuns());
        }
        return parts.toString();
    }

    String events() {
        return table(
                report.events(),
                NodeEvent::getCluster,
                List.of(
                        new Column<>("Node", false, NodeEvent::getNode),
                        new Column<>("From", false, event -> time(event.getStartTime())),
                        new Column<>(
                                "Until", false, event -> event.getEndTime() == null ? "now" : time(event.getEndTime())),
                        new Column<>("For", true, event -> span(seconds(event, period.now()))),
                        new Column<>(
                                "State",
                                false,
                                event -> NodeState.parse(event.getState()).brief()),
                        new Column<>(
                                "Counts as",
                                false,
                                event ->
                                        NodeState.parse(event.getState()).kind().word()),
                        new Column<>("By", false, NodeEvent::getUserName),
                        new Column<>("Reason", false, NodeEvent::getReason)));
    }

    /** A sentence or two on each of the first nodes that stand out. */
    static List<String> findings(NodeReport report) {
        List<Node> found = report.nodes().stream().filter(Node::standsOut).toList();
        String more = found.size() > MOST_SENTENCES
                ? "So " + (found.size() == MOST_SENTENCES + 1 ? "does " : "do ")
                        + Words.count(found.size() - MOST_SENTENCES, "more node") + "."
                : null;
        boolean withCluster = report.hasSeveralClusters();
        var sentences = new ArrayList<String>();
        for (Node node : found.subList(0, Math.min(MOST_SENTENCES, found.size()))) {
            sentences.add(PlainText.line(node.name().node()
                            + (withCluster ? " of " + node.name().cluster() : ""))
                    + " fails more runs than its peers: " + Words.number(node.failed()) + " of "
                    + Words.number(node.runs()) + " (" + percent(node.failedPercent()) + "%), where the same users had "
                    + percent(node.peerPercent()) + "% on other nodes."
                    + (node.failedUsers() == 1 ? " They are all one user's, so the jobs may be at fault." : ""));
        }
        if (more != null) {
            sentences.add(more);
        }
        return sentences;
    }

    /** The whole event's, also outside the period. */
    static long seconds(NodeEvent event, long now) {
        return Math.max(0, Objects.requireNonNullElse(event.getEndTime(), now) - event.getStartTime());
    }

    static @Nullable String cause(Run run) {
        return FailureCause.of(run).map(FailureCause::title).orElse(null);
    }

    static @Nullable String percent(@Nullable Double percent) {
        return percent == null ? null : String.format(Locale.ROOT, "%.1f", percent);
    }

    private String nodes(List<Node> nodes) {
        return table(
                nodes,
                node -> node.name().cluster(),
                List.of(
                        new Column<>("Node", false, node -> node.name().node()),
                        new Column<>("Now", false, Node::stateNow),
                        new Column<>("Outages", true, Node::outageCount),
                        new Column<>("Down", true, node -> span(node.downSeconds())),
                        new Column<>("Drained", true, node -> span(node.drainedSeconds())),
                        new Column<>("Runs", true, Node::runs),
                        new Column<>("Failed", true, Node::failed),
                        new Column<>("Node failures", true, Node::nodeFailures),
                        new Column<>("Failed %", true, node -> percent(node.failedPercent())),
                        new Column<>("Peers %", true, node -> percent(node.peerPercent())),
                        new Column<>("", false, node -> node.standsOut() ? "stands out" : "")));
    }

    private String failedRuns() {
        return table(
                report.failedRuns(),
                Run::getCluster,
                List.of(
                        new Column<>("Job", false, Run::getDisplayId),
                        new Column<>("User", false, Run::getUserName),
                        new Column<>("Ended", false, run -> time(run.getEndTime())),
                        new Column<>("Nodes", false, Run::getNodeList),
                        new Column<>("What happened", false, NodeText::cause)));
    }

    private <T> String table(List<T> rows, Function<T, String> cluster, List<Column<T>> own) {
        var columns = new ArrayList<>(own);
        if (report.hasSeveralClusters()) {
            columns.add(0, new Column<>("Cluster", false, cluster::apply));
        }
        var lines = new ArrayList<List<String>>();
        lines.add(columns.stream().map(Column::heading).toList());
        rows.forEach(row -> lines.add(columns.stream()
                .map(column -> Objects.toString(column.value().apply(row), "-"))
                .toList()));
        int[] sides =
                columns.stream().mapToInt(column -> column.isFigure() ? 1 : -1).toArray();
        return new TextTable(2, sides).text(lines);
    }

    private @Nullable String time(@Nullable Long time) {
        return time == null ? null : TIME.format(Instant.ofEpochSecond(time).atZone(period.zone()));
    }

    private static @Nullable String span(@Nullable Long seconds) {
        return seconds == null ? null : seconds == 0 ? "0" : Words.span(seconds);
    }
}
