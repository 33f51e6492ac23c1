package weir.connectors.runtime.registry;

import com.google.common.base.Throwables;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.retry.Retry;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.text.Causes;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.serde.AvroCodec;
import weir.schemas.serde.TopicSerdes;

/** Serdes made of the serializer and deserializer classes that a site names, usually Confluent's. */
public final class SiteSerdes implements TopicSerdes {

    private final Upstream upstream;
    private final RegistryClient registry;
    private final Serializer<Object> serializer;
    private final Deserializer<Object> deserializer;

    @SuppressWarnings("unchecked")
    private SiteSerdes(RegistrySettings settings, Upstream upstream) {
        this.upstream = upstream;
        registry = new RegistryClient(settings, upstream);
        AvroCodec.trustWeirClasses();
        ClassLoader loader = loader(settings.classPath());
        serializer = create(settings.serializer().orElseThrow(), RegistrySettings.SERIALIZER, Serializer.class, loader);
        deserializer = create(
                settings.deserializer().orElseThrow(), RegistrySettings.DESERIALIZER, Deserializer.class, loader);
        var properties = new HashMap<String, Object>();
        properties.put("schema.registry.url", settings.url().orElseThrow().toString());
        settings.user().ifPresent(user -> {
            properties.put("basic.auth.credentials.source", "USER_INFO");
            properties.put(
                    "basic.auth.user.info", user + ":" + settings.password().orElse(""));
        });
        properties.putAll(settings.properties());
        properties.put("specific.avro.reader", "true");
        // Confluent's classes look their name strategies up through the thread's loader.
        ClassLoader before = Thread.currentThread().getContextClassLoader();
        Thread.currentThread().setContextClassLoader(loader);
        try {
            serializer.configure(properties, false);
            deserializer.configure(properties, false);
        } catch (KafkaException e) {
            throw new ConfigException(RegistrySettings.PROPERTIES, Causes.of(e));
        } finally {
            Thread.currentThread().setContextClassLoader(before);
        }
    }

    /** The serdes for a site's registry: the classes that the configuration names, or else Weir's own. */
    public static TopicSerdes of(RegistrySettings settings, Topics topics, RegistryClient registry) {
        if (settings.serializer().isPresent()) {
            return new SiteSerdes(settings, registry.upstream());
        }
        topics.all().forEach(registry::idOf);
        return TopicSerdes.using(registry);
    }

    @Override
    public <V extends SpecificRecord> Serde<V> of(Topic<V> topic) {
        // The subject follows the topic's own name, whichever topic Streams passes.
        return Serdes.serdeFrom(
                (name, value) -> value == null ? null : write(topic, value),
                (name, bytes) -> bytes == null ? null : read(topic, bytes));
    }

    private byte[] write(Topic<?> topic, Object value) {
        Retry.Call<byte[], RuntimeException> write = () -> serializer.serialize(topic.name(), value);
        try {
            return waitFor(write);
        } catch (SerializationException perhapsUnregistered) {
            // With auto.register.schemas off, Confluent's class only looks a schema up.
            registry.idOf(topic);
            return waitFor(write);
        }
    }

    private <V extends SpecificRecord> V read(Topic<V> topic, byte[] bytes) {
        Object value = waitFor(() -> deserializer.deserialize(topic.name(), bytes));
        if (!topic.type().isInstance(value)) {
            throw new SerializationException(
                    "the record is not a " + topic.schema().getName());
        }
        return topic.type().cast(value);
    }

    private <T> T waitFor(Retry.Call<T, RuntimeException> call) {
        return upstream.waitOut(
                call, failure -> Throwables.getCausalChain(failure).stream().anyMatch(SiteSerdes::isOutage));
    }

    private static boolean isOutage(Throwable cause) {
        return cause instanceof RetriableException
                || cause instanceof java.net.SocketException
                || cause instanceof java.net.SocketTimeoutException
                || cause instanceof UnknownHostException;
    }

    private static <T> T create(String name, Setting<?> setting, Class<T> kind, ClassLoader loader) {

        try {
            return Class.forName(name, true, loader)
                    .asSubclass(kind)
                    .getConstructor()
                    .newInstance();
        } catch (ClassNotFoundException | NoClassDefFoundError e) {
            throw new ConfigException(
                    setting,
                    "the class " + e.getMessage() + " is missing; list its jars in " + RegistrySettings.CLASS_PATH);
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
                throw new ConfigException(RegistrySettings.CLASS_PATH, "cannot read " + entry + ": " + Causes.of(e));
            }
        }
        return new URLClassLoader(jars.toArray(URL[]::new), SiteSerdes.class.getClassLoader());
    }
}
