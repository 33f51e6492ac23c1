package weir.deploy.tests.formats;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.ClassPath;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.TreeMap;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificRecord;
import org.junit.jupiter.api.Test;
import weir.schemas.serde.EmbeddedSchemas;
import weir.schemas.serde.ReleasedSchemas;
import weir.schemas.testing.Checkout;

/** Whatever a release wrote must stay readable. With WEIR_RECORD=1 this test adds today's schemas to the released ones. */
class ReleasedSchemasTest {
    private static final String LIST = "schemas/src/main/resources/weir/schemas/serde/released-schemas.jsonl";
    private static final Map<String, Schema> CURRENT = current();

    @Test
    void todaysSchemasReadAllThatTheirPredecessorsWrote() {
        assertThat(ReleasedSchemas.all()).isNotEmpty().allSatisfy(released -> {
            assertThat(CURRENT).containsKey(released.getFullName());
            assertThat(SchemaCompatibility.checkReaderWriterCompatibility(CURRENT.get(released.getFullName()), released)
                            .getResult()
                            .getIncompatibilities())
                    .as("reading an older %s", released.getName())
                    .isEmpty();
        });
    }

    @Test
    void todaysSchemasAreListedForTheNextReleaseToRead() throws IOException {
        var listed = new LinkedHashSet<>(Files.readAllLines(Checkout.path(LIST)));
        if (System.getenv("WEIR_RECORD") != null) {
            CURRENT.values().forEach(schema -> listed.add(SchemaNormalization.toParsingForm(schema)));
            Files.write(Checkout.path(LIST), listed);
        }

        assertThat(CURRENT.keySet())
                .as("to list a changed schema: WEIR_RECORD=1 deploy/bin/test -Dtest=ReleasedSchemasTest -DskipITs")
                .allMatch(name -> listed.contains(SchemaNormalization.toParsingForm(CURRENT.get(name))));
    }

    @Test
    void noTwoSchemasShareAnEmbeddedId() {
        assertThat(ReleasedSchemas.all().stream().map(EmbeddedSchemas::id))
                .doesNotHaveDuplicates()
                .doesNotContain(0);
    }

    private static Map<String, Schema> current() {
        try {
            var schemas = new TreeMap<String, Schema>();
            ClassPath.from(ReleasedSchemasTest.class.getClassLoader()).getTopLevelClassesRecursive("weir").stream()
                    .filter(type -> type.getPackageName().endsWith(".avro"))
                    .map(ClassPath.ClassInfo::load)
                    .filter(SpecificRecord.class::isAssignableFrom)
                    .forEach(type ->
                            schemas.put(type.getName(), SpecificData.get().getSchema(type)));
            return schemas;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
