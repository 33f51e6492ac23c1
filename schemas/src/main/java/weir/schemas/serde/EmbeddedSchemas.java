package weir.schemas.serde;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import weir.schemas.Topic;
import weir.schemas.Topics;

/**
 * A registry without storage. An id is cut from the schema's fingerprint, so every instance and every release gives
 * the same schema the same id.
 */
public final class EmbeddedSchemas implements SchemaIds {
    private final Topics topics;

    public EmbeddedSchemas(Topics topics) {
        this.topics = topics;
    }

    public static int id(Schema schema) {
        return (int) (SchemaNormalization.parsingFingerprint64(schema) & Integer.MAX_VALUE);
    }

    @Override
    public int idOf(Topic<?> topic) {
        return id(topic.schema());
    }

    @Override
    public Optional<Schema> schemaOf(int id) {
        return topics.all().stream()
                .map(Topic::schema)
                .filter(schema -> id(schema) == id)
                .findFirst()
                .or(() -> ReleasedSchemas.all().stream()
                        .filter(schema -> id(schema) == id)
                        .findFirst());
    }

    /** The versions of each subject, oldest first and ending with today's. */
    public SortedMap<String, List<Schema>> subjects() {
        var subjects = new TreeMap<String, List<Schema>>();
        for (Topic<?> topic : topics.all()) {
            var versions = new ArrayList<>(ReleasedSchemas.versionsOf(topic.schema()));
            int current = idOf(topic);
            versions.removeIf(version -> id(version) == current);
            versions.add(topic.schema());
            subjects.put(SchemaIds.subject(topic), versions);
        }
        return subjects;
    }
}
