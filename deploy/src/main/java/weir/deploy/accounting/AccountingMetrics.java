package weir.deploy.accounting;

import io.prometheus.metrics.core.metrics.CounterWithCallback;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import java.time.Instant;
import java.util.Locale;
import java.util.function.LongSupplier;
import weir.deploy.service.Service;

/** What accounting's workers show in /metrics and in {@code weir status}. */
final class AccountingMetrics {
    private final Service service;

    AccountingMetrics(Service service) {
        this.service = service;
    }

    void show(String source, Turns turns) {
        CounterWithCallback.builder()
                .name("weir_accounting_queries_total")
                .help("Batches asked of accounting.")
                .labelNames("purpose")
                .callback(counter -> {
                    for (var purpose : Turns.Purpose.values()) {
                        counter.call(
                                (double) turns.queries(purpose), purpose.name().toLowerCase(Locale.ROOT));
                    }
                })
                .register(service.metrics());
        counter("failures", "Batches that accounting did not answer.", turns::failures);
        gauge("up", "0 if accounting did not answer the last batch.", () -> turns.trouble() == null ? 1 : 0);
        service.status().add("accounting", () -> {
            String trouble = turns.trouble();
            return trouble == null ? source : source + ", failing " + trouble;
        });
    }

    void show(Walkable source) {
        counter("calls", "SQL statements sent, or times that sacct was run.", source.accounting()::calls);
    }

    void show(LookupWorker worker, Turns turns) {
        counter("lookups", "Lookups that were asked for, repeats included.", worker::asked);
        counter("lookups_answered", "Jobs looked up, after repeats were removed.", worker::answered);
        counter("lookups_refused", "Lookups that can never be answered, as for an unknown cluster.", worker::refused);
        gauge("lookups_waiting", "Jobs that the worker has in hand.", worker::waiting);
        service.status()
                .add(
                        "accounting lookups",
                        () -> "%d asked for, %d queries made, %d waiting"
                                .formatted(worker.asked(), turns.queries(Turns.Purpose.LOOKUP), worker.waiting()));
    }

    void show(Poller poller, Answers answers) {
        counter("poll_news", "New or changed rows that the poll found.", answers::polledNews);
        gauge("poll_success_timestamp_seconds", "When the poll last succeeded here; 0 if never.", () -> {
            Instant last = poller.lastSuccess();
            return last == null ? 0 : last.getEpochSecond();
        });
        service.status().add("accounting poll", poller::state);
    }

    private void counter(String name, String help, LongSupplier value) {
        CounterWithCallback.builder()
                .name("weir_accounting_" + name + "_total")
                .help(help)
                .callback(counter -> counter.call((double) value.getAsLong()))
                .register(service.metrics());
    }

    private void gauge(String name, String help, LongSupplier value) {
        GaugeWithCallback.builder()
                .name("weir_accounting_" + name)
                .help(help)
                .callback(gauge -> gauge.call((double) value.getAsLong()))
                .register(service.metrics());
    }
}
