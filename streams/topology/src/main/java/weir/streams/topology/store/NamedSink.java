package weir.streams.topology.store;

import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;
import weir.schemas.Topic;
import weir.schemas.serde.TopicSerdes;

/**
 * A sink node's name with the type of its values. A processor that has sinks must name the child in every forward, or
 * the record goes to all of them.
 */
public record NamedSink<V extends SpecificRecord>(String name) {
    /** A sink has one parent, because a shared one would merge its parents' sub-topologies. */
    public void attach(Topology topology, String parent, Topic<V> topic, TopicSerdes serdes) {
        topology.addSink(
                name, topic.name(), new StringSerializer(), serdes.of(topic).serializer(), parent);
    }

    // Streams gives all children of a processor one type, but hands a named child whatever is forwarded to it.
    @SuppressWarnings("unchecked")
    public void send(ProcessorContext<String, ?> context, String key, @Nullable V value, long timestamp) {
        ((ProcessorContext<String, V>) context).forward(new Record<>(key, value, timestamp), name);
    }
}
