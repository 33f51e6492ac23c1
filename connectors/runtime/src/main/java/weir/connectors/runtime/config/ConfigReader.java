package weir.connectors.runtime.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import weir.connectors.runtime.text.Causes;

/** Sorts what the site wrote under the declared settings, and gathers the mistakes instead of stopping at the first. */
final class ConfigReader {
    private static final String FILE_SUFFIX = "-file";

    private final Map<String, Setting<?>> settings = new LinkedHashMap<>();
    private final Map<String, JsonNode> values = new HashMap<>();
    private final List<String> mistakes = new ArrayList<>();

    ConfigReader(List<Setting<?>> declared) {
        declared.forEach(setting -> settings.putIfAbsent(setting.key(), setting));
    }

    void readFile(Path file) {
        try {
            JsonNode root = YamlText.parse(Files.readString(file));
            if (root.isObject()) {
                root.properties().forEach(field -> place(field.getKey(), field.getValue()));
            } else if (!root.isNull()) {
                mistakes.add(file + ": expected lines of the form KEY: VALUE");
            }
        } catch (java.nio.charset.CharacterCodingException e) {
            mistakes.add(file + ": is not UTF-8 text");
        } catch (IOException e) {
            mistakes.add("cannot read " + file + ": " + Causes.of(e));
        } catch (IllegalArgumentException e) {
            mistakes.add(file + ": " + e.getMessage());
        }
    }

    void readOverride(String override) {
        int equals = override.indexOf('=');
        if (equals < 1) {
            mistakes.add("--set " + override + ": write KEY=VALUE");
            return;
        }
        String key = override.substring(0, equals).strip();
        String text = override.substring(equals + 1);
        Setting<?> setting = settings.get(key);
        boolean takesYaml = setting != null
                && (setting.shape() == Setting.Shape.TREE || setting.type().equals("list"));
        try {
            place(key, takesYaml && text.matches("(?s)\\[.*]|\\{.*}") ? YamlText.parse(text) : TextNode.valueOf(text));
        } catch (IllegalArgumentException e) {
            mistakes.add(key + ": " + e.getMessage());
        }
    }

    Map<String, JsonNode> values() {
        return values;
    }

    Map<Setting<?>, Object> parse() {
        var parsed = new HashMap<Setting<?>, Object>();
        for (Setting<?> setting : settings.values()) {
            try {
                parsed.put(setting, setting.parse(values.get(setting.key())));
            } catch (IllegalArgumentException e) {
                mistakes.add(setting.key() + ": " + e.getMessage());
            } catch (ConfigException e) {
                mistakes.add(e.getMessage());
            }
        }
        if (!mistakes.isEmpty()) {
            throw new ConfigException(mistakes);
        }
        return parsed;
    }

    private void place(String key, JsonNode value) {
        Setting<?> setting = settings.get(key);
        boolean hasChildren = settings.keySet().stream().anyMatch(known -> known.startsWith(key + "."));
        if (value.isObject() && (hasChildren || setting == null)) {
            value.properties().forEach(field -> place(key + "." + field.getKey(), field.getValue()));
        } else if (setting != null) {
            values.put(key, value);
        } else if (!placeSecretFile(key, value)
                && !placeInTree(key, value)
                && !(hasChildren && value.asText("x").isEmpty() && value.isTextual())) {
            mistakes.add(key + ": " + unknown(key));
        }
    }

    private boolean placeSecretFile(String key, JsonNode value) {
        Setting<?> secret =
                key.endsWith(FILE_SUFFIX) ? settings.get(key.substring(0, key.length() - FILE_SUFFIX.length())) : null;
        if (secret == null || secret.shape() != Setting.Shape.SECRET) {
            return false;
        }
        try {
            Values.nonEmpty(value)
                    .ifPresent(file -> values.put(secret.key(), TextNode.valueOf(Values.fileContent(file))));
        } catch (IllegalArgumentException e) {
            mistakes.add(key + ": " + e.getMessage());
        }
        return true;
    }

    private boolean placeInTree(String key, JsonNode value) {
        for (Setting<?> tree : settings.values()) {
            if (tree.shape() == Setting.Shape.TREE && key.startsWith(tree.key() + ".")) {
                ObjectNode node = values.get(tree.key()) instanceof ObjectNode given
                        ? given
                        : JsonNodeFactory.instance.objectNode();
                values.put(tree.key(), node);
                String rest = key.substring(tree.key().length() + 1);
                // In a map, one name may be the start of another, as in ssl.keystore.key and ssl.keystore.key.password.
                List<String> names = tree.type().equals("map") ? List.of(rest) : List.of(rest.split("\\.", -1));
                for (String name : names.subList(0, names.size() - 1)) {
                    node = node.get(name) instanceof ObjectNode child ? child : node.putObject(name);
                }
                node.set(names.get(names.size() - 1), value);
                return true;
            }
        }
        return false;
    }

    private String unknown(String key) {
        var known = new ArrayList<>(settings.keySet());
        List<String> children =
                known.stream().filter(each -> each.startsWith(key + ".")).toList();
        if (!children.isEmpty()) {
            return "takes no value of its own; did you mean " + children.get(0) + "?";
        }
        settings.values().stream()
                .filter(setting -> setting.shape() == Setting.Shape.SECRET)
                .forEach(secret -> known.add(secret.key() + FILE_SUFFIX));
        return Spelling.nearest(key, known)
                .map(nearest -> "unknown key; did you mean " + nearest + "?")
                .orElse("unknown key; see docs/configuration.md");
    }
}
