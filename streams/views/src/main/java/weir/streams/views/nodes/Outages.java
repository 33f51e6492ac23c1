package weir.streams.views.nodes;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.util.Collection;
import weir.schemas.avro.NodeEvent;
import weir.streams.views.index.TimeRange;

/**
 * One node's time out of service within a period.
 *
 * @param count events that adjoin, as when a drained node goes down, are one outage
 * @param drainedSeconds without the time in which it was down as well
 */
public record Outages(long count, long downSeconds, long drainedSeconds) {
    static Outages of(Collection<NodeEvent> events, TimeRange period, long now) {
        RangeSet<Long> all = TreeRangeSet.create();
        RangeSet<Long> down = TreeRangeSet.create();
        for (NodeEvent event : events) {
            NodeState.Kind kind = NodeState.parse(event.getState()).kind();
            long from = Math.max(period.start(), event.getStartTime());
            long until = Math.min(period.end(), requireNonNullElse(event.getEndTime(), now));
            if (kind.isOutOfService() && from <= until) {
                all.add(Range.closed(from, until));
                if (kind == NodeState.Kind.DOWN) {
                    down.add(Range.closed(from, until));
                }
            }
        }
        return new Outages(all.asRanges().size(), seconds(down), seconds(all) - seconds(down));
    }

    private static long seconds(RangeSet<Long> spans) {
        return spans.asRanges().stream()
                .mapToLong(span -> span.upperEndpoint() - span.lowerEndpoint())
                .sum();
    }
}
