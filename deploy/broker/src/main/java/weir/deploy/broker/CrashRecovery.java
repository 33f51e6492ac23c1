package weir.deploy.broker;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Properties;
import kafka.server.ControllerServer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.image.MetadataImage;
import org.apache.kafka.metadata.BrokerRegistration;
import scala.Option;

/**
 * After a crash, runs the controller alone until it has fenced the dead broker.
 *
 * <p>Otherwise the new broker takes itself for the leader, resumes the commits that were under way, and loses its
 * partitions in the middle. Kafka 4.4 then takes them for deleted and writes no commit markers, so readers wait at
 * those transactions for ever.
 */
final class CrashRecovery {
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    private CrashRecovery() {}

    /** For every start, so that a release of Kafka that hides its controller elsewhere fails before the first crash. */
    static void requireWorksWith(KafkaRaftServer server) throws ReflectiveOperationException {
        requireNonNull(controllerOf(server));
    }

    static void fenceDeadBroker(Properties usual) throws ReflectiveOperationException, InterruptedException {
        var settings = new Properties();
        settings.putAll(usual);
        settings.put("broker.session.timeout.ms", "200");
        settings.put("broker.heartbeat.interval.ms", "50");
        var server = new KafkaRaftServer(new KafkaConfig(settings, false), Time.SYSTEM);
        try {
            ControllerServer controller = controllerOf(server);
            controller.startup();
            long deadline = System.nanoTime() + PATIENCE.toNanos();
            while (!isFenced(controller.metadataCache().currentImage())) {
                if (System.nanoTime() > deadline) {
                    throw new IllegalStateException("its controller did not recover from the last crash");
                }
                Thread.sleep(20);
            }
        } finally {
            server.shutdown();
        }
    }

    private static boolean isFenced(MetadataImage image) {
        return !image.isEmpty() && image.cluster().brokers().values().stream().allMatch(BrokerRegistration::fenced);
    }

    /** Kafka offers no way to start, or to watch, one half of a combined server. */
    private static ControllerServer controllerOf(KafkaRaftServer server) throws ReflectiveOperationException {
        var field = KafkaRaftServer.class.getDeclaredField("controller");
        field.setAccessible(true);
        return (ControllerServer) ((Option<?>) field.get(server)).get();
    }
}
