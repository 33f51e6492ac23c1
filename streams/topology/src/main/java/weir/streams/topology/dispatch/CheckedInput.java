package weir.streams.topology.dispatch;

import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.kstream.Consumed;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.RecordChecks;
import weir.schemas.Topic;
import weir.schemas.serde.StateSerde;
import weir.schemas.serde.TopicSerdes;

/**
 * Reads an input of the dispatcher, and treats as damaged what it could not handle or store. A record that is too large
 * for a changelog would fail only at the commit, when nothing can set it aside any more.
 */
record CheckedInput<V extends SpecificRecord>(Topic<V> topic, Serde<V> serde) implements Deserializer<V> {
    /** Decoding makes three bytes of one that is not UTF-8, and a later schema adds its defaults. */
    private static final int SURELY_FITS = KafkaLog.MAX_VALUE_BYTES / 4;

    static <V extends SpecificRecord> Consumed<String, V> of(Topic<V> topic, TopicSerdes serdes) {
        Serde<V> serde = serdes.of(topic);
        return Consumed.with(Serdes.String(), Serdes.serdeFrom(serde.serializer(), new CheckedInput<>(topic, serde)))
                // A record from another program may have no timestamp.
                .withTimestampExtractor(
                        (record, latest) -> Math.max(0, record.timestamp() < 0 ? latest : record.timestamp()));
    }

    @Override
    public @Nullable V deserialize(String name, byte @Nullable [] bytes) {
        if (bytes == null) {
            return null;
        }
        V value = serde.deserializer().deserialize(name, bytes);
        RecordChecks.check(value);
        int size = bytes.length < SURELY_FITS
                ? bytes.length
                : StateSerde.of(topic.type()).encode(value).length;
        if (size > KafkaLog.MAX_VALUE_BYTES + Long.BYTES) {
            throw new SerializationException(
                    "the record has " + size + " bytes, and the limit is " + KafkaLog.MAX_VALUE_BYTES);
        }
        return value;
    }
}
