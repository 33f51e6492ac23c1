package weir.connectors.runtime.config;

import java.util.List;

/** Mistakes in the configuration, all together, each on a line that starts with its key. The process exits 2. */
public final class ConfigException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public ConfigException(String mistake) {
        super(mistake);
    }

    public ConfigException(Setting<?> setting, String mistake) {
        this(setting.key() + ": " + mistake);
    }

    public ConfigException(List<String> mistakes) {
        this(
                mistakes.size() == 1
                        ? mistakes.get(0)
                        : "the configuration has " + mistakes.size() + " mistakes:\n  "
                                + String.join("\n  ", mistakes));
    }
}
