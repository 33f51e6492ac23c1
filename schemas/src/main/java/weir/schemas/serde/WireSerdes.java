package weir.schemas.serde;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Schema;
import org.apache.avro.io.DatumReader;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import weir.schemas.Topic;

/** Confluent's wire format: a zero byte, the schema's id in four bytes, then binary Avro. */
final class WireSerdes implements TopicSerdes {
    private static final int HEADER_BYTES = 5;

    private final SchemaIds ids;
    private final Map<String, Serde<?>> serdes = new ConcurrentHashMap<>();

    WireSerdes(SchemaIds ids) {
        this.ids = ids;
    }

    @Override
    @SuppressWarnings("unchecked")
    public <V extends SpecificRecord> Serde<V> of(Topic<V> topic) {
        return (Serde<V>) serdes.computeIfAbsent(topic.name(), name -> create(topic));
    }

    private <V extends SpecificRecord> Serde<V> create(Topic<V> topic) {
        var codec = new AvroCodec<>(topic.type());
        byte[] header = ByteBuffer.allocate(HEADER_BYTES)
                .put((byte) 0)
                .putInt(ids.idOf(topic))
                .array();
        var readers = new ConcurrentHashMap<Integer, DatumReader<V>>();
        return Serdes.serdeFrom(
                (name, value) -> value == null ? null : codec.encode(header, value),
                (name, bytes) -> bytes == null ? null : decode(codec, readers, bytes));
    }

    private <V extends SpecificRecord> V decode(
            AvroCodec<V> codec, Map<Integer, DatumReader<V>> readers, byte[] bytes) {
        if (bytes.length < HEADER_BYTES || bytes[0] != 0) {
            throw new SerializationException("not Avro in Confluent's wire format: no zero byte and schema id");
        }
        DatumReader<V> reader = readers.computeIfAbsent(ByteBuffer.wrap(bytes).getInt(1), id -> readerOf(codec, id));
        return codec.decode(reader, bytes, HEADER_BYTES);
    }

    private <V extends SpecificRecord> DatumReader<V> readerOf(AvroCodec<V> codec, int id) {
        Schema written = ids.schemaOf(id)
                .orElseThrow(() -> new SerializationException("the schema registry has no schema with id " + id));
        if (!written.getName().equals(codec.schema().getName())) {
            throw new SerializationException(
                    "expected a " + codec.schema().getName() + " record, but it is a " + written.getName());
        }
        return codec.readerOf(written);
    }
}
