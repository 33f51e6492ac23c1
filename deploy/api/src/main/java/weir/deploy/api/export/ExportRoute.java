package weir.deploy.api.export;

import java.time.Clock;
import java.util.Collection;
import java.util.function.Supplier;
import weir.connectors.notify.webhook.Webhook;
import weir.connectors.runtime.log.KafkaLog;
import weir.deploy.api.http.Routes;

/** The backup, and the way from one Kafka to another. */
public record ExportRoute(KafkaLog log, Supplier<Collection<Webhook>> webhooks, Clock clock) {

    public void addTo(Routes routes) {

        routes.describe(ExportRoute.class);
        routes.adminGet("/api/v1/export", request -> {
            request.contentType("application/avro");
            Exporter.write(log, webhooks.get(), clock.instant(), request.outputStream());
        });
    }
}
