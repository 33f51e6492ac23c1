package weir.connectors.sinks.influx;

import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;

/** One line of InfluxDB's line protocol. */
public final class Point {
    static final long NANOS_PER_SECOND = 1_000_000_000;

    private final String measurement;
    private final long nanos;
    private final Map<String, String> tags = new TreeMap<>();
    private final Map<String, String> fields = new LinkedHashMap<>();

    Point(String measurement, long nanos) {
        this.measurement = measurement;
        this.nanos = nanos;
    }

    /** The protocol has no empty tag, so an unknown value leaves the tag out. */
    public Point tag(String name, @Nullable String value) {
        if (value != null && !value.isEmpty()) {
            tags.put(escape(name), escape(value));
        }
        return this;
    }

    /** Always a float: TIG writes nothing else, and InfluxDB refuses a second type for a field. */
    Point field(String name, double value) {
        if (value == Math.rint(value) && Math.abs(value) < 1e15) {
            fields.put(escape(name), Long.toString((long) value));
        } else if (Double.isFinite(value)) {
            fields.put(escape(name), BigDecimal.valueOf(value).toPlainString());
        }
        return this;
    }

    Point fieldIfKnown(String name, @Nullable Number value) {
        return value == null ? this : field(name, value.doubleValue());
    }

    Point text(String name, String value) {
        fields.put(
                escape(name), '"' + PlainText.line(value).replace("\\", "\\\\").replace("\"", "\\\"") + '"');
        return this;
    }

    /** A point without fields cannot be written. */
    boolean hasFields() {
        return !fields.isEmpty();
    }

    @Override
    public String toString() {
        var line = new StringBuilder(measurement);
        tags.forEach((name, value) -> line.append(',').append(name).append('=').append(value));
        var values = new StringJoiner(",", " ", " ");
        fields.forEach((name, value) -> values.add(name + "=" + value));
        return line.append(values).append(nanos).toString();
    }

    /**
     * Names cannot hold a line break, and InfluxDB 1 and 2 read a backslash differently, so both are replaced. The
     * result identifies a stored series, so it does not follow {@link PlainText}.
     */
    private static String escape(String name) {
        var escaped = new StringBuilder(name.length());
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            if (c == ',' || c == '=' || c == ' ') {
                escaped.append('\\');
            }
            escaped.append(c == '\\' || Character.isISOControl(c) ? '_' : c);
        }
        return escaped.toString();
    }
}
