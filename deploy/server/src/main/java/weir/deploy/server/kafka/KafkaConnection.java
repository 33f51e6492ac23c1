package weir.deploy.server.kafka;

import com.google.common.io.Closer;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.BrokerNotAvailableException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.host.DataDirectory;
import weir.connectors.runtime.log.KafkaCalls;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Retry;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.text.Causes;
import weir.deploy.broker.EmbeddedBroker;
import weir.schemas.serde.TopicSerdes;

/**
 * The service's Kafka, embedded or the site's, with the topics in place.
 *
 * @param replicationFactor also right for the topics that Streams and the sinks make
 * @param secret of the embedded broker; empty for the site's
 */
public record KafkaConnection(KafkaLog log, int replicationFactor, String secret) {
    public static final String SECRET_FILE = "kafka.secret";
    public static final Backoff BACKOFF = new Backoff(Duration.ofMillis(100), Duration.ofMillis(500));

    /**
     * Waits out an outage of the site's Kafka, but fails at once on what waiting cannot fix, such as a wrong password.
     *
     * @param closer gets whatever is opened, also if this fails
     */
    public static KafkaConnection open(
            KafkaSettings settings,
            Duration retention,
            TopicSerdes serdes,
            DataDirectory directory,
            Clock clock,
            Closer closer) {
        String secret = settings.isEmbedded() ? directory.secret(SECRET_FILE) : "";
        Map<String, Object> properties = settings.clientProperties(secret);
        if (settings.isEmbedded()) {
            closer.register(EmbeddedBroker.start(
                    directory.privateDirectory("kafka"), settings.embeddedPort(), secret, clock)::close);
        }
        try {
            var withTopics = new HashMap<>(properties);
            int copies;
            Admin admin = Admin.create(properties);
            try {
                copies = settings.copies(awaitBrokers(admin, properties, clock));
                requireRelease(admin);
                // Kafka Streams gives its own topics the settings that begin with this.
                new TopicSetup(admin, settings.topics(), retention, copies)
                        .apply(settings.partitions())
                        .forEach((key, value) -> withTopics.putIfAbsent("topic." + key, value));
            } finally {
                admin.close(Duration.ZERO);
            }
            var log = closer.register(new KafkaLog(withTopics, settings.topics(), serdes, clock));
            if (settings.isEmbedded()) {
                removeOldMembers(log);
            }
            return new KafkaConnection(log, copies, secret);
        } catch (KafkaException e) {
            throw explain(e, properties);
        }
    }

    /** Brokers do not tell their release, but this request came with 2.7. */
    static void requireRelease(Admin admin) {
        try {
            KafkaCalls.untilAnswered(() -> admin.describeFeatures().featureMetadata());
        } catch (UnsupportedVersionException e) {
            throw new UnsupportedVersionException("Weir needs Kafka 2.7 or later");
        }
    }

    private static int awaitBrokers(Admin admin, Map<String, Object> properties, Clock clock) {
        var kafka = new Upstream("Kafka at " + properties.get("bootstrap.servers"), BACKOFF, clock);
        return Retry.call(
                () -> {
                    int brokers = KafkaCalls.countBrokers(admin);
                    if (brokers == 0) {
                        throw new BrokerNotAvailableException("no broker has registered yet");
                    }
                    return brokers;
                },
                (failure, count) -> failure instanceof RetriableException
                        ? kafka.failed(
                                "it does not answer; waiting for it. If it is up, check security.protocol in kafka.properties")
                        : failure instanceof BrokerNotAvailableException ? BACKOFF.first() : null);
    }

    /** The broker died with the last Weir, so members it remembers are dead, and would block their groups until they time out. */
    private static void removeOldMembers(KafkaLog log) {
        for (GroupListing group :
                KafkaCalls.untilAnswered(() -> log.admin().listGroups().all())) {
            if (group.groupId().startsWith(log.topics().prefix())
                    && !group.groupState().equals(Optional.of(GroupState.EMPTY))) {
                log.dismissMembers(group.groupId());
            }
        }
    }

    private static RuntimeException explain(KafkaException failure, Map<String, Object> properties) {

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
