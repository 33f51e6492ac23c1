package weir.deploy.api.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HandlerType;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import weir.connectors.runtime.registry.RegistryClient;
import weir.connectors.runtime.text.Json;
import weir.deploy.api.http.Access;
import weir.deploy.api.http.RequestBody;
import weir.deploy.api.http.Routes;
import weir.schemas.Topics;
import weir.schemas.serde.EmbeddedSchemas;
import weir.schemas.serde.SchemaIds;

/**
 * The read side of Confluent's Schema Registry API for Weir's own schemas, so that Confluent's deserializers and Kafka
 * Connect can read the topics where a site has no registry.
 */
public final class RegistryRoutes {
    private final Topics topics;
    private final EmbeddedSchemas schemas;

    /** Confluent's clients go by the code, whose first three digits are the HTTP status. */
    private static final class Refusal extends RuntimeException {
        private static final long serialVersionUID = 1;

        private final int code;

        Refusal(int code, String message) {
            super(message);
            this.code = code;
        }
    }

    public RegistryRoutes(Topics topics) {
        this.topics = topics;
        this.schemas = new EmbeddedSchemas(topics);
    }

    public void addTo(Routes routes) {
        Map<String, Function<Context, Object>> reads = Map.of(
                "/schemas/types", request -> List.of("AVRO"),
                "/schemas/ids/{id}", request -> Map.of("schema", byId(request).toString()),
                "/schemas/ids/{id}/schema", request -> Json.read(byId(request).toString()),
                "/schemas/ids/{id}/subjects",
                        request -> uses(byId(request)).stream()
                                .map(use -> use.get("subject"))
                                .toList(),
                "/schemas/ids/{id}/versions", request -> uses(byId(request)),
                "/subjects", request -> schemas.subjects().keySet(),
                "/subjects/{subject}/versions",
                        request -> IntStream.rangeClosed(1, versions(request).size())
                                .toArray(),
                "/subjects/{subject}/versions/{version}", request -> describe(request, version(request)),
                "/subjects/{subject}/versions/{version}/schema",
                        request -> Json.read(
                                versions(request).get(version(request) - 1).toString()),
                "/config", request -> Map.of("compatibilityLevel", "BACKWARD"));
        reads.forEach((path, read) -> routes.route(HandlerType.GET, path, Access.OPEN, answering(read)));
        routes.route(HandlerType.GET, "/mode", Access.OPEN, answering(request -> Map.of("mode", "READONLY")));
        routes.route(
                HandlerType.POST,
                "/subjects/{subject}",
                Access.OPEN,
                answering(request ->
                        describe(request, lookUp(request).orElseThrow(() -> new Refusal(40403, "Schema not found")))));
        // Registering a schema that is there already changes nothing, and serializers do it by default.
        routes.route(
                HandlerType.POST,
                "/subjects/{subject}/versions",
                Access.OPEN,
                answering(request -> describe(
                        request,
                        lookUp(request)
                                .orElseThrow(() -> new Refusal(42205, "Weir's embedded registry is read-only")))));
    }

    private static Handler answering(Function<Context, Object> answer) {
        return request -> {
            Object body;
            try {
                body = answer.apply(request);
            } catch (Refusal e) {
                request.status(e.code / 100);
                body = Map.of("error_code", e.code, "message", String.valueOf(e.getMessage()));
            }
            request.contentType(RegistryClient.MEDIA_TYPE)
                    .result(Json.write(body).getBytes(UTF_8));
        };
    }

    private Schema byId(Context request) {
        String id = request.pathParam("id");
        return Optional.ofNullable(com.google.common.primitives.Ints.tryParse(id))
                .flatMap(schemas::schemaOf)
                .orElseThrow(() -> new Refusal(40403, "Schema " + id + " not found"));
    }

    private List<Map<String, Object>> uses(Schema schema) {
        var uses = new ArrayList<Map<String, Object>>();
        schemas.subjects()
                .forEach((subject, versions) -> numberOf(schema, versions)
                        .ifPresent(version -> uses.add(Map.of("subject", subject, "version", version))));
        return uses;
    }

    private List<Schema> versions(Context request) {
        List<Schema> versions = schemas.subjects().get(request.pathParam("subject"));
        if (versions == null) {
            throw new Refusal(40401, "Subject not found; Weir's are named like " + SchemaIds.subject(topics.jobs()));
        }
        return versions;
    }

    private int version(Context request) {
        int latest = versions(request).size();
        String version = request.pathParam("version");
        if (version.equals("latest") || version.equals("-1")) {
            return latest;
        }
        if (!version.matches("[1-9]\\d{0,8}")) {
            throw new Refusal(42202, "A version is a number from 1, or \"latest\"");
        }
        if (Integer.parseInt(version) > latest) {
            throw new Refusal(40402, "Version " + version + " not found");
        }
        return Integer.parseInt(version);
    }

    private Optional<Integer> lookUp(Context request) {
        List<Schema> versions = versions(request);
        try {
            return numberOf(
                    new Schema.Parser()
                            .parse(Json.read(RequestBody.of(request))
                                    .path("schema")
                                    .asText()),
                    versions);
        } catch (AvroRuntimeException | UncheckedIOException | NullPointerException e) {
            throw new Refusal(42201, "The request holds no valid Avro schema");
        }
    }

    private Map<String, Object> describe(Context request, int version) {
        Schema schema = versions(request).get(version - 1);
        return Map.of(
                "subject",
                request.pathParam("subject"),
                "version",
                version,
                "id",
                EmbeddedSchemas.id(schema),
                "schema",
                schema.toString());
    }

    private static Optional<Integer> numberOf(Schema schema, List<Schema> versions) {
        int index = versions.stream().map(EmbeddedSchemas::id).toList().indexOf(EmbeddedSchemas.id(schema));
        return index < 0 ? Optional.empty() : Optional.of(index + 1);
    }
}
