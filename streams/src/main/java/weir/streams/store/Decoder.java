package weir.streams.store;

import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.streams.processor.api.Record;
import weir.schemas.Topic;
import weir.schemas.serde.TopicSerdes;

/** The topologies take bytes and decode them themselves, so that a damaged record is set aside in the same transaction. */
public record Decoder<V>(String topic, Deserializer<V> deserializer) {
    public static <V extends SpecificRecord> Decoder<V> of(Topic<V> topic, TopicSerdes serdes) {
        return new Decoder<>(topic.name(), serdes.of(topic).deserializer());
    }

    public V decode(Record<String, byte[]> record) {
        return deserializer.deserialize(topic, record.headers(), record.value());
    }
}
