package weir.connectors.runtime.config;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.yaml.snakeyaml.error.MarkedYAMLException;

/** Reads YAML with every scalar kept as it was typed, so that the password 0123 or the account "no" survives. */
final class YamlText {
    private static final YAMLFactory YAML = new YAMLFactory();

    private YamlText() {}

    static JsonNode parse(String yaml) {
        try (JsonParser parser = YAML.createParser(yaml)) {
            parser.enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);
            JsonNode root = parser.nextToken() == null ? JsonNodeFactory.instance.nullNode() : read(parser);
            if (parser.nextToken() != null) {
                throw new IllegalArgumentException("holds more than one YAML document");
            }
            return root;
        } catch (JsonProcessingException e) {
            // The parser's own message quotes the line, which may hold a password.
            if (e.getCause() instanceof MarkedYAMLException marked && marked.getProblemMark() != null) {
                throw new IllegalArgumentException(
                        "line " + (marked.getProblemMark().getLine() + 1) + ": " + marked.getProblem());
            }
            String place =
                    e.getLocation() == null ? "" : "line " + e.getLocation().getLineNr() + ": ";
            throw new IllegalArgumentException(place + e.getOriginalMessage());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static JsonNode read(JsonParser parser) throws IOException {
        if (parser.hasToken(JsonToken.START_OBJECT)) {
            ObjectNode map = JsonNodeFactory.instance.objectNode();
            while (parser.nextToken() != JsonToken.END_OBJECT) {
                String name = parser.currentName();
                parser.nextToken();
                JsonNode value = read(parser);
                if (!value.isNull()) {
                    map.set(name, value);
                }
            }
            return map;
        }
        if (parser.hasToken(JsonToken.START_ARRAY)) {
            ArrayNode list = JsonNodeFactory.instance.arrayNode();
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                list.add(read(parser));
            }
            return list;
        }
        if (parser instanceof com.fasterxml.jackson.dataformat.yaml.YAMLParser yaml && yaml.isCurrentAlias()) {
            throw new IllegalArgumentException(
                    "line " + parser.currentLocation().getLineNr()
                            + ": YAML aliases are not supported; put a value that starts with * in quotes");
        }
        return parser.hasToken(JsonToken.VALUE_NULL)
                ? JsonNodeFactory.instance.nullNode()
                : TextNode.valueOf(parser.getText());
    }
}
