package weir.deploy.kafka;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import weir.deploy.config.Config;
import weir.deploy.config.Setting;
import weir.deploy.config.Values;
import weir.deploy.http.ApiException;
import weir.deploy.service.Feature;
import weir.deploy.service.Findings;
import weir.deploy.service.Service;

/** Lets other programs read the topics: the embedded registry, and the settings that {@code weir client-config} prints. */
public final class KafkaFeature implements Feature {
    @Override
    public List<Setting<?>> settings() {
        return KafkaSettings.ALL;
    }

    @Override
    public void validate(Config config) {
        KafkaSettings.validate(config);
    }

    @Override
    public void start(Service service) {
        Optional<URI> registry = service.config().get(KafkaSettings.REGISTRY_URL);
        if (registry.isEmpty()) {
            new RegistryRoutes(service.topics()).addTo(service.http());
        }
        service.http().describe(KafkaFeature.class, "openapi.yaml");
        service.http().adminGet("/api/v1/client-config", request -> {
            String format = requireNonNullElse(request.queryParam("format"), "java");
            request.header("Cache-Control", "no-store");
            request.result(
                    clientConfig(service, format, registry.orElse(service.http().url())));
        });
    }

    @Override
    public void doctor(Config config, Findings findings) {
        KafkaDoctor.examine(config, findings);
    }

    private static String clientConfig(Service service, String format, URI registry) {
        if (!format.equals("java") && !format.equals("librdkafka")) {
            throw ApiException.badRequest("the format is java or librdkafka, not \"" + format + "\"");
        }
        var lines = new TreeMap<String, Object>(Map.of("isolation.level", "read_committed"));
        lines.put("bootstrap.servers", service.kafkaProperties().get("bootstrap.servers"));
        String note = "# The site's Kafka: add the security settings and a login of the client's own.\n";
        if (service.kafka().isEmbedded()) {
            note = "# Whoever holds this can read every job and write to every topic. Keep it private.\n";
            String secret = Values.fileContent(
                    service.dataDir().resolve(Kafka.SECRET_FILE).toString());
            lines.putAll(EmbeddedBroker.clientProperties(service.config().get(KafkaSettings.EMBEDDED_PORT), secret));
            if (format.equals("librdkafka")) {
                lines.remove("sasl.jaas.config");
                lines.putAll(Map.of("sasl.username", EmbeddedBroker.USER, "sasl.password", secret));
            }
        }
        // librdkafka stops at a key that it does not know.
        return note
                + lines.entrySet().stream()
                        .map(line -> line.getKey() + "=" + line.getValue() + "\n")
                        .collect(joining()) + (format.equals("java") ? "" : "# ") + "schema.registry.url=" + registry
                + "\n";
    }
}
