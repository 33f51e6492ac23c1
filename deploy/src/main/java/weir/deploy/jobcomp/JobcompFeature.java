package weir.deploy.jobcomp;

import io.prometheus.metrics.core.metrics.CounterWithCallback;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.CommonClientConfigs;
import org.jspecify.annotations.Nullable;
import weir.connectors.jobcomp.JobcompRecords;
import weir.connectors.jobcomp.JobcompTopics;
import weir.deploy.config.Config;
import weir.deploy.config.ConfigException;
import weir.deploy.config.Setting;
import weir.deploy.config.Values;
import weir.deploy.service.Feature;
import weir.deploy.service.Role;
import weir.deploy.service.Service;

/** Follows the topics to which Slurm's jobcomp/kafka writes. */
public final class JobcompFeature implements Feature {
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

    public static JobcompRecords records(Config config, @Nullable String forcedCluster) {
        return new JobcompRecords(
                config.get(ZONE), forcedCluster, config.get(CLUSTER).orElse(null));
    }

    @Override
    public List<Setting<?>> settings() {
        return List.of(TOPICS, BROKERS, PROPERTIES, ZONE, CLUSTER);
    }

    @Override
    public void validate(Config config) {
        if (config.get(BROKERS).isPresent() && config.get(TOPICS).isEmpty()) {
            throw new ConfigException(BROKERS, "is set, and nothing is read from there; name the topics in " + TOPICS);
        }
        for (String topic : config.get(TOPICS)) {
            if (!topic.matches("[A-Za-z0-9._-]{1,249}")) {
                throw new ConfigException(TOPICS, "\"" + topic + "\" cannot be the name of a topic");
            }
        }
    }

    @Override
    public void start(Service service) {
        if (service.has(Role.WORKERS) && !service.config().get(TOPICS).isEmpty()) {
            follow(service);
        }
    }

    private static void follow(Service service) {
        var config = service.config();
        // Weir's own login is never offered to other brokers.
        var connection = new HashMap<String, Object>(config.get(BROKERS)
                .map(brokers -> Map.<String, Object>of(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG, brokers))
                .orElseGet(service::kafkaProperties));
        connection.putAll(config.get(PROPERTIES));
        var topics = new JobcompTopics(connection, config.get(TOPICS), records(config, null), service.log());
        service.worker("jobcomp", topics::follow);
        service.status()
                .add(
                        "jobcomp",
                        () -> topics.read() + " read and " + topics.rejected() + " rejected since the start; "
                                + (topics.partitions() > 0 ? "following " : "no partition yet of ")
                                + String.join(", ", config.get(TOPICS)));
        CounterWithCallback.builder()
                .name("weir_jobcomp_records_total")
                .help("Records taken from the topics of jobcomp/kafka")
                .labelNames("outcome")
                .callback(counter -> {
                    counter.call((double) topics.read(), "read");
                    counter.call((double) topics.rejected(), "rejected");
                })
                .register(service.metrics());
    }
}
