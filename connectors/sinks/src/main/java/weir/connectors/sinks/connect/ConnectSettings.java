package weir.connectors.sinks.connect;

import java.util.List;
import java.util.stream.Stream;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.Setting;

/** Which public topics are copied for Kafka Connect. */
public record ConnectSettings(List<String> jsonTopics) {
    private static final List<String> TABLES = List.of("jobs", "usage", "deliveries");
    private static final Setting<List<String>> JSON_TOPICS = Setting.list(
                    "connect.json-topics",
                    "Which of jobs, usage and deliveries to copy to `weir.json.NAME` for Kafka Connect. With deliveries comes `weir.json.receipts`.")
            .map(ConnectSettings::knownTables);

    public static final List<Setting<?>> ALL = List.of(JSON_TOPICS);

    public static ConnectSettings read(Config config) {
        return new ConnectSettings(config.get(JSON_TOPICS));
    }

    /** The names of the copies. */
    public List<String> tables() {
        return jsonTopics.stream()
                .flatMap(name -> name.equals("deliveries") ? Stream.of(name, ConnectSink.RECEIPTS) : Stream.of(name))
                .toList();
    }

    private static List<String> knownTables(List<String> names) {
        for (String name : names) {
            if (!TABLES.contains(name)) {
                throw new IllegalArgumentException(
                        "\"" + name + "\" cannot be copied; choose from " + String.join(", ", TABLES));
            }
        }
        return names.stream().distinct().toList();
    }
}
