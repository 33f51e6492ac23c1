package weir.deploy.kafka;

import com.google.common.io.Closer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.kafka.KafkaContainer;
import org.testcontainers.utility.MountableFile;
import weir.deploy.accounting.RecordedDatabase;
import weir.deploy.testing.TestWeir;
import weir.schemas.testing.Captures;

/**
 * A site's own Kafka, Schema Registry and accounting database. With WEIR_TEST_DOCKER=true they are containers.
 * Otherwise Kafka and MariaDB are local servers, and only the registry is a stand-in.
 */
final class Site implements AutoCloseable {
    private static final Duration STARTUP = Duration.ofMinutes(5);
    private static final String PASSWORD = "only-for-this-test";

    private final Closer servers = Closer.create();

    /** Starts the servers, and points a Weir at them. */
    TestWeir serve(TestWeir weir, Path dir) throws IOException {
        return Boolean.parseBoolean(System.getenv("WEIR_TEST_DOCKER")) ? inContainers(weir) : locally(weir, dir);
    }

    private TestWeir locally(TestWeir weir, Path dir) throws IOException {
        TestWeir broker = TestWeir.create().only();
        servers.register(broker::close);
        var registry = new StandInRegistry();
        servers.register(registry::close);
        var database = new RecordedDatabase(dir);
        servers.register(database::close);
        return weir.brokerOf(broker.start())
                .set("kafka.topic-prefix", "site.")
                .set("schema-registry.url", registry.url())
                .set("schema-registry.user", StandInRegistry.USER)
                .set("schema-registry.password", StandInRegistry.PASSWORD)
                .set(database.settings());
    }

    // Never yet run: it was written on a machine without Docker.
    private TestWeir inContainers(TestWeir weir) {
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
        return weir.set("kafka.bootstrap-servers", start(kafka, 9092))
                .set("schema-registry.url", "http://" + start(registry, 8081))
                .set("accounting.url", "jdbc:mariadb://" + start(mariadb, 3306) + "/slurm_acct_db")
                .set("accounting.user", "root")
                .set("accounting.password", PASSWORD);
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
