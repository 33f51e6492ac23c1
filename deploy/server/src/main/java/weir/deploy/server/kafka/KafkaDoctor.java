package weir.deploy.server.kafka;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RetriableException;
import weir.connectors.runtime.config.Values;
import weir.connectors.runtime.host.DataDirectory;
import weir.connectors.runtime.log.KafkaCalls;
import weir.connectors.runtime.registry.RegistryClient;
import weir.connectors.runtime.registry.RegistrySettings;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.Words;
import weir.deploy.broker.EmbeddedBroker;

/** Checks that Kafka and the registry can be reached with the configured logins. */
public final class KafkaDoctor {
    private static final Duration LONGEST_DOWNTIME = Duration.ofDays(30);

    private KafkaDoctor() {}

    public static void examine(
            KafkaSettings settings, RegistrySettings registry, Path dataDir, Duration retention, Findings findings) {
        if (!settings.isEmbedded()) {
            brokers(settings, "", retention, findings);
        } else if (DataDirectory.isInUse(dataDir)) {
            brokers(
                    settings,
                    Values.fileContent(
                            dataDir.resolve(KafkaConnection.SECRET_FILE).toString()),
                    retention,
                    findings);
        } else {
            ports(settings.embeddedPort(), findings);
        }
        registry.url()
                .ifPresentOrElse(url -> registry(registry, url, findings), () -> findings.ok("registry", "embedded"));
    }

    private static void ports(int port, Findings findings) {
        try {
            EmbeddedBroker.requireFreePorts(port);
            findings.ok("kafka", "embedded; ports " + port + " and " + (port + 1) + " are free");
        } catch (UncheckedIOException e) {
            findings.fault(
                    "kafka",
                    "port " + port + " or the next is taken",
                    "Stop what uses it, or change kafka.embedded.port.");
        }
    }

    private static void brokers(KafkaSettings settings, String secret, Duration retention, Findings findings) {
        Map<String, Object> properties = settings.clientProperties(secret);
        String kafka = "Kafka at " + properties.get("bootstrap.servers");
        Admin admin = null;
        try {
            admin = Admin.create(properties);
            int brokers = KafkaCalls.countBrokers(admin);
            KafkaConnection.requireRelease(admin);
            if (settings.replicationFactor() > brokers) {
                findings.fault(
                        "kafka",
                        kafka + " has " + brokers + " brokers, fewer than kafka.replication-factor",
                        "Start the others, or lower that key.");
            } else {
                findings.ok("kafka", kafka + " answers: " + Words.count(brokers, "broker"));
                new TopicSetup(admin, settings.topics(), retention, settings.copies(brokers))
                        .examine(settings.partitions(), findings);
                if (!settings.isEmbedded()) {
                    offsetRetention(admin, findings);
                }
            }
        } catch (RetriableException e) {
            findings.fault(
                    "kafka",
                    kafka + " does not answer",
                    "Check kafka.bootstrap-servers, the firewall, and security.protocol in kafka.properties.");
        } catch (AuthenticationException e) {
            findings.fault(
                    "kafka",
                    kafka + " refused the login: " + Causes.of(e),
                    "Check the sasl and ssl settings in kafka.properties.");
        } catch (KafkaException e) {
            findings.fault(
                    "kafka",
                    kafka + " cannot be used: " + Causes.of(e),
                    "Check kafka.properties, and the rights that docs/kafka.md lists.");
        } finally {
            if (admin != null) {
                admin.close(Duration.ZERO);
            }
        }
    }

    private static void offsetRetention(Admin admin, Findings findings) {
        String key = "offsets.retention.minutes";
        var broker = new ConfigResource(
                ConfigResource.Type.BROKER,
                KafkaCalls.await(admin.describeCluster().nodes())
                        .iterator()
                        .next()
                        .idString());
        Optional<Long> minutes;
        try {
            minutes = KafkaCalls.await(admin.describeConfigs(List.of(broker)).all()).values().stream()
                    .map(settings -> settings.get(key))
                    .filter(Objects::nonNull)
                    .map(entry -> Long.valueOf(entry.value()))
                    .findFirst();
        } catch (AuthorizationException e) {
            minutes = Optional.empty();
        }
        long days = Duration.ofMinutes(minutes.orElse(0L)).toDays();
        if (days >= LONGEST_DOWNTIME.toDays()) {
            findings.ok("kafka-offsets", "Kafka keeps a stopped Weir's place for " + Words.count(days, "day"));
        } else {
            findings.warning(
                    "kafka-offsets",
                    (minutes.isEmpty()
                                    ? "Kafka does not tell its " + key
                                    : "Kafka forgets a stopped Weir's place after " + Words.count(days, "day"))
                            + ". Weir then goes on from its own copy, which after a crash is up to a minute old",
                    "Have Kafka's operators set " + key + " to " + LONGEST_DOWNTIME.toMinutes() + " or more.");
        }
    }

    private static void registry(RegistrySettings settings, URI url, Findings findings) {
        var client = new RegistryClient(settings, new Upstream("registry", RegistryClient.BACKOFF, Clock.systemUTC()));
        try {
            findings.ok("registry", url + " answers, with " + Words.count(client.countSubjects(), "subject"));
        } catch (IOException e) {
            findings.fault(
                    "registry",
                    "cannot use " + url + ": " + Causes.of(e),
                    "Check schema-registry.url, .user and .password.");
        }
    }
}
