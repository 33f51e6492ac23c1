package weir.streams.topology.ledger;

import java.util.ArrayList;
import java.util.List;
import weir.schemas.avro.LoggedEvent;

/** Packs events into records of a bounded size. */
public final class LoggedEvents {
    /** What an event's offset, time and length take beside its content. */
    private static final int OVERHEAD = 24;

    private LoggedEvents() {}

    /** An event that is larger than the limit is a part by itself. */
    public static List<List<LoggedEvent>> inParts(List<LoggedEvent> events, int mostBytes) {
        var parts = new ArrayList<List<LoggedEvent>>();
        long bytes = mostBytes;
        for (var event : events) {
            int size = event.getContent().remaining() + OVERHEAD;
            if (bytes + size > mostBytes) {
                parts.add(new ArrayList<>());
                bytes = 0;
            }
            parts.get(parts.size() - 1).add(event);
            bytes += size;
        }
        return parts;
    }

    static byte[] content(LoggedEvent event) {
        byte[] content = new byte[event.getContent().remaining()];
        event.getContent().duplicate().get(content);
        return content;
    }
}
