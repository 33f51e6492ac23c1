package weir.schemas;

import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecord;

/**
 * A topic's name with the type of its values. Keys are plain UTF-8 text.
 *
 * @param singlePartition one partition, and so one consumer, makes a rate limit hold across instances
 * @param isPublic other programs read it, so its records are documented and flat
 */
public record Topic<V extends SpecificRecord>(
        String name, Class<V> type, Schema schema, boolean compacted, boolean singlePartition, boolean isPublic) {}
