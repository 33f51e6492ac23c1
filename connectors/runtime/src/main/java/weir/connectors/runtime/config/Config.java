package weir.connectors.runtime.config;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A YAML file with {@code --set} values laid over it, each parsed once. The settings records are made from it. */
public final class Config {
    private final Map<String, JsonNode> values;
    private final Map<Setting<?>, Object> parsed;

    private Config(Map<String, JsonNode> values, Map<Setting<?>, Object> parsed) {
        this.values = Map.copyOf(values);
        this.parsed = Map.copyOf(parsed);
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
        return new Config(reader.values(), reader.parse());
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

    @SuppressWarnings("unchecked") // each value came from its own setting's parser
    public <T> T get(Setting<T> setting) {
        return (T) requireNonNull(parsed.get(setting), setting.key());
    }

    /** Whether the site gave this key, as opposed to leaving the default. */
    public boolean isSet(Setting<?> setting) {
        return values.containsKey(setting.key());
    }

    /** The keys to which the other gives another value. A file that a key names is not compared, but for a secret's. */
    public SortedSet<String> changedIn(Config other) {
        var changed = new TreeSet<String>();
        parsed.forEach((setting, value) -> {
            boolean same = Objects.equals(values.get(setting.key()), other.values.get(setting.key()));
            // A map's NAME-file stands for what the file holds.
            boolean holdsTexts = setting.shape() == Setting.Shape.TREE
                    && value instanceof Map<?, ?> map
                    && map.values().stream().allMatch(String.class::isInstance);
            if (!same || (holdsTexts && !value.equals(other.parsed.get(setting)))) {
                changed.add(setting.key());
            }
        });
        return changed;
    }

    /** These values, with the other's for the chosen keys. */
    public Config with(Config other, Predicate<String> keys) {
        var mixedValues = new HashMap<>(Maps.filterKeys(values, key -> !keys.test(key)));
        mixedValues.putAll(Maps.filterKeys(other.values, keys::test));
        var mixedParsed = new HashMap<>(parsed);
        mixedParsed.putAll(Maps.filterKeys(other.parsed, setting -> keys.test(setting.key())));
        return new Config(mixedValues, mixedParsed);
    }

    /** The values that must never be shown: declared secrets, and anything in a tree that is named like one. */
    public Set<String> secrets() {
        var secrets = new HashSet<String>();
        for (Setting<?> setting : parsed.keySet()) {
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
