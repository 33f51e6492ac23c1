package weir.connectors.slurm.jobcomp;

import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.config.Values;

/** The keys for Slurm's jobcomp/kafka. */
public record JobcompSettings(
        List<String> topics,
        Optional<String> brokers,
        Map<String, String> properties,
        ZoneId zone,
        Optional<String> cluster) {
    private static final Setting<List<String>> TOPICS = Setting.list(
            "jobcomp.topics", "The topics to which Slurm's jobcomp/kafka writes its finish and start records.");
    private static final Setting<Optional<String>> BROKERS = Setting.optionalText(
                    "jobcomp.bootstrap-servers", "The brokers that hold those topics.")
            .defaultShownAs("Weir's own");
    private static final Setting<Map<String, String>> PROPERTIES =
            Setting.properties("jobcomp.properties", "Settings of the Kafka consumer that reads them, as for SASL.");
    private static final Setting<ZoneId> ZONE = Setting.text(
                    "jobcomp.time-zone",
                    "UTC",
                    "The zone of the times in jobcomp records, live or ingested. Unless it is patched, Slurm writes UTC.")
            .map(Values::zone);
    private static final Setting<Optional<String>> CLUSTER = Setting.optionalText(
            "jobcomp.cluster", "The cluster of a record that names none, as where there is no slurmdbd.");

    public static final List<Setting<?>> ALL = List.of(TOPICS, BROKERS, PROPERTIES, ZONE, CLUSTER);

    public JobcompSettings {
        if (brokers.isPresent() && topics.isEmpty()) {
            throw new ConfigException(BROKERS, "is set, and nothing is read from there; name the topics in " + TOPICS);
        }
        for (String topic : topics) {
            if (!topic.matches("[A-Za-z0-9._-]{1,249}")) {
                throw new ConfigException(TOPICS, "\"" + topic + "\" cannot be the name of a topic");
            }
        }
    }

    public static JobcompSettings read(Config config) {
        return new JobcompSettings(
                config.get(TOPICS), config.get(BROKERS), config.get(PROPERTIES), config.get(ZONE), config.get(CLUSTER));
    }

    public JobcompRecords records(@Nullable String forcedCluster) {
        return new JobcompRecords(zone, forcedCluster, cluster.orElse(null));
    }
}
