package weir.deploy.api.nodes;

import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.layout.Choice;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.JobsLink;
import weir.deploy.api.layout.PageAddress;
import weir.deploy.api.layout.PageFilters;
import weir.deploy.api.layout.PagePeriod;
import weir.deploy.api.layout.PageTable;
import weir.deploy.api.layout.PageVisit;
import weir.schemas.avro.NodeEvent;
import weir.schemas.avro.Run;
import weir.streams.views.nodes.NodeReport;
import weir.streams.views.nodes.NodeReport.Node;
import weir.streams.views.nodes.NodeState;
import weir.streams.views.nodes.NodeTally;

/** The page on nodes. */
record NodesPage(NodeAnswers answers) {
    private static final List<String> STATES = List.of("", "down,drained", "down", "drained", "power-saving");

    record View(
            String title,
            String period,
            PagePeriod.Chooser chooser,
            PageFilters filters,
            List<String> findings,
            List<String> notes,
            PageTable.View nodes,
            List<Choice> states,
            PageTable.View events,
            PageTable.@Nullable View failedRuns) {}

    View show(PageVisit visit) throws InterruptedException {
        PagePeriod period = visit.period(NodeAnswers.USUAL_DAYS);
        NodeReport report = answers.of(visit.request(), visit.asked(period), visit.parameters(NodeAnswers.FILTERS));
        PageAddress address = visit.address();
        boolean clusters = report.hasSeveralClusters();
        return new View(
                "Nodes",
                period.label(),
                visit.chooser(period),
                visit.filters(List.of("node", "cluster")),
                NodeText.findings(report),
                report.notes(),
                visit.show(nodes(address, period, clusters), report.nodes()),
                STATES.stream()
                        .map(state -> new Choice(
                                state.isEmpty()
                                        ? "all"
                                        : state.replace(",", " or ").replace('-', ' '),
                                address.with("state", state.isEmpty() ? null : state) + "#events",
                                state.equals(Objects.toString(address.get("state"), ""))))
                        .toList(),
                visit.show(events(address, visit.formats(), clusters), report.events()),
                report.failedRuns().isEmpty() ? null : visit.show(failedRuns(), report.failedRuns()));
    }

    private static PageTable<Node> nodes(PageAddress address, PagePeriod period, boolean clusters) {
        Function<Node, JobsLink> runs = node -> JobsLink.ALL
                .in(period, JobsLink.During.ENDED)
                .where("cluster", node.name().cluster())
                .where("node", node.name().node());
        return new PageTable<Node>("nodes", "Nodes")
                .text("node", "Node", node -> node.name().node())
                .link(node -> address.with("node", node.name().node()))
                .note(node -> node.standsOut() ? "stands out" : null)
                .text("cluster", "Cluster", node -> node.name().cluster())
                .shownIf(clusters)
                .text("now", "Now", Node::stateNow)
                .count("outages", "Outages", Node::outageCount)
                .duration("down", "Down", Node::downSeconds)
                .duration("drained", "Drained", Node::drainedSeconds)
                .count("runs", "Runs", Node::runs)
                .link(node -> node.runs() == 0 ? null : runs.apply(node))
                .count("failed", "Failed", Node::failed)
                .link(node -> node.failed() == 0 ? null : runs.apply(node).states(NodeTally.FAILURES))
                .count("node_failures", "Node failures", Node::nodeFailures)
                .link(node -> node.nodeFailures() == 0 ? null : runs.apply(node).states(NodeTally.NODE_FAILURES))
                .count("failed_users", "Users hit", Node::failedUsers)
                .share("failed_percent", "Failed here", Node::failedPercent)
                .share("peer_percent", "Failed on peers", Node::peerPercent)
                .whenEmpty("Weir knows of no such node " + period.label() + ".");
    }

    private static PageTable<NodeEvent> events(PageAddress address, Formats formats, boolean clusters) {
        Function<NodeEvent, NodeState> state = event -> NodeState.parse(event.getState());
        return new PageTable<NodeEvent>("events", "Events")
                .secondary()
                .text("node", "Node", NodeEvent::getNode)
                .link(event -> address.with("node", event.getNode()))
                .text("cluster", "Cluster", NodeEvent::getCluster)
                .shownIf(clusters)
                .text("state", "State", event -> state.apply(event).kind().word())
                .note(NodeEvent::getState)
                .tone(event -> switch (state.apply(event).kind()) {
                    case DOWN -> "poor";
                    case DRAINED -> "fair";
                    case POWER_SAVING, OTHER -> "unknown";
                })
                .time("from", "From", NodeEvent::getStartTime)
                .time("until", "Until", NodeEvent::getEndTime)
                .written(event -> event.getEndTime() == null ? "now" : null)
                .rankedBy(event -> Objects.requireNonNullElse(event.getEndTime(), Long.MAX_VALUE))
                .duration("for", "For", event -> NodeText.seconds(event, formats.now()))
                .text("by", "By", NodeEvent::getUserName)
                .text("reason", "Reason", NodeEvent::getReason)
                .whenEmpty("Weir knows of no such event in this period.");
    }

    private static PageTable<Run> failedRuns() {
        return new PageTable<Run>("failed", "The latest runs that failed")
                .fixed()
                .text("job", "Job", Run::getDisplayId)
                .link(JobsLink::of)
                .text("user", "User", Run::getUserName)
                .time("ended", "Ended", Run::getEndTime)
                .text("nodes", "Nodes", Run::getNodeList)
                .text("cause", "What happened", NodeText::cause);
    }
}
