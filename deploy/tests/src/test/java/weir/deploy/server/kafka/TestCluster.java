package weir.deploy.server.kafka;

import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.stream.IntStream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.utils.Time;
import weir.connectors.runtime.log.KafkaCalls;
import weir.deploy.broker.EmbeddedBroker;
import weir.deploy.tests.testing.ChildJvm;
import weir.deploy.tests.testing.FreePorts;
import weir.deploy.tests.testing.TestWeir;
import weir.deploy.tests.testing.Tethered;

/** Three brokers, each with its controller, as processes that can be killed. They demand a SASL login. */
public final class TestCluster implements AutoCloseable {
    public static final int SIZE = 3;

    private static final String SECRET = "secret-of-the-test-cluster";

    private final Path dir;
    private final int firstPort = FreePorts.run(2 * SIZE);
    private final String clusterId = Uuid.randomUuid().toString();
    private final Process[] brokers = new Process[SIZE];

    public TestCluster(Path dir) {
        this.dir = dir;
    }

    public TestCluster start() {
        IntStream.range(0, SIZE).forEach(this::start);
        awaitWhole();
        return this;
    }

    /** The keys that point a Weir at this cluster. */
    public Map<String, String> settings() {
        var settings = new HashMap<String, String>();
        EmbeddedBroker.clientProperties(firstPort, SECRET)
                .forEach((name, value) -> settings.put("kafka.properties." + name, value));
        settings.put("kafka.bootstrap-servers", servers());
        return settings;
    }

    public void start(int broker) {
        brokers[broker] = Tethered.start(
                dir.resolve("broker-" + broker + ".log"),
                ChildJvm.command(
                        "-Xmx384m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        TestCluster.class.getName(),
                        dir.resolve("broker-" + broker).toString(),
                        "" + broker,
                        "" + firstPort,
                        clusterId));
    }

    public void kill(int broker) {
        brokers[broker].destroyForcibly().onExit().join();
    }

    /** Waits until every broker is there and holds all that it should. */
    public void awaitWhole() {
        var properties = new HashMap<String, Object>(EmbeddedBroker.clientProperties(firstPort, SECRET));
        properties.put("bootstrap.servers", servers());
        try (Admin admin = Admin.create(properties)) {
            await().atMost(TestWeir.PATIENCE.multipliedBy(2))
                    .pollInterval(Duration.ofMillis(500))
                    .ignoreExceptionsInstanceOf(RetriableException.class)
                    .until(() -> KafkaCalls.countBrokers(admin) == SIZE
                            && KafkaCalls.await(admin.describeTopics(KafkaCalls.await(
                                                    admin.listTopics().names()))
                                            .allTopicNames())
                                    .values()
                                    .stream()
                                    .flatMap(topic -> topic.partitions().stream())
                                    .allMatch(partition -> partition.isr().size() == SIZE));
        }
    }

    @Override
    public void close() {
        IntStream.range(0, SIZE).filter(broker -> brokers[broker] != null).forEach(this::kill);
    }

    /** One broker: its directory, its number, the cluster's first port and the cluster's id. */
    public static void main(String[] args) throws Exception {
        Path directory = Path.of(args[0]);
        int broker = Integer.parseInt(args[1]);
        int firstPort = Integer.parseInt(args[2]);
        if (!Files.exists(directory.resolve("meta.properties"))) {
            EmbeddedBroker.format(directory, broker, args[3]);
        }
        Properties settings = EmbeddedBroker.settings(directory, firstPort + 2 * broker, SECRET);
        // Replicas take the place of flushing. Failures must be noticed, but a busy host must not look like one.
        settings.keySet().removeIf(key -> key.toString().startsWith("log.flush."));
        settings.putAll(Map.of(
                "controller.quorum.fetch.timeout.ms",
                "6000",
                "controller.quorum.election.timeout.ms",
                "2000",
                "broker.session.timeout.ms",
                "9000"));
        settings.putAll(Map.of(
                "node.id", "" + broker,
                "controller.quorum.voters",
                        IntStream.range(0, SIZE)
                                .mapToObj(each -> each + "@127.0.0.1:" + (firstPort + 2 * each + 1))
                                .collect(joining(",")),
                "offsets.topic.replication.factor", "3",
                "transaction.state.log.replication.factor", "3",
                "transaction.state.log.min.isr", "2",
                "min.insync.replicas", "2"));
        var server = new KafkaRaftServer(new KafkaConfig(settings, false), Time.SYSTEM);
        server.startup();
        server.awaitShutdown();
    }

    private String servers() {
        return IntStream.range(0, SIZE)
                .mapToObj(broker -> "127.0.0.1:" + (firstPort + 2 * broker))
                .collect(joining(","));
    }
}
