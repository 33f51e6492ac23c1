package weir.connectors.notify.outbox;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.prometheus.metrics.core.datapoints.CounterDataPoint;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import weir.connectors.runtime.status.Monitoring;

/** Counts what one channel has done since this process started. */
final class DeliveryCounters {
    private final Map<DeliveryOutcome, CounterDataPoint> settled;
    private final CounterDataPoint retried;

    DeliveryCounters(String kind, Monitoring monitoring) {
        var messages = monitoring.newCounter(
                "weir_messages_total",
                "Mails and webhook posts that are done with, counted for each recipient",
                "kind",
                "outcome");
        settled = Maps.toMap(List.of(DeliveryOutcome.values()), outcome -> messages.labelValues(kind, outcome.label()));
        retried = monitoring
                .newCounter("weir_message_retries_total", "Tries that met a temporary refusal or an outage", "kind")
                .labelValues(kind);
    }

    void settled(DeliveryOutcome outcome) {
        requireNonNull(settled.get(outcome)).inc();
    }

    void retried() {
        retried.inc();
    }

    /** For the status. */
    String describe() {
        var parts = new StringJoiner(", ");
        settled.forEach((outcome, count) -> {
            if (count.getLongValue() > 0 || outcome == DeliveryOutcome.SENT) {
                parts.add(count.getLongValue() + " " + outcome.label()
                        + (outcome == DeliveryOutcome.FAILED ? " (see weir mail retry --dry-run)" : ""));
            }
        });
        return parts.toString();
    }
}
