package weir.streams.views.nodes;

import java.io.Closeable;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.worker.TopicFollower;
import weir.schemas.avro.NodeEvent;

/** Keeps the table in step with the topic {@code node-events}. */
public final class NodeEventFollower implements Closeable {
    private final Map<Integer, Long> atStart;
    private final NodeEventTable table;
    private final TopicFollower<NodeEvent> follower;

    public NodeEventFollower(KafkaLog log, Path directory) {
        atStart = log.endOffsets(log.topics().nodeEvents());
        table = new NodeEventTable(directory, log.topicIds(List.of(log.topics().nodeEvents())));
        follower = new TopicFollower<>(log, log.topics().nodeEvents(), table.positions(), (entries, next) -> {
            Map<String, @Nullable NodeEvent> latest = new HashMap<>();
            entries.forEach(entry -> latest.put(entry.key(), entry.value()));
            table.apply(latest, next);
        });
    }

    public NodeEventTable table() {
        return table;
    }

    /** Whether the table has all that the topic held when this process started. */
    public boolean isLoaded() {
        return Position.behind(follower.positions(), atStart) == 0;
    }

    public TopicFollower<NodeEvent> topic() {
        return follower;
    }

    @Override
    public void close() {
        table.close();
    }
}
