package weir.deploy.server.kafka;

import com.google.common.io.Closer;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.kafka.KafkaContainer;
import org.testcontainers.utility.MountableFile;
import weir.connectors.slurm.accounting.worker.RecordedDatabase;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Captures;

/**
 * A site's own Kafka, Schema Registry and accounting database. With WEIR_TEST_DOCKER=true they are containers.
 * Otherwise Kafka and MariaDB are local servers, and only the registry is a stand-in.
 */
final class Site implements AutoCloseable {
    private static final Duration STARTUP = Duration.ofMinutes(5);
    private static final String PASSWORD = "only-for-this-test";

    private final Closer servers = Closer.create();

    private final Map<String, Object> settings = new HashMap<>();

    /** Starts the servers. */
    void start(Path dir) throws IOException {
        if (Boolean.parseBoolean(System.getenv("WEIR_TEST_DOCKER"))) {
            inContainers();
        } else {
            locally(dir);
        }
    }

    /** A Weir that uses the servers. It is not started yet, and is closed with them. */
    TestWeir weir() {
        TestWeir weir = TestWeir.create().set(settings);
        servers.register(weir::close);
        return weir;
    }

    void sql(String... statements) throws SQLException {
        try (var connection = DriverManager.getConnection(
                        (String) settings.get("accounting.url"), (String) settings.get("accounting.user"), (String)
                                settings.get("accounting.password"));
                var statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    private void locally(Path dir) throws IOException {
        TestWeir broker = TestWeir.create().roles(ServiceRole.AGENT);
        servers.register(broker::close);
        var registry = new StandInRegistry();
        servers.register(registry::close);
        var database = new RecordedDatabase(dir);
        servers.register(database::close);
        broker.start().kafkaProperties().forEach((name, value) -> settings.put("kafka.properties." + name, value));
        settings.putAll(database.settings());
        settings.putAll(Map.of(
                "kafka.bootstrap-servers",
                broker.kafkaProperties().get("bootstrap.servers"),
                "kafka.topic-prefix",
                "site.",
                "schema-registry.url",
                registry.url(),
                "schema-registry.user",
                StandInRegistry.USER,
                "schema-registry.password",
                StandInRegistry.PASSWORD));
    }

    // Never yet run: it was written on a machine without Docker.
    private void inContainers() {
        Network network = Network.newNetwork();
        servers.register(network::close);
        var kafka =
                new KafkaContainer("apache/kafka:4.1.0").withNetwork(network).withListener("kafka:19092");
        GenericContainer<?> registry = new GenericContainer<>("confluentinc/cp-schema-registry:8.0.0")
                .withNetwork(network)
                .withEnv(Map.of(
                        "SCHEMA_REGISTRY_HOST_NAME", "registry",
                        "SCHEMA_REGISTRY_LISTENERS", "http://0.0.0.0:8081",
                        "SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS", "PLAINTEXT://kafka:19092"))
                .withExposedPorts(8081)
                .waitingFor(Wait.forHttp("/subjects"));
        GenericContainer<?> mariadb = new GenericContainer<>("mariadb:10.11")
                .withEnv(Map.of("MARIADB_ROOT_PASSWORD", PASSWORD, "MARIADB_DATABASE", "slurm_acct_db"))
                .withExposedPorts(3306);
        for (int order = 0; order < RecordedDatabase.DUMPS.size(); order++) {
            Path dump = Captures.path(RecordedDatabase.DUMPS.get(order));
            mariadb.withCopyFileToContainer(
                    MountableFile.forHostPath(dump), "/docker-entrypoint-initdb.d/" + order + ".sql");
        }
        settings.putAll(Map.of(
                "kafka.bootstrap-servers",
                start(kafka, 9092),
                "schema-registry.url",
                "http://" + start(registry, 8081),
                "accounting.url",
                "jdbc:mariadb://" + start(mariadb, 3306) + "/slurm_acct_db",
                "accounting.user",
                "root",
                "accounting.password",
                PASSWORD));
    }

    private String start(GenericContainer<?> container, int port) {
        servers.register(container::stop);
        container.withStartupTimeout(STARTUP).start();
        return container.getHost() + ":" + container.getMappedPort(port);
    }

    @Override
    public void close() throws IOException {
        servers.close();
    }
}
