package weir.schemas.serde;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.avro.Schema;

/** Every schema that a release has written to disk. They ship with Weir so that old records stay readable. */
public final class ReleasedSchemas {
    /** One schema a line, oldest first. Lines are only ever added. */
    static final String RESOURCE = "released-schemas.jsonl";

    private static final List<Schema> ALL = load();

    private ReleasedSchemas() {}

    public static List<Schema> all() {
        return ALL;
    }

    public static List<Schema> versionsOf(Schema schema) {
        return ALL.stream()
                .filter(released -> released.getFullName().equals(schema.getFullName()))
                .toList();
    }

    private static List<Schema> load() {
        try (InputStream in = requireNonNull(ReleasedSchemas.class.getResourceAsStream(RESOURCE), RESOURCE)) {
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .map(line -> new Schema.Parser().parse(line))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
