package weir.connectors.sinks.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecord;
import weir.connectors.runtime.text.Json;

/** Writes a flat Avro record as Kafka Connect's own JsonConverter reads it: the payload together with its schema. */
final class Envelope {
    private final List<Schema.Field> fields;
    private final String keyField;
    private final String keySchema;
    private final String valueSchema;

    Envelope(Schema schema, String keyField) {
        fields = schema.getFields();
        this.keyField = keyField;
        keySchema = struct(schema.getFullName() + "Key", List.of(schema.getField(keyField)), keyField);
        valueSchema = struct(schema.getFullName(), fields, keyField);
    }

    byte[] key(String key) {
        return wrap(keySchema, Json.MAPPER.createObjectNode().put(keyField, key));
    }

    byte[] value(SpecificRecord record) {
        ObjectNode payload = Json.MAPPER.createObjectNode();
        fields.forEach(field -> payload.putPOJO(field.name(), record.get(field.pos())));
        return wrap(valueSchema, payload);
    }

    private static byte[] wrap(String schema, ObjectNode payload) {
        return ("{\"schema\":" + schema + ",\"payload\":" + Json.write(payload) + "}").getBytes(UTF_8);
    }

    private static String struct(String name, List<Schema.Field> fields, String keyField) {
        ObjectNode struct = Json.MAPPER.createObjectNode().put("type", "struct").put("name", name);
        var list = struct.putArray("fields");
        for (var field : fields) {
            // All but the key are optional, so that a sink can add a later release's column to a table with rows.
            list.addObject()
                    .put("field", field.name())
                    .put("type", type(field.schema()))
                    .put("optional", !field.name().equals(keyField));
        }
        return Json.write(struct);
    }

    private static String type(Schema schema) {
        return switch (schema.getType()) {
            case STRING -> "string";
            case LONG -> "int64";
            case INT -> "int32";
            case DOUBLE -> "double";
            case BOOLEAN -> "boolean";
            case UNION ->
                type(schema.getTypes().stream()
                        .filter(branch -> branch.getType() != Schema.Type.NULL)
                        .findFirst()
                        .orElseThrow());
            default -> throw new IllegalArgumentException(schema + " does not fit a column");
        };
    }
}
