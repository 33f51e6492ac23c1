package weir.deploy.export;

import java.util.Collection;
import java.util.List;
import weir.connectors.log.KafkaLog;
import weir.connectors.webhook.Webhook;
import weir.deploy.config.Setting;
import weir.deploy.ingest.FileFormats;
import weir.deploy.mail.WebhookSettings;
import weir.deploy.service.Feature;
import weir.deploy.service.Service;

/** The backup, and the way from one Kafka to another. */
public final class ExportFeature implements Feature {
    @Override
    public List<Setting<?>> settings() {
        return List.of();
    }

    @Override
    public void start(Service service) {
        KafkaLog log = service.kafka().log();
        Collection<Webhook> webhooks =
                service.config().get(WebhookSettings.WEBHOOKS).values();
        FileFormats.of(service).add(new ExportFormat(log));
        service.http().describe(ExportFeature.class, "openapi.yaml");
        service.http().adminGet("/api/v1/export", request -> {
            request.contentType("application/avro");
            Exporter.write(log, webhooks, service.clock().instant(), request.outputStream());
        });
    }
}
