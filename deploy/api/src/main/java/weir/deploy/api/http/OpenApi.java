package weir.deploy.api.http;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import weir.connectors.runtime.command.Installation;

/** The API's description, merged from the fragments that lie beside the routes. They are read only when asked for. */
final class OpenApi {
    private final List<URL> fragments = new CopyOnWriteArrayList<>();

    void add(Class<?> owner) {
        fragments.add(requireNonNull(owner.getResource("openapi.yaml"), () -> "no openapi.yaml beside " + owner));
    }

    ObjectNode document() throws IOException {
        var yaml = new YAMLMapper();
        ObjectNode document = yaml.createObjectNode();
        for (URL fragment : fragments) {
            try (InputStream in = fragment.openStream()) {
                merge(document, yaml.readTree(in));
            }
        }
        document.withObjectProperty("info").put("version", Installation.version());
        return document;
    }

    private static void merge(ObjectNode into, JsonNode from) {
        for (Map.Entry<String, JsonNode> field : from.properties()) {
            if (into.get(field.getKey()) instanceof ObjectNode known) {
                merge(known, field.getValue());
            } else {
                into.putIfAbsent(field.getKey(), field.getValue());
            }
        }
    }
}
