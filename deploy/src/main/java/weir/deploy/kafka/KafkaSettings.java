package weir.deploy.kafka;

import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weir.deploy.config.Config;
import weir.deploy.config.ConfigException;
import weir.deploy.config.Setting;
import weir.deploy.config.Values;
import weir.schemas.Topics;

/** The keys for Kafka and the schema registry. */
public final class KafkaSettings {
    public static final Setting<List<String>> BOOTSTRAP_SERVERS = Setting.list(
                    "kafka.bootstrap-servers", "The site's brokers, each as HOST:PORT.")
            .map(KafkaSettings::servers)
            .defaultShownAs("the embedded broker");

    public static final Setting<Map<String, String>> PROPERTIES = Setting.properties(
            "kafka.properties",
            "Settings for every Kafka client, such as `security.protocol`. `NAME-file` reads a value from a file.");

    public static final Setting<String> TOPIC_PREFIX = Setting.of(
            "kafka.topic-prefix",
            "text",
            Topics.DEFAULT_PREFIX,
            KafkaSettings::prefix,
            "Begins the name of every topic and consumer group.");

    public static final Setting<Integer> PARTITIONS = Setting.integer(
            "kafka.partitions",
            4,
            1,
            1024,
            "Partitions of each topic that has several. Only the first start reads it.");

    public static final Setting<Integer> REPLICATION_FACTOR = Setting.integer(
                    "kafka.replication-factor", 0, 0, 100, "Copies of each topic that Weir creates.")
            .defaultShownAs("the number of brokers, up to 3");

    public static final Setting<Integer> EMBEDDED_PORT = Setting.integer(
            "kafka.embedded.port",
            9792,
            1,
            65_534,
            "The embedded broker's port on loopback. Its controller takes the next.");

    public static final Setting<Optional<URI>> REGISTRY_URL =
            Setting.url("schema-registry.url", "The site's Schema Registry.").defaultShownAs("the embedded registry");

    public static final Setting<Optional<String>> REGISTRY_USER =
            Setting.optionalText("schema-registry.user", "For the registry's basic authentication.");

    public static final Setting<Optional<String>> REGISTRY_PASSWORD =
            Setting.secret("schema-registry.password", "That user's password.");

    public static final Setting<Optional<Path>> REGISTRY_AUTHORITY = Setting.path(
            "schema-registry.ca-file", "PEM certificates to trust for an https registry, in place of the system's.");

    public static final Setting<Optional<String>> SERIALIZER = Setting.optionalText(
            "schema-registry.serializer",
            "A class to write values with, such as `io.confluent.kafka.serializers.KafkaAvroSerializer`.");

    public static final Setting<Optional<String>> DESERIALIZER = Setting.optionalText(
            "schema-registry.deserializer",
            "A class to read values with, such as `io.confluent.kafka.serializers.KafkaAvroDeserializer`.");

    public static final Setting<List<String>> SERDE_CLASS_PATH =
            Setting.list("schema-registry.class-path", "Jars, or directories of jars, that hold those classes.");

    public static final Setting<Map<String, String>> SERDE_PROPERTIES =
            Setting.properties("schema-registry.properties", "Further settings for those classes.");

    public static final List<Setting<?>> ALL = List.of(
            BOOTSTRAP_SERVERS,
            PROPERTIES,
            TOPIC_PREFIX,
            PARTITIONS,
            REPLICATION_FACTOR,
            EMBEDDED_PORT,
            REGISTRY_URL,
            REGISTRY_USER,
            REGISTRY_PASSWORD,
            REGISTRY_AUTHORITY,
            SERIALIZER,
            DESERIALIZER,
            SERDE_CLASS_PATH,
            SERDE_PROPERTIES);

    private KafkaSettings() {}

    public static boolean isEmbedded(Config config) {
        return config.get(BOOTSTRAP_SERVERS).isEmpty();
    }

    public static void validate(Config config) {
        if (config.get(SERIALIZER).isPresent() != config.get(DESERIALIZER).isPresent()) {
            throw new ConfigException(SERIALIZER, "goes together with " + DESERIALIZER + "; set both or neither");
        }
        if (config.get(SERIALIZER).isPresent() && config.get(REGISTRY_URL).isEmpty()) {
            throw new ConfigException(
                    SERIALIZER, "needs " + REGISTRY_URL + ", since the embedded registry takes no registrations");
        }
        if (config.get(REGISTRY_URL).map(URI::getUserInfo).isPresent()) {
            throw new ConfigException(REGISTRY_URL, "give the login as " + REGISTRY_USER + " and " + REGISTRY_PASSWORD);
        }
    }

    private static List<String> servers(List<String> servers) {
        if (servers.equals(List.of("embedded"))) {
            return List.of();
        }
        servers.forEach(server -> Values.address(server.replaceFirst("^\\w+://", "")));
        return servers;
    }

    private static String prefix(String text) {
        if (!text.matches("[A-Za-z0-9._-]{1,100}")) {
            throw new IllegalArgumentException(
                    "\"" + text + "\" must be letters, digits, dots, hyphens and underscores");
        }
        return text;
    }
}
