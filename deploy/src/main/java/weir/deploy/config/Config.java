package weir.deploy.config;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The checked configuration: a YAML file with {@code --set} values laid over it. */
public final class Config {
    private final Map<String, JsonNode> values;
    private final List<Setting<?>> settings;

    private Config(Map<String, JsonNode> values, List<Setting<?>> settings) {
        this.values = Map.copyOf(values);
        this.settings = List.copyOf(settings);
    }

    /**
     * @param overrides each {@code KEY=VALUE}; a later one wins
     * @throws ConfigException with every mistake found
     */
    public static Config load(List<Setting<?>> settings, @Nullable Path file, List<String> overrides) {
        var reader = new ConfigReader(settings);
        if (file != null) {
            reader.readFile(file);
        }
        overrides.forEach(reader::readOverride);
        return new Config(reader.finish(), settings);
    }

    public static Config of(List<Setting<?>> settings, String... overrides) {
        return load(settings, null, List.of(overrides));
    }

    /** One top-level value of a file, unchecked, for client commands that know no settings. */
    public static Optional<String> peek(Path file, String key) {
        try {
            return Optional.ofNullable(YamlText.parse(Files.readString(file)).get(key))
                    .map(JsonNode::asText);
        } catch (IOException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    public <T> T get(Setting<T> setting) {
        return setting.parse(values.get(setting.key()));
    }

    /** Whether the site gave this key, as opposed to leaving the default. */
    public boolean isSet(Setting<?> setting) {
        return values.containsKey(setting.key());
    }

    /** The text of a key that another feature declares; empty if the site did not give it. */
    public Optional<String> given(String key) {
        return Optional.ofNullable(values.get(key)).map(JsonNode::asText).filter(text -> !text.isEmpty());
    }

    /** The values that must never be shown: declared secrets, and anything in a tree that is named like one. */
    public Set<String> secrets() {
        var secrets = new HashSet<String>();
        for (Setting<?> setting : settings) {
            JsonNode value = values.get(setting.key());
            if (value != null) {
                collectSecrets(setting.shape() == Setting.Shape.SECRET, value, secrets);
            }
        }
        return secrets;
    }

    private static void collectSecrets(boolean secret, JsonNode value, Set<String> secrets) {
        if (secret && value.isTextual()) {
            secrets.add(value.asText());
        }
        if (value.isArray()) {
            value.forEach(item -> collectSecrets(secret, item, secrets));
        }
        for (Map.Entry<String, JsonNode> field : value.properties()) {
            boolean named = field.getKey().matches("(?i)(.*[.-])?(password|secret|token|jaas\\.config|user\\.info)");
            collectSecrets(secret || named, field.getValue(), secrets);
        }
    }
}
