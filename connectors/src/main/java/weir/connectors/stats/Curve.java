package weir.connectors.stats;

import java.util.Map;
import java.util.SortedMap;

/** One series of a range query: its values by epoch second, without NaN and infinities. */
public record Curve(Map<String, String> labels, SortedMap<Long, Double> values) {}
