package weir.deploy.kafka;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.RetriableException;
import weir.connectors.log.KafkaAnswers;
import weir.deploy.config.Causes;
import weir.deploy.config.Config;
import weir.deploy.config.Values;
import weir.deploy.service.DataDirectory;
import weir.deploy.service.Findings;
import weir.deploy.service.ServiceSettings;
import weir.schemas.Topic;
import weir.schemas.Topics;

/** Checks that Kafka and the registry can be reached with the configured logins. */
final class KafkaDoctor {
    private KafkaDoctor() {}

    static void examine(Config config, Findings findings) {
        if (!KafkaSettings.isEmbedded(config)) {
            brokers(config, "", findings);
        } else if (DataDirectory.isInUse(config.get(ServiceSettings.DATA_DIR))) {
            brokers(
                    config,
                    Values.fileContent(config.get(ServiceSettings.DATA_DIR)
                            .resolve(Kafka.SECRET_FILE)
                            .toString()),
                    findings);
        } else {
            ports(config.get(KafkaSettings.EMBEDDED_PORT), findings);
        }
        config.get(KafkaSettings.REGISTRY_URL)
                .ifPresentOrElse(url -> registry(config, url, findings), () -> findings.ok("registry", "embedded"));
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

    private static void brokers(Config config, String secret, Findings findings) {
        Map<String, Object> properties = Kafka.clientProperties(config, secret);
        String kafka = "Kafka at " + properties.get("bootstrap.servers");
        Admin admin = null;
        try {
            admin = Admin.create(properties);
            int brokers = Kafka.countBrokers(admin);
            Set<String> existing = KafkaAnswers.await(admin.listTopics().names());
            List<Topic<?>> topics = new Topics(config.get(KafkaSettings.TOPIC_PREFIX)).all();
            long found =
                    topics.stream().map(Topic::name).filter(existing::contains).count();
            if (config.get(KafkaSettings.REPLICATION_FACTOR) > brokers) {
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

    private static void registry(Config config, URI url, Findings findings) {
        try {
            findings.ok("registry", url + " answers, with " + new RegistryClient(config).countSubjects() + " subjects");
        } catch (IOException e) {
            findings.fault(
                    "registry",
                    "cannot use " + url + ": " + Causes.of(e),
                    "check schema-registry.url, .user and .password");
        }
    }
}
