package weir.deploy.service;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import weir.deploy.config.Causes;

/** The named lines of {@code weir status}. */
public final class StatusBoard {
    private final Map<String, Supplier<?>> lines = Collections.synchronizedMap(new LinkedHashMap<>());

    /**
     * Adds a line, whose supplier runs on a request's thread. The value is text, a number, or a map or record of those;
     * null leaves the line out.
     */
    public void add(String name, Supplier<?> value) {
        lines.put(name, value);
    }

    public Map<String, Object> read() {
        var values = new LinkedHashMap<String, Object>();
        new LinkedHashMap<>(lines).forEach((name, supplier) -> {
            try {
                Object value = supplier.get();
                if (value != null) {
                    values.put(name, value);
                }
            } catch (RuntimeException e) {
                values.put(name, "unknown: " + Causes.of(e));
            }
        });
        return values;
    }
}
