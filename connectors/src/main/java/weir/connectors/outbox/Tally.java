package weir.connectors.outbox;

import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.model.registry.PrometheusRegistry;

/** Counts what the couriers of this process have done since it started. */
public final class Tally {
    private final Counter settled;
    private final Counter retried;

    public Tally(PrometheusRegistry registry) {
        settled = Counter.builder()
                .name("weir_messages_total")
                .help("Mails and webhook posts that are done with, counted for each recipient")
                .labelNames("kind", "outcome")
                .register(registry);
        retried = Counter.builder()
                .name("weir_message_retries_total")
                .help("Tries that met a temporary refusal or an outage")
                .labelNames("kind")
                .register(registry);
    }

    /** Makes the kind's series appear, at zero. */
    public void expect(String kind) {
        for (Outcome outcome : Outcome.values()) {
            settled.initLabelValues(kind, outcome.label());
        }
        retried.initLabelValues(kind);
    }

    public long count(String kind, Outcome outcome) {
        return settled.labelValues(kind, outcome.label()).getLongValue();
    }

    void settled(String kind, Outcome outcome) {
        settled.labelValues(kind, outcome.label()).inc();
    }

    void retried(String kind) {
        retried.labelValues(kind).inc();
    }
}
