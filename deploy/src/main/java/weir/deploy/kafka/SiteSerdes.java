package weir.deploy.kafka;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.log.Backoff;
import weir.connectors.log.KafkaAnswers;
import weir.deploy.config.Causes;
import weir.deploy.config.Config;
import weir.deploy.config.ConfigException;
import weir.deploy.config.Setting;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.serde.AvroCodec;
import weir.schemas.serde.TopicSerdes;

/** Serdes made of the serializer and deserializer classes that a site names, usually Confluent's. */
final class SiteSerdes implements TopicSerdes {
    private static final Logger log = LoggerFactory.getLogger(SiteSerdes.class);
    private static final Backoff BACKOFF = new Backoff(Duration.ofMillis(250), Duration.ofSeconds(15));

    private final Serializer<Object> serializer;
    private final Deserializer<Object> deserializer;

    @SuppressWarnings("unchecked")
    private SiteSerdes(Config config) {
        AvroCodec.trustWeirClasses();
        ClassLoader loader = loader(config.get(KafkaSettings.SERDE_CLASS_PATH));
        serializer = create(config, KafkaSettings.SERIALIZER, Serializer.class, loader);
        deserializer = create(config, KafkaSettings.DESERIALIZER, Deserializer.class, loader);
        var settings = new HashMap<String, Object>();
        settings.put(
                "schema.registry.url",
                config.get(KafkaSettings.REGISTRY_URL).orElseThrow().toString());
        config.get(KafkaSettings.REGISTRY_USER).ifPresent(user -> {
            settings.put("basic.auth.credentials.source", "USER_INFO");
            settings.put(
                    "basic.auth.user.info",
                    user + ":" + config.get(KafkaSettings.REGISTRY_PASSWORD).orElse(""));
        });
        settings.putAll(config.get(KafkaSettings.SERDE_PROPERTIES));
        settings.put("specific.avro.reader", "true");
        // Confluent's classes look their name strategies up through the thread's loader.
        ClassLoader before = Thread.currentThread().getContextClassLoader();
        Thread.currentThread().setContextClassLoader(loader);
        try {
            serializer.configure(settings, false);
            deserializer.configure(settings, false);
        } catch (KafkaException e) {
            throw new ConfigException(KafkaSettings.SERDE_PROPERTIES, Causes.of(e));
        } finally {
            Thread.currentThread().setContextClassLoader(before);
        }
    }

    /** The serdes that the configuration asks for: the named classes, Weir's own with the site's registry, or embedded. */
    static TopicSerdes of(Config config, Topics topics) {
        if (config.get(KafkaSettings.SERIALIZER).isPresent()) {
            return new SiteSerdes(config);
        }
        if (config.get(KafkaSettings.REGISTRY_URL).isEmpty()) {
            return TopicSerdes.embedded(topics);
        }
        var registry = new RegistryClient(config);
        topics.all().forEach(registry::idOf);
        return TopicSerdes.using(registry);
    }

    @Override
    public <V extends SpecificRecord> Serde<V> of(Topic<V> topic) {
        // The subject follows the topic's own name, whichever topic Streams passes.
        return Serdes.serdeFrom(
                (name, value) -> value == null ? null : insist(() -> serializer.serialize(topic.name(), value)),
                (name, bytes) -> bytes == null ? null : read(topic, bytes));
    }

    private <V extends SpecificRecord> V read(Topic<V> topic, byte[] bytes) {
        Object value = insist(() -> deserializer.deserialize(topic.name(), bytes));
        if (!topic.type().isInstance(value)) {
            throw new SerializationException(
                    "the record is not a " + topic.schema().getName());
        }
        return topic.type().cast(value);
    }

    private static <T> T insist(Supplier<T> call) {
        for (int failures = 1; ; failures++) {
            try {
                return call.get();
            } catch (KafkaException e) {
                if (Causes.chain(e).stream().noneMatch(SiteSerdes::isOutage)) {
                    throw e;
                }
                log.warn("The schema registry does not answer ({}); waiting for it", Causes.of(e));
                KafkaAnswers.pause(BACKOFF.delay(failures));
            }
        }
    }

    private static boolean isOutage(Throwable cause) {
        return cause instanceof RetriableException
                || cause instanceof java.net.SocketException
                || cause instanceof java.net.SocketTimeoutException
                || cause instanceof UnknownHostException;
    }

    private static <T> T create(Config config, Setting<Optional<String>> setting, Class<T> kind, ClassLoader loader) {
        String name = config.get(setting).orElseThrow();
        try {
            return Class.forName(name, true, loader)
                    .asSubclass(kind)
                    .getConstructor()
                    .newInstance();
        } catch (ClassNotFoundException | NoClassDefFoundError e) {
            throw new ConfigException(
                    setting,
                    "the class " + e.getMessage() + " is missing; list its jars in " + KafkaSettings.SERDE_CLASS_PATH);
        } catch (ReflectiveOperationException | ClassCastException e) {
            throw new ConfigException(
                    setting, name + " is not a Kafka " + kind.getSimpleName() + " with a public constructor");
        }
    }

    private static ClassLoader loader(List<String> classPath) {
        var jars = new ArrayList<URL>();
        for (String entry : classPath) {
            try (Stream<Path> files = Files.walk(Path.of(entry), 1, java.nio.file.FileVisitOption.FOLLOW_LINKS)) {
                for (Path jar : files.filter(file -> file.toString().endsWith(".jar"))
                        .sorted()
                        .toList()) {
                    jars.add(jar.toUri().toURL());
                }
            } catch (IOException e) {
                throw new ConfigException(KafkaSettings.SERDE_CLASS_PATH, "cannot read " + entry + ": " + Causes.of(e));
            }
        }
        return new URLClassLoader(jars.toArray(URL[]::new), SiteSerdes.class.getClassLoader());
    }
}
