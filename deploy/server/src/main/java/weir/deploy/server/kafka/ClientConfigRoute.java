package weir.deploy.server.kafka;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.net.URI;
import java.util.Map;
import java.util.TreeMap;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Routes;
import weir.deploy.broker.EmbeddedBroker;

/** The settings that {@code weir client-config} prints, with which other programs read the topics. */
public record ClientConfigRoute(KafkaSettings settings, KafkaConnection kafka, URI registry) {
    public void addTo(Routes routes) {
        routes.describe(ClientConfigRoute.class);
        routes.adminGet(
                "/api/v1/client-config",
                request -> request.header("Cache-Control", "no-store")
                        .result(text(requireNonNullElse(request.queryParam("format"), "java"))));
    }

    private String text(String format) {
        if (!format.equals("java") && !format.equals("librdkafka")) {
            throw ApiException.badRequest("the format is java or librdkafka, not \"" + format + "\"");
        }
        var lines = new TreeMap<String, Object>(Map.of("isolation.level", "read_committed"));
        lines.put("bootstrap.servers", kafka.log().properties().get("bootstrap.servers"));
        String note = "# The site's Kafka: add the security settings and a login of the client's own.\n";
        if (settings.isEmbedded()) {
            note = "# Whoever holds this can read every job and write to every topic. Keep it private.\n";
            String secret = kafka.secret();
            lines.putAll(EmbeddedBroker.clientProperties(settings.embeddedPort(), secret));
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
