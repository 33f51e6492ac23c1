package weir.connectors.slurm.scheduler;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import weir.connectors.runtime.log.TopicLog;
import weir.schemas.avro.NodeEvent;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.Sample;
import weir.streams.views.nodes.NodeEvents;
import weir.streams.views.nodes.NodeReason;
import weir.streams.views.nodes.NodeState;

/** Notes when the poll finds a node out of service, for where accounting does not say. For one thread. */
final class PolledNodeEvents {
    private static final int MISSED_POLLS = 2;

    private final TopicLog log;
    /** Each node's latest event. */
    private final Map<String, NodeEvent> latest = new HashMap<>();

    private long lastSample;

    PolledNodeEvents(TopicLog log) {
        this.log = log;
    }

    void hear(Sample nodes) {
        long now = nodes.getSampleTime();
        if (Math.abs(now - lastSample) > MISSED_POLLS * nodes.getIntervalSeconds()) {
            // Another instance may have polled meanwhile.
            latest.clear();
            NodeEvents.read(log, nodes.getCluster(), true, (key, event) -> {
                if (event != null) {
                    latest.put(event.getNode(), event);
                }
            });
        }
        lastSample = now;
        if (nodes.getFailure() != null) {
            return;
        }
        var outOfService = new HashSet<String>();
        for (NodeStatus node : nodes.getNodes()) {
            NodeState state = NodeState.parse(node.getFullState());
            if (state.kind().isOutOfService()) {
                outOfService.add(node.getNode());
                begin(event(nodes.getCluster(), node, state, now), now);
            }
        }
        latest.values().stream()
                .filter(event -> !outOfService.contains(event.getNode()))
                .toList()
                .forEach(event -> end(event, now));
    }

    private void begin(NodeEvent event, long now) {
        NodeEvent before = latest.get(event.getNode());
        if (before != null) {
            if (before.getEndTime() == null
                    && Objects.equals(before.getReason(), event.getReason())
                    && NodeState.parse(before.getState())
                            .word()
                            .equals(NodeState.parse(event.getState()).word())) {
                return;
            }
            // A reason outlasts a change of state, and its time then belongs to the earlier event.
            if (event.getStartTime() <= before.getStartTime()) {
                event.setStartTime(Math.max(now, before.getStartTime() + 1));
            }
            event.setStartTime(Math.max(event.getStartTime(), requireNonNullElse(before.getEndTime(), 0L)));
            end(before, event.getStartTime());
        }
        store(event);
    }

    private void end(NodeEvent event, long time) {
        if (event.getEndTime() == null) {
            store(NodeEvent.newBuilder(event)
                    .setEndTime(Math.max(time, event.getStartTime()))
                    .build());
        }
    }

    private void store(NodeEvent event) {
        NodeEvents.append(log, event);
        latest.put(event.getNode(), event);
    }

    private static NodeEvent event(String cluster, NodeStatus node, NodeState state, long now) {
        NodeReason reason = NodeReason.parse(node.getReason());
        long start = requireNonNullElse(reason.time(), now);
        return new NodeEvent(
                cluster, node.getNode(), start, null, state.toString(), reason.text(), reason.user(), true);
    }
}
