package weir.connectors.runtime.registry;

import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.config.Setting;

/** The keys for a site's own schema registry and serializers. */
public record RegistrySettings(
        Optional<URI> url,
        Optional<String> user,
        Optional<String> password,
        Optional<Path> authority,
        Optional<String> serializer,
        Optional<String> deserializer,
        List<String> classPath,
        Map<String, String> properties) {
    private static final Setting<Optional<URI>> URL =
            Setting.url("schema-registry.url", "The site's Schema Registry.").defaultShownAs("the embedded registry");
    private static final Setting<Optional<String>> USER =
            Setting.optionalText("schema-registry.user", "For the registry's basic authentication.");
    private static final Setting<Optional<String>> PASSWORD =
            Setting.secret("schema-registry.password", "That user's password.");
    private static final Setting<Optional<Path>> AUTHORITY = Setting.path(
            "schema-registry.ca-file", "PEM certificates to trust for an https registry, in place of Java's.");
    static final Setting<Optional<String>> SERIALIZER = Setting.optionalText(
            "schema-registry.serializer",
            "A class to write values with, such as `io.confluent.kafka.serializers.KafkaAvroSerializer`.");
    static final Setting<Optional<String>> DESERIALIZER = Setting.optionalText(
            "schema-registry.deserializer",
            "A class to read values with, such as `io.confluent.kafka.serializers.KafkaAvroDeserializer`.");
    static final Setting<List<String>> CLASS_PATH =
            Setting.list("schema-registry.class-path", "Jars, or directories of jars, that hold those classes.");
    static final Setting<Map<String, String>> PROPERTIES =
            Setting.properties("schema-registry.properties", "Further settings for those classes.");

    public static final List<Setting<?>> ALL =
            List.of(URL, USER, PASSWORD, AUTHORITY, SERIALIZER, DESERIALIZER, CLASS_PATH, PROPERTIES);

    public RegistrySettings {
        if (serializer.isPresent() != deserializer.isPresent()) {
            throw new ConfigException(SERIALIZER, "goes together with " + DESERIALIZER + "; set both or neither");
        }
        if (serializer.isPresent() && url.isEmpty()) {
            throw new ConfigException(
                    SERIALIZER, "needs " + URL + ", since the embedded registry takes no registrations");
        }
        if (url.map(address -> address.getUserInfo()).isPresent()) {
            throw new ConfigException(URL, "give the login as " + USER + " and " + PASSWORD);
        }
    }

    public static RegistrySettings read(Config config) {
        return new RegistrySettings(
                config.get(URL),
                config.get(USER),
                config.get(PASSWORD),
                config.get(AUTHORITY),
                config.get(SERIALIZER),
                config.get(DESERIALIZER),
                config.get(CLASS_PATH),
                config.get(PROPERTIES));
    }

    /** Whether Weir's own client can reach the registry. It cannot if only the site's serializers are told how. */
    public boolean isReachable() {
        return url.isPresent() && properties.keySet().stream().noneMatch(name -> name.matches(".*(ssl|auth|proxy).*"));
    }
}
