package weir.connectors.slurm.accounting.worker;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.slurm.accounting.AccountingException;
import weir.schemas.avro.NodeEvent;
import weir.streams.views.nodes.NodeEvents;

/** Copies to the log what is new in one cluster's event table. It goes on from what the log has. */
final class NodeEventCopier {
    /** Events arrive nearly in order, also after an outage of slurmdbd, so the mark follows them and not the clock. */
    private static final long OVERLAP = 3600;

    private static final long BETWEEN_MARKS = 600;

    interface Source {
        List<NodeEvent> since(long time) throws AccountingException, InterruptedException;
    }

    private final TopicLog log;
    private final String cluster;
    /** By key, the events that the next answer can hold again. */
    private final Map<String, NodeEvent> known = new HashMap<>();

    private long since;
    private long marked;

    /** @param oldest how far back to begin if the log has nothing */
    NodeEventCopier(TopicLog log, String cluster, long oldest, long now) {
        this.log = log;
        this.cluster = cluster;
        this.since = oldest;
        NodeEvents.read(log, cluster, false, (key, event) -> {
            known.remove(key);
            if (event != null && !NodeEvents.isMark(event)) {
                remember(event, now);
            }
        });
    }

    void copy(Source source, long now) throws AccountingException, InterruptedException {
        known.values().removeIf(this::isPast);
        Map<String, NodeEvent> answer = byKey(source.since(since));
        // An open event that is not in the answer has ended earlier than the mark, or was purged.
        long lost = known.entrySet().stream()
                .filter(entry -> entry.getValue().getEndTime() == null && !answer.containsKey(entry.getKey()))
                .mapToLong(entry -> entry.getValue().getStartTime())
                .min()
                .orElse(since);
        if (lost < since) {
            answer.putAll(byKey(source.since(lost)));
        }
        List<String> gone = known.entrySet().stream()
                .filter(entry -> entry.getValue().getEndTime() == null && !answer.containsKey(entry.getKey()))
                .map(entry -> entry.getKey())
                .toList();
        gone.forEach(key -> log.append(log.topics().nodeEvents(), key, null));
        // In order of time, so that a copy that is cut short leaves no gap behind the mark.
        List<NodeEvent> news = answer.values().stream()
                .filter(event -> !Objects.equals(event, known.get(NodeEvents.key(event))))
                .sorted(Comparator.comparingLong(NodeEventCopier::latestTime))
                .toList();
        news.forEach(event -> NodeEvents.append(log, event));
        if (Math.abs(now - marked) >= BETWEEN_MARKS) {
            NodeEvents.append(log, NodeEvents.mark(cluster, now));
            marked = now;
        }
        log.flush();
        gone.forEach(known::remove);
        news.forEach(event -> remember(event, now));
    }

    private void remember(NodeEvent event, long now) {
        since = Math.max(since, Math.min(now, latestTime(event)) - OVERLAP);
        known.put(NodeEvents.key(event), event);
    }

    private boolean isPast(NodeEvent event) {
        return requireNonNullElse(event.getEndTime(), Long.MAX_VALUE) < since;
    }

    private static long latestTime(NodeEvent event) {
        return Math.max(event.getStartTime(), requireNonNullElse(event.getEndTime(), 0L));
    }

    private static Map<String, NodeEvent> byKey(List<NodeEvent> events) {
        var byKey = new HashMap<String, NodeEvent>();
        events.forEach(event -> byKey.put(NodeEvents.key(event), event));
        return byKey;
    }
}
