package weir.deploy.api.export;

import java.time.Clock;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import weir.connectors.notify.webhook.Webhook;
import weir.connectors.runtime.log.KafkaLog;
import weir.deploy.api.http.Routes;

/**
 * Serves {@code weir export}, which is the backup and the way from one Kafka to another.
 *
 * @param writeBacks the names of the destinations of write-back
 * @param mostRecipients of one mail
 */
public record ExportRoute(
        KafkaLog log,
        Supplier<Collection<Webhook>> webhooks,
        List<String> writeBacks,
        int mostRecipients,
        Clock clock) {

    public void addTo(Routes routes) {

        routes.describe(ExportRoute.class);
        routes.adminGet("/api/v1/export", request -> {
            request.contentType("application/avro");
            Instant now = clock.instant();
            Exporter.write(
                    log,
                    PendingMail.of(log, webhooks.get(), writeBacks, mostRecipients, now),
                    now,
                    request.outputStream());
        });
    }
}
