package weir.streams.views.nodes;

import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.TopicLog;
import weir.schemas.avro.NodeEvent;

/** The records of the topic {@code node-events}. */
public final class NodeEvents {
    private static final String POLLED = "/poll";

    private NodeEvents() {}

    public static String key(NodeEvent event) {
        return event.getCluster() + "/" + event.getNode() + "/" + event.getStartTime()
                + (event.getPolled() ? POLLED : "");
    }

    public static void append(TopicLog log, NodeEvent event) {
        log.append(log.topics().nodeEvents(), key(event), event);
    }

    /** The record that says when accounting's events of a cluster were last read. */
    public static NodeEvent mark(String cluster, long time) {
        return new NodeEvent(cluster, "", 0L, time, "", null, null, false);
    }

    public static boolean isMark(NodeEvent event) {
        return event.getNode().isEmpty();
    }

    /** Hands over one source's records of a cluster, oldest first. A record that was withdrawn comes as null. */
    public static void read(
            TopicLog log, String cluster, boolean polled, BiConsumer<String, @Nullable NodeEvent> sink) {
        var topic = log.topics().nodeEvents();
        try (var reader =
                log.reader(topic, Map.of(), key -> key.startsWith(cluster + "/") && key.endsWith(POLLED) == polled)) {
            reader.readUntil(log.endOffsets(topic), entry -> sink.accept(entry.key(), entry.value()));
        }
    }
}
