package weir.deploy.server.kafka;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.RetriableException;
import weir.connectors.runtime.config.Values;
import weir.connectors.runtime.host.DataDirectory;
import weir.connectors.runtime.log.KafkaCalls;
import weir.connectors.runtime.registry.RegistryClient;
import weir.connectors.runtime.registry.RegistrySettings;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.text.Causes;
import weir.deploy.broker.EmbeddedBroker;
import weir.schemas.Topic;

/** Checks that Kafka and the registry can be reached with the configured logins. */
public final class KafkaDoctor {
    private KafkaDoctor() {}

    public static void examine(KafkaSettings settings, RegistrySettings registry, Path dataDir, Findings findings) {
        if (!settings.isEmbedded()) {
            brokers(settings, "", findings);
        } else if (DataDirectory.isInUse(dataDir)) {
            brokers(
                    settings,
                    Values.fileContent(
                            dataDir.resolve(KafkaConnection.SECRET_FILE).toString()),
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
                    "stop what uses it, or change kafka.embedded.port");
        }
    }

    private static void brokers(KafkaSettings settings, String secret, Findings findings) {
        Map<String, Object> properties = settings.clientProperties(secret);
        String kafka = "Kafka at " + properties.get("bootstrap.servers");
        Admin admin = null;
        try {
            admin = Admin.create(properties);
            int brokers = KafkaCalls.countBrokers(admin);
            Set<String> existing = KafkaCalls.await(admin.listTopics().names());
            List<Topic<?>> topics = settings.topics().all();
            long found =
                    topics.stream().map(Topic::name).filter(existing::contains).count();
            if (settings.replicationFactor() > brokers) {
                findings.fault(
                        "kafka",
                        kafka + " has " + brokers + " brokers, fewer than kafka.replication-factor",
                        "start the others, or lower that key");
            } else {
                findings.ok(
                        "kafka",
                        kafka + " answers: " + brokers + (brokers == 1 ? " broker, " : " brokers, ") + found
                                + " of Weir's " + topics.size() + " topics exist");
            }
        } catch (RetriableException e) {
            findings.fault(
                    "kafka",
                    kafka + " does not answer",
                    "check kafka.bootstrap-servers, the firewall, and security.protocol in kafka.properties");
        } catch (AuthenticationException e) {
            findings.fault(
                    "kafka",
                    kafka + " refused the login: " + Causes.of(e),
                    "check the sasl and ssl settings in kafka.properties");
        } catch (KafkaException e) {
            findings.fault(
                    "kafka",
                    kafka + " cannot be used: " + Causes.of(e),
                    "check kafka.properties, and the rights that docs/kafka.md lists");
        } finally {
            if (admin != null) {
                admin.close(Duration.ZERO);
            }
        }
    }

    private static void registry(RegistrySettings settings, URI url, Findings findings) {
        var client = new RegistryClient(settings, new Upstream("registry", RegistryClient.BACKOFF, Clock.systemUTC()));
        try {
            findings.ok("registry", url + " answers, with " + client.countSubjects() + " subjects");
        } catch (IOException e) {
            findings.fault(
                    "registry",
                    "cannot use " + url + ": " + Causes.of(e),
                    "check schema-registry.url, .user and .password");
        }
    }
}
