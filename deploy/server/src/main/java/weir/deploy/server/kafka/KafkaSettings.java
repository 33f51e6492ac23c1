package weir.deploy.server.kafka;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.config.Values;
import weir.deploy.broker.EmbeddedBroker;
import weir.schemas.Topics;

/** The keys for Kafka. */
public record KafkaSettings(
        List<String> bootstrapServers,
        Map<String, String> properties,
        Topics topics,
        int partitions,
        int replicationFactor,
        int embeddedPort) {
    private static final Setting<List<String>> BOOTSTRAP_SERVERS = Setting.list(
                    "kafka.bootstrap-servers", "The site's brokers, each as HOST:PORT.")
            .map(KafkaSettings::servers)
            .defaultShownAs("the embedded broker");

    private static final Setting<Map<String, String>> PROPERTIES = Setting.properties(
            "kafka.properties",
            "Settings for every Kafka client, such as `security.protocol`. `NAME-file` reads a value from a file.");

    private static final Setting<String> TOPIC_PREFIX = Setting.of(
            "kafka.topic-prefix",
            "text",
            Topics.DEFAULT_PREFIX,
            KafkaSettings::prefix,
            "Begins the name of every topic and consumer group.");

    private static final Setting<Integer> PARTITIONS = Setting.integer(
            "kafka.partitions",
            4,
            1,
            1024,
            "Partitions of each topic that has several. Only the first start reads it.");

    private static final Setting<Integer> REPLICATION_FACTOR = Setting.integer(
                    "kafka.replication-factor", 0, 0, 100, "Copies of each topic that Weir creates.")
            .defaultShownAs("the number of brokers, up to 3");

    private static final Setting<Integer> EMBEDDED_PORT = Setting.integer(
            "kafka.embedded.port",
            9792,
            1,
            65_534,
            "The embedded broker's port on loopback. Its controller takes the next.");

    public static final List<Setting<?>> ALL =
            List.of(BOOTSTRAP_SERVERS, PROPERTIES, TOPIC_PREFIX, PARTITIONS, REPLICATION_FACTOR, EMBEDDED_PORT);

    public static KafkaSettings read(Config config) {
        return new KafkaSettings(
                config.get(BOOTSTRAP_SERVERS),
                config.get(PROPERTIES),
                new Topics(config.get(TOPIC_PREFIX)),
                config.get(PARTITIONS),
                config.get(REPLICATION_FACTOR),
                config.get(EMBEDDED_PORT));
    }

    public boolean isEmbedded() {
        return bootstrapServers.isEmpty();
    }

    int copies(int brokers) {
        return replicationFactor > 0 ? replicationFactor : Math.min(3, brokers);
    }

    /** The secret counts only for the embedded broker. */
    public Map<String, Object> clientProperties(String secret) {
        var all = new HashMap<String, Object>(Map.of("enable.metrics.push", "false", "metric.reporters", ""));
        all.putAll(properties);
        if (isEmbedded()) {
            all.putAll(EmbeddedBroker.clientProperties(embeddedPort, secret));
            all.putIfAbsent("retry.backoff.ms", "25");
        } else {
            all.put("bootstrap.servers", String.join(",", bootstrapServers));
        }
        return Map.copyOf(all);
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
