package weir.connectors.relay.dbd;

import java.util.List;
import weir.schemas.Events;

/**
 * Stamps the messages of a capture. The stamps depend on the file alone and never go back. Where it records no times,
 * the clock stands at the latest moment that any message so far has described as past.
 */
final class CaptureClock {
    private static final List<String> PAST = List.of("submit_time", "end_time", "suspend_time", "event_time");
    private static final long LAST_SECOND = 0xFFFFFFFDL;

    private long now;
    private long sequence;

    AcceptedMessage stamp(String cluster, long recorded, Message message) {
        now = Math.max(now, recorded);
        if (recorded == 0) {
            var fields = message.fields();
            for (String name : PAST) {
                if (fields.has(name)) {
                    reach(fields.number(name));
                }
            }
            // A waiting job's start time is a forecast.
            if (message.type() == MessageType.STEP_START
                    || (message.type() == MessageType.JOB_START && (fields.number("job_state") & 0xFF) == 1)) {
                reach(fields.number("start_time"));
            }
        }
        return new AcceptedMessage(cluster, now, sequence++, message);
    }

    private void reach(long second) {
        if (second > 0 && second <= LAST_SECOND) {
            now = Math.max(now, Events.stampOfSecond(second));
        }
    }
}
