package weir.deploy.kafka;

import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.command.Failure;
import weir.connectors.log.KafkaAnswers;
import weir.connectors.log.KafkaLog;
import weir.deploy.config.Causes;
import weir.deploy.config.Config;
import weir.deploy.config.ConfigException;
import weir.deploy.service.DataDirectory;
import weir.deploy.service.ServiceSettings;
import weir.schemas.Topics;
import weir.schemas.serde.TopicSerdes;

/** The service's Kafka, embedded or the site's, with the topics in place and the schemas registered. */
public final class Kafka implements AutoCloseable {
    public static final String SECRET_FILE = "kafka.secret";

    private static final Logger logger = LoggerFactory.getLogger(Kafka.class);
    private static final int PROBE_MILLIS = 15_000;

    private final @Nullable EmbeddedBroker broker;
    private final Map<String, Object> properties;
    private final TopicSerdes serdes;
    private final KafkaLog log;
    private final int replicationFactor;

    private Kafka(
            @Nullable EmbeddedBroker broker,
            Map<String, Object> properties,
            TopicSerdes serdes,
            KafkaLog log,
            int replicationFactor) {
        this.broker = broker;
        this.properties = properties;
        this.serdes = serdes;
        this.log = log;
        this.replicationFactor = replicationFactor;
    }

    /** Waits out an outage of the site's Kafka, but fails at once on what waiting cannot mend, such as a wrong password. */
    public static Kafka connect(Config config, DataDirectory directory, Clock clock) {
        var topics = new Topics(config.get(KafkaSettings.TOPIC_PREFIX));
        TopicSerdes serdes = SiteSerdes.of(config, topics);
        String secret = KafkaSettings.isEmbedded(config) ? directory.secret(SECRET_FILE) : "";
        Map<String, Object> properties = clientProperties(config, secret);
        EmbeddedBroker broker = secret.isEmpty()
                ? null
                : EmbeddedBroker.start(
                        directory.privateDirectory("kafka"), config.get(KafkaSettings.EMBEDDED_PORT), secret);
        KafkaLog log = null;
        try {
            log = new KafkaLog(properties, topics, serdes, clock);
            int brokers = awaitBrokers(log.admin(), properties);
            int wanted = config.get(KafkaSettings.REPLICATION_FACTOR);
            int replicationFactor = wanted > 0 ? wanted : Math.min(3, brokers);
            new TopicSetup(log.admin(), topics, config.get(ServiceSettings.RETENTION))
                    .apply(config.get(KafkaSettings.PARTITIONS), replicationFactor);
            if (broker != null) {
                dismissOldMembers(log.admin(), topics);
            }
            return new Kafka(broker, properties, serdes, log, replicationFactor);
        } catch (RuntimeException e) {
            Thread.interrupted();
            stop(log, broker);
            throw explain(e, properties);
        }
    }

    /** The secret counts only for the embedded broker. */
    public static Map<String, Object> clientProperties(Config config, String secret) {
        var properties = new HashMap<String, Object>(Map.of("enable.metrics.push", "false", "metric.reporters", ""));
        properties.putAll(config.get(KafkaSettings.PROPERTIES));
        if (KafkaSettings.isEmbedded(config)) {
            properties.putAll(EmbeddedBroker.clientProperties(config.get(KafkaSettings.EMBEDDED_PORT), secret));
            properties.putIfAbsent("retry.backoff.ms", "25");
        } else {
            properties.put("bootstrap.servers", String.join(",", config.get(KafkaSettings.BOOTSTRAP_SERVERS)));
        }
        return Map.copyOf(properties);
    }

    /** The number of brokers alive, or an exception within some seconds. */
    public static int countBrokers(Admin admin) {
        return KafkaAnswers.await(admin.describeCluster(new DescribeClusterOptions().timeoutMs(PROBE_MILLIS))
                        .nodes())
                .size();
    }

    public Map<String, Object> properties() {
        return properties;
    }

    public TopicSerdes serdes() {
        return serdes;
    }

    public KafkaLog log() {
        return log;
    }

    public Admin admin() {
        return log.admin();
    }

    public boolean isEmbedded() {
        return broker != null;
    }

    /** Also right for Streams' own topics. */
    public int replicationFactor() {
        return replicationFactor;
    }

    @Override
    public void close() {
        stop(log, broker);
    }

    private static void stop(@Nullable KafkaLog log, @Nullable EmbeddedBroker broker) {
        try (broker) {
            if (log != null) {
                log.close();
            }
        }
    }

    private static int awaitBrokers(Admin admin, Map<String, Object> properties) {
        while (true) {
            try {
                int brokers = countBrokers(admin);
                if (brokers > 0) {
                    return brokers;
                }
                KafkaAnswers.pause(Duration.ofMillis(50));
            } catch (RetriableException e) {
                logger.warn(
                        "Kafka at {} does not answer; waiting for it. If it is up, check security.protocol in kafka.properties",
                        properties.get("bootstrap.servers"));
            }
        }
    }

    /** The broker died with the last Weir, so members it remembers are dead, and would block their groups until they time out. */
    private static void dismissOldMembers(Admin admin, Topics topics) {
        for (GroupListing group : KafkaAnswers.insist(() -> admin.listGroups().all())) {
            if (group.groupId().startsWith(topics.prefix())
                    && !group.groupState().equals(Optional.of(GroupState.EMPTY))) {
                try {
                    KafkaAnswers.await(admin.removeMembersFromConsumerGroup(
                                    group.groupId(), new RemoveMembersFromConsumerGroupOptions())
                            .all());
                } catch (KafkaException | IllegalArgumentException e) {
                    logger.debug("The old members of {} are left to time out", group.groupId(), e);
                }
            }
        }
    }

    private static RuntimeException explain(RuntimeException failure, Map<String, Object> properties) {
        if (!(failure instanceof KafkaException)) {
            return failure;
        }
        String kafka = "Kafka at " + properties.get("bootstrap.servers");
        if (failure instanceof AuthenticationException) {
            return new Failure(
                    kafka + " refused the login: " + Causes.of(failure)
                            + ". Check the sasl and ssl settings in kafka.properties",
                    failure);
        }
        if (failure instanceof AuthorizationException) {
            return new Failure(
                    kafka + " denied access: " + Causes.of(failure) + " docs/kafka.md lists the rights that Weir needs",
                    failure);
        }
        if (failure instanceof org.apache.kafka.common.errors.ApiException || failure instanceof InterruptException) {
            return new Failure(kafka + " cannot be used: " + Causes.of(failure), failure);
        }
        return new ConfigException("kafka.bootstrap-servers or kafka.properties: " + Causes.of(failure));
    }
}
