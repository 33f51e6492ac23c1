package weir.connectors.prometheus;

import java.util.Map;

/** One element of an instant vector, with its value as Prometheus wrote it. */
public record Series(Map<String, String> labels, String value) {

    /** Empty if the series has no such label. */
    public String label(String name) {
        return labels.getOrDefault(name, "");
    }
}
