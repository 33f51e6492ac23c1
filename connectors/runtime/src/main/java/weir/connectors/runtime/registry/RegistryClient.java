package weir.connectors.runtime.registry;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntPredicate;
import javax.net.ssl.SSLContext;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.http.WebClient;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.tls.PemTls;
import weir.schemas.Topic;
import weir.schemas.serde.EmbeddedSchemas;
import weir.schemas.serde.ReleasedSchemas;
import weir.schemas.serde.SchemaIds;

/**
 * A site's Schema Registry, through Confluent's REST API. Calls wait out an outage, because a record that cannot be
 * read for that reason is not damaged and must not be set aside.
 */
public final class RegistryClient implements SchemaIds {
    public static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";

    public static final Backoff BACKOFF = new Backoff(Duration.ofMillis(250), Duration.ofSeconds(15));
    private static final Duration TIMEOUT = Duration.ofSeconds(15);

    private static final Duration BETWEEN_PROBES = Duration.ofSeconds(10);

    private final URI url;
    private volatile WebClient web;
    private final Upstream upstream;
    private final Map<String, Integer> ids = new ConcurrentHashMap<>();
    private final Map<Integer, Schema> schemas = new ConcurrentHashMap<>();

    private record Answer(int status, JsonNode body) {
        String reason() {
            return status + " " + body.path("message").asText("");
        }
    }

    public RegistryClient(RegistrySettings settings, Upstream upstream) {
        this.upstream = upstream;
        url = settings.url().orElseThrow();
        web = client(url, settings);
    }

    /** Reads the certificates, and returns what puts them and the login in force. */
    public Runnable prepareLogin(RegistrySettings settings) {
        WebClient next = client(url, settings);
        return () -> web = next;
    }

    Upstream upstream() {
        return upstream;
    }

    private static WebClient client(URI url, RegistrySettings settings) {
        var headers = new HashMap<>(Map.of("Accept", MEDIA_TYPE));
        String password = settings.password().orElse("");
        settings.user().ifPresent(user -> headers.put("Authorization", WebClient.basic(user, password)));
        SSLContext tls = settings.authority()
                .filter(pem -> url.getScheme().equals("https"))
                .map(RegistryClient::trusting)
                .orElse(null);
        return new WebClient(url.getHost(), headers, tls);
    }

    private static SSLContext trusting(Path pem) {
        try {
            return PemTls.context(pem, null, null);
        } catch (IOException | GeneralSecurityException e) {
            throw new Failure(2, "cannot read certificates from " + pem + ": " + Causes.of(e), e);
        }
    }

    @Override
    public int idOf(Topic<?> topic) {
        return ids.computeIfAbsent(SchemaIds.subject(topic), subject -> register(subject, topic.schema()));
    }

    @Override
    public Optional<Schema> schemaOf(int id) {
        Schema known = schemas.get(id);
        if (known != null || id <= 0) {
            return Optional.ofNullable(known);
        }
        Answer answer = waitFor("/schemas/ids/" + id, null, status -> status == 200 || status == 404);
        if (answer.status() == 404
                || !answer.body().path("schemaType").asText("AVRO").equals("AVRO")) {
            // Records from before the site moved to its own registry carry the embedded one's ids.
            return ReleasedSchemas.all().stream()
                    .filter(schema -> EmbeddedSchemas.id(schema) == id)
                    .findFirst();
        }
        try {
            Schema schema =
                    new Schema.Parser().parse(answer.body().path("schema").asText());
            schemas.put(id, schema);
            return Optional.of(schema);
        } catch (AvroRuntimeException e) {
            throw new SerializationException(
                    "the registry's schema " + id + " is not valid Avro: " + e.getMessage(), e);
        }
    }

    /** Runs until interrupted. Schemas are cached, so no other call would show an outage before the next start. */
    public void watch() throws InterruptedException {
        upstream.watch(BETWEEN_PROBES, () -> {
            // Any answer but these will do, since Weir may have no right to read this.
            int status = web.send(WebClient.get(URI.create(url + "/config")), TIMEOUT)
                    .status();
            if (status == 401 || !isFinal(status)) {
                throw new IOException(url
                        + (status == 401
                                ? " refused schema-registry.user and schema-registry.password"
                                : " answered " + status));
            }
            return status;
        });
    }

    /** One attempt to list the subjects, for the doctor. */
    public int countSubjects() throws IOException {
        Answer answer = call("/subjects", null);
        if (answer.status() != 200 || !answer.body().isArray()) {
            throw new IOException("it answered " + answer.reason());
        }
        return answer.body().size();
    }

    private int register(String subject, Schema schema) {
        String request = Json.write(Map.of("schema", schema.toString()));
        // Looking up first lets a site register the schemas itself, and give Weir only the right to read.
        Answer answer = waitFor("/subjects/" + subject, request, RegistryClient::isFinal);
        if (answer.status() == 404) {
            answer = waitFor("/subjects/" + subject + "/versions", request, RegistryClient::isFinal);
        }
        if (answer.status() == 401 || answer.status() == 403) {
            throw new Failure("the schema registry at " + url + " refused the login ("
                    + answer.reason().strip() + "). Check schema-registry.user and schema-registry.password");
        }
        if (answer.status() != 200 || !answer.body().path("id").isInt()) {
            throw new Failure("the schema registry at " + url + " did not take the schema of " + subject + ": "
                    + answer.reason());
        }
        int id = answer.body().path("id").asInt();
        schemas.put(id, schema);
        return id;
    }

    private static boolean isFinal(int status) {
        return !WebClient.isTemporaryFailure(status);
    }

    private Answer waitFor(String path, @Nullable String request, IntPredicate settles) {
        return upstream.waitOut(() -> {
            Answer answer = call(path, request);
            if (!settles.test(answer.status())) {
                throw new IOException(url + " answered " + answer.reason());
            }
            return answer;
        });
    }

    private Answer call(String path, @Nullable String request) throws IOException {
        URI address = URI.create(url + path);
        var reply = web.sendUninterruptibly(
                request == null ? WebClient.get(address) : WebClient.post(address, MEDIA_TYPE, request), TIMEOUT);
        try {
            return new Answer(reply.status(), Json.MAPPER.readTree(reply.body()));
        } catch (JsonProcessingException e) {
            if (reply.status() == 200) {
                throw new IOException("its answer is not JSON");
            }
            return new Answer(reply.status(), Json.MAPPER.missingNode());
        }
    }
}
