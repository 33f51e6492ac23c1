package weir.schemas.serde;

import java.util.Optional;
import org.apache.avro.Schema;
import weir.schemas.Topic;

/** What a schema registry knows: the number that stands for a schema at the head of each record. */
public interface SchemaIds {
    int idOf(Topic<?> topic);

    /** Empty when the registry says that it has no such id. An outage must wait or throw, never answer empty. */
    Optional<Schema> schemaOf(int id);

    /** The subject of a topic's values, by Confluent's default naming strategy. */
    static String subject(Topic<?> topic) {
        return topic.name() + "-value";
    }
}
