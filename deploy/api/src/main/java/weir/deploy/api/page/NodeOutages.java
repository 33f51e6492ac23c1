package weir.deploy.api.page;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.layout.PageAddress;
import weir.deploy.api.layout.PageTable;
import weir.deploy.api.layout.PageVisit;
import weir.deploy.api.layout.Tab;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.Sample;
import weir.schemas.slurm.HostList;
import weir.streams.views.nodes.NodeReason;
import weir.streams.views.nodes.NodeState;

/** What {@code sinfo -R} lists: the nodes that take no jobs, with those together that share a state and a reason. */
final class NodeOutages {
    /** A longer list would make an address that proxies refuse. */
    private static final int LONGEST_LINKED = 1000;

    private record Cause(String state, NodeReason reason) {}

    private record Row(String nodes, int count, Cause cause) {}

    private NodeOutages() {}

    /** Also a node that is draining, and so still busy. */
    static boolean isOut(NodeStatus node) {
        return NodeState.parse(node.getFullState()).kind().isOutOfService()
                || node.getState().equals("not_responding");
    }

    /** sinfo's word, unless that would pass a node that is out of service off as healthy. */
    static String state(NodeStatus node) {
        NodeState.Kind kind = NodeState.parse(node.getFullState()).kind();
        if (kind.isOutOfService() && List.of("idle", "mixed", "allocated").contains(node.getState())) {
            return kind == NodeState.Kind.DOWN ? "down" : node.getActivity().equals("busy") ? "draining" : "drained";
        }
        return node.getState().replace('_', ' ');
    }

    /** Null if every node is in service. A reason can name a user or a job, so it is for those who may see all. */
    static PageTable.@Nullable View show(PageVisit visit, Sample sample) {
        boolean explained = visit.caller().seesAll();
        List<Row> rows = sample.getNodes().stream()
                .filter(NodeOutages::isOut)
                .collect(groupingBy(
                        node -> cause(node, explained), LinkedHashMap::new, mapping(NodeStatus::getNode, toList())))
                .entrySet()
                .stream()
                .map(group -> new Row(
                        HostList.compress(group.getValue()), group.getValue().size(), group.getKey()))
                .sorted(Comparator.comparing(Row::nodes))
                .toList();
        PageAddress history = PageAddress.of(Tab.NODES.path()).with("cluster", sample.getCluster());
        var table = new PageTable<Row>("outages", "Nodes out of service")
                .text("nodes", "Nodes", Row::nodes)
                .link(row -> explained && row.nodes.length() <= LONGEST_LINKED ? history.with("node", row.nodes) : null)
                .count("count", "Count", Row::count)
                .text("state", "State", row -> row.cause.state)
                .tone(row -> "poor")
                .time("since", "Since", row -> row.cause.reason.time());
        if (explained) {
            table.text("reason", "Reason", row -> row.cause.reason.text())
                    .text("user", "Set by", row -> row.cause.reason.user());
        }
        return rows.isEmpty() ? null : visit.show(table.secondary().usually("-since"), rows);
    }

    private static Cause cause(NodeStatus node, boolean explained) {
        NodeReason reason = NodeReason.parse(node.getReason());
        return new Cause(state(node), explained ? reason : new NodeReason(null, null, reason.time()));
    }
}
