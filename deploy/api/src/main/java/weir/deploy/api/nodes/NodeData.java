package weir.deploy.api.nodes;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Json;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.Csv;
import weir.schemas.avro.NodeEvent;
import weir.schemas.avro.Run;
import weir.streams.views.nodes.NodeReport;
import weir.streams.views.nodes.NodeReport.Node;
import weir.streams.views.nodes.NodeState;

/** Writes a report on nodes for programs. JSON and CSV have the same fields. */
record NodeData(NodeReport report, AskedPeriod period) {
    private interface Field<T> extends Function<T, @Nullable Object> {}

    private static final Map<String, Field<Node>> NODE = ImmutableMap.<String, Field<Node>>builder()
            .put("cluster", node -> node.name().cluster())
            .put("node", node -> node.name().node())
            .put("state_now", Node::stateNow)
            .put("outages", Node::outageCount)
            .put("down_seconds", Node::downSeconds)
            .put("drained_seconds", Node::drainedSeconds)
            .put("runs", Node::runs)
            .put("failed", Node::failed)
            .put("node_failures", Node::nodeFailures)
            .put("failed_users", Node::failedUsers)
            .put("failed_percent", node -> rounded(node.failedPercent()))
            .put("peer_percent", node -> rounded(node.peerPercent()))
            .put("stands_out", Node::standsOut)
            .build();

    private static final Map<String, Field<NodeEvent>> EVENT = ImmutableMap.<String, Field<NodeEvent>>builder()
            .put("cluster", NodeEvent::getCluster)
            .put("node", NodeEvent::getNode)
            .put("start_time", NodeEvent::getStartTime)
            .put("end_time", NodeEvent::getEndTime)
            .put("kind", event -> NodeState.parse(event.getState()).kind().word())
            .put("state", event -> NodeState.parse(event.getState()).brief())
            .put("full_state", NodeEvent::getState)
            .put("reason", NodeEvent::getReason)
            .put("user", NodeEvent::getUserName)
            .put("source", event -> event.getPolled() ? "poll" : "accounting")
            .build();

    private static final Map<String, Field<Run>> RUN = ImmutableMap.<String, Field<Run>>builder()
            .put("run_key", Run::getRunKey)
            .put("display_id", Run::getDisplayId)
            .put("user_name", Run::getUserName)
            .put("end_time", Run::getEndTime)
            .put("state", Run::getState)
            .put("node_list", Run::getNodeList)
            .put("cause", NodeText::cause)
            .build();

    String json() {
        var answer = new LinkedHashMap<String, Object>();
        answer.put("start", period.start());
        answer.put("end", period.hasEnd() ? period.end() : period.now());
        answer.put("nodes", objects(NODE, report.nodes()));
        answer.put("events", objects(EVENT, report.events()));
        answer.put("failed_runs", objects(RUN, report.failedRuns()));
        answer.put("notes", report.notes());
        return Json.write(answer) + "\n";
    }

    String nodesCsv() {
        return csv(NODE, report.nodes());
    }

    String eventsCsv() {
        return csv(EVENT, report.events());
    }

    private static <T> String csv(Map<String, Field<T>> fields, List<T> rows) {
        return Csv.table(fields.keySet(), objects(fields, rows).stream().map(Map::values));
    }

    private static <T> List<Map<String, @Nullable Object>> objects(Map<String, Field<T>> fields, List<T> rows) {
        return Lists.transform(rows, row -> {
            Map<String, @Nullable Object> object = new LinkedHashMap<>();
            fields.forEach((name, field) -> object.put(name, field.apply(row)));
            return object;
        });
    }

    private static @Nullable Double rounded(@Nullable Double percent) {
        return percent == null ? null : Double.valueOf(Math.round(percent * 100) / 100.0);
    }
}
