package weir.schemas.serde;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.io.DatumReader;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;

/**
 * For state stores, internal topics and the index, which no registry knows: Avro behind the fingerprint of the
 * writer's schema, so that what any release wrote stays readable.
 */
public final class StateSerde<V extends SpecificRecord> implements Serde<V> {
    private static final Map<Class<?>, StateSerde<?>> SERDES = new ConcurrentHashMap<>();

    private final AvroCodec<V> codec;
    private final long fingerprint;
    private final byte[] header;
    private final DatumReader<V> currentReader;
    private final Map<Long, DatumReader<V>> olderReaders = new ConcurrentHashMap<>();

    private StateSerde(Class<V> type) {
        codec = new AvroCodec<>(type);
        fingerprint = SchemaNormalization.parsingFingerprint64(codec.schema());
        header = ByteBuffer.allocate(Long.BYTES).putLong(fingerprint).array();
        currentReader = codec.readerOf(codec.schema());
    }

    @SuppressWarnings("unchecked")
    public static <V extends SpecificRecord> StateSerde<V> of(Class<V> type) {
        return (StateSerde<V>) SERDES.computeIfAbsent(type, key -> new StateSerde<>(type));
    }

    public byte[] encode(V value) {
        return codec.encode(header, value);
    }

    public V decode(byte[] bytes) {
        if (bytes.length < Long.BYTES) {
            throw new SerializationException("the stored " + codec.schema().getName() + " is cut short");
        }
        long written = ByteBuffer.wrap(bytes).getLong();
        DatumReader<V> reader =
                written == fingerprint ? currentReader : olderReaders.computeIfAbsent(written, this::olderReader);
        return codec.decode(reader, bytes, Long.BYTES);
    }

    @Override
    public Serializer<V> serializer() {
        return (topic, value) -> value == null ? null : encode(value);
    }

    @Override
    public Deserializer<V> deserializer() {
        return (topic, bytes) -> bytes == null ? null : decode(bytes);
    }

    private DatumReader<V> olderReader(long written) {
        return ReleasedSchemas.versionsOf(codec.schema()).stream()
                .filter(schema -> SchemaNormalization.parsingFingerprint64(schema) == written)
                .findFirst()
                .map(codec::readerOf)
                .orElseThrow(() -> new SerializationException(
                        "the stored %s has the unknown schema %016x; did a newer Weir write it?"
                                .formatted(codec.schema().getName(), written)));
    }
}
