package weir.schemas.serde;

import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.serialization.Serde;
import weir.schemas.Topic;
import weir.schemas.Topics;

/** Turns the values of Weir's topics into Avro in Confluent's wire format, and back. */
public interface TopicSerdes {
    /**
     * A thread-safe serde that passes tombstones through as null. It throws {@code SerializationException} for a
     * damaged record.
     */
    <V extends SpecificRecord> Serde<V> of(Topic<V> topic);

    /** Serdes that need no network, because their ids follow from the schemas themselves. */
    static TopicSerdes embedded(Topics topics) {
        return using(new EmbeddedSchemas(topics));
    }

    static TopicSerdes using(SchemaIds ids) {
        return new WireSerdes(ids);
    }
}
