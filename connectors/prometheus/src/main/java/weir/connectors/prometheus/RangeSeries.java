package weir.connectors.prometheus;

import java.util.Map;
import java.util.SortedMap;

/** One series of a range query: its values by epoch second, without NaN and infinities. */
public record RangeSeries(Map<String, String> labels, SortedMap<Long, Double> values) {}
