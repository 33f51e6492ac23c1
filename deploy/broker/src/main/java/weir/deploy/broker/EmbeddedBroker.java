package weir.deploy.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.Map;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;
import weir.connectors.runtime.time.KafkaTime;

/** A real Kafka broker and its KRaft controller in this process. Both listen on loopback and demand a secret. */
public final class EmbeddedBroker implements AutoCloseable {
    public static final String USER = "weir";
    public static final String HOST = "127.0.0.1";

    /** A file that exists from each start until the clean stop. */
    private static final String RUNNING = "running";

    private final KafkaRaftServer server;
    private final Path running;

    private EmbeddedBroker(KafkaRaftServer server, Path running) {
        this.running = running;
        this.server = server;
    }

    /**
     * @param port the broker's; its controller takes the next
     * @throws UncheckedIOException if it cannot start, with a message for the administrator
     */
    public static EmbeddedBroker start(Path directory, int port, String secret, Clock clock) {
        requireFreePorts(port);
        KafkaRaftServer server = null;
        try {
            if (!Files.exists(directory.resolve("meta.properties"))) {
                format(directory, 1, Uuid.randomUuid().toString());
            }
            Properties settings = settings(directory, port, secret);
            if (Files.exists(directory.resolve(RUNNING))) {
                CrashRecovery.fenceDeadBroker(settings);
            }
            server = new KafkaRaftServer(new KafkaConfig(settings, false), KafkaTime.of(clock));
            CrashRecovery.requireWorksWith(server);
            Path running = Files.write(directory.resolve(RUNNING), new byte[0]);
            // After a power cut, too, the file must be there, and so must the directory.
            Utils.flushDir(directory);
            Utils.flushDir(directory.getParent());
            server.startup();
            return new EmbeddedBroker(server, running);
        } catch (Exception e) {
            if (server != null) {
                Thread.interrupted();
                server.shutdown();
            }
            throw new UncheckedIOException(
                    "the embedded broker in " + directory + " did not start", new IOException(e));
        }
    }

    /** What a Java client needs to reach the broker. */
    public static Map<String, String> clientProperties(int port, String secret) {
        return Map.of(
                "bootstrap.servers",
                HOST + ":" + port,
                "security.protocol",
                "SASL_PLAINTEXT",
                "sasl.mechanism",
                "PLAIN",
                "sasl.jaas.config",
                login(secret) + ";");
    }

    @Override
    public void close() {
        // An interrupt would cut the broker's farewell to its controller short.
        Thread.interrupted();
        server.shutdown();
        server.awaitShutdown();
        try {
            Files.deleteIfExists(running);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Prepares an empty directory for one node of a cluster. */
    public static void format(Path directory, int nodeId, String clusterId) throws Exception {
        new Formatter()
                .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
                .setNodeId(nodeId)
                .setClusterId(clusterId)
                .addDirectory(directory.toString())
                .setMetadataLogDirectory(directory.toString())
                .setControllerListenerName("CONTROLLER")
                .setReleaseVersion(MetadataVersion.latestProduction())
                .run();
    }

    /** All of the broker's settings. */
    public static Properties settings(Path directory, int port, String secret) throws IOException {
        var settings = new Properties();
        try (InputStream fixed = EmbeddedBroker.class.getResourceAsStream("broker.properties")) {
            settings.load(requireNonNull(fixed));
        }
        String accounts = login(secret) + " user_" + USER + "=\"" + secret + "\";";
        settings.put("log.dirs", directory.toString());
        settings.put("listeners", "CLIENT://%s:%d,CONTROLLER://%s:%d".formatted(HOST, port, HOST, port + 1));
        settings.put("controller.quorum.voters", "1@" + HOST + ":" + (port + 1));
        settings.put("listener.name.client.plain.sasl.jaas.config", accounts);
        settings.put("listener.name.controller.plain.sasl.jaas.config", accounts);
        return settings;
    }

    private static String login(String secret) {
        return "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"%s\" password=\"%s\""
                .formatted(USER, secret);
    }

    /** The broker would find this out itself, but only after seconds and in several stack traces. */
    public static void requireFreePorts(int port) {
        requireFree(port);
        requireFree(port + 1);
    }

    private static void requireFree(int port) {
        try (var probe = new ServerSocket()) {
            probe.bind(new InetSocketAddress(HOST, port));
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "the embedded broker cannot listen on %s:%d: %s. Stop what uses it, or change kafka.embedded.port"
                            .formatted(HOST, port, e.getMessage()),
                    e);
        }
    }
}
