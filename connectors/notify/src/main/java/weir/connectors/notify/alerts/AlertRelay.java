package weir.connectors.notify.alerts;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.connectors.notify.outbox.AlertNotices;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicRecord;
import weir.schemas.avro.Alert;
import weir.schemas.avro.Outgoing;
import weir.streams.views.alerts.Alerts;

/** Puts the message of each alert on the outbox. For one thread. */
final class AlertRelay {
    static final String PREFIX = "alert/";

    /** An alert younger than this may be appended twice, since the outbox worker still has its receipt and drops the copy. */
    private static final Duration SAFE_TO_REPEAT = Duration.ofMinutes(10);

    private static final Duration CLOCK_SKEW = Duration.ofHours(1);

    private final TopicLog log;
    private final Clock clock;

    /** The ids already on the outbox. They are read only for older alerts, as after a crash and a long stop. */
    private @Nullable Set<String> queued;

    AlertRelay(TopicLog log, Clock clock) {
        this.log = log;
        this.clock = clock;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the commit flushes, which reports a failure
    void pass(TopicRecord<Alert> entry) {
        Alert alert = entry.value();
        if (alert == null
                || !Alerts.isValid(entry)
                || alert.getImported()
                || alert.getRecipients().isEmpty()) {
            return;
        }
        Instant made = Instant.ofEpochSecond(alert.getTime());
        if (clock.instant().isBefore(made.plus(SAFE_TO_REPEAT))) {
            queued = null;
        } else if (queued == null) {
            queued = onOutboxSince(made.minus(CLOCK_SKEW));
        }
        if (queued == null || queued.add(alert.getId())) {
            log.append(
                    log.topics().outbox(),
                    alert.getId(),
                    new Outgoing(alert.getId(), alert.getTime(), AlertNotices.of(alert)));
        }
    }

    private Set<String> onOutboxSince(Instant time) {
        var outbox = log.topics().outbox();
        var ids = new HashSet<String>();
        try (var reader = log.reader(outbox, log.offsetsAt(outbox, time), key -> key.startsWith(PREFIX))) {
            reader.readUntil(log.endOffsets(outbox), entry -> ids.add(entry.key()));
        }
        return ids;
    }
}
