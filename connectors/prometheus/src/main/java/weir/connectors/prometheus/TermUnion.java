package weir.connectors.prometheus;

import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Makes one query of many terms, and tells their answers apart again. */
final class TermUnion {
    private static final String LABEL = "weir_term";

    private TermUnion() {}

    static String of(List<String> terms) {
        return of(terms, 0, terms.size());
    }

    /** For each term, in their order, the series that answer it. */
    static <T> List<List<T>> sort(List<T> answer, Function<T, Map<String, String>> labels, int terms)
            throws PrometheusException {
        List<List<T>> sorted =
                Stream.<List<T>>generate(ArrayList::new).limit(terms).toList();
        for (T series : answer) {
            Integer term = Ints.tryParse(labels.apply(series).getOrDefault(LABEL, ""));
            if (term == null || term < 0 || term >= terms) {
                throw new PrometheusException(200, "Prometheus answered with a series that was not asked for", null);
            }
            sorted.get(term).add(series);
        }
        return sorted;
    }

    /** The labels that are the same whichever term gave the series. */
    static Map<String, String> ownLabels(Map<String, String> labels) {
        var own = new HashMap<>(labels);
        own.remove(LABEL);
        own.remove("__name__");
        return own;
    }

    /** A flat chain would have the server copy its growing result once for each term. */
    private static String of(List<String> terms, int from, int to) {
        if (to - from == 1) {
            return "label_replace(" + terms.get(from) + ",\"" + LABEL + "\",\"" + from + "\",\"\",\"\")";
        }
        int half = (from + to) >>> 1;
        return "(" + of(terms, from, half) + " or " + of(terms, half, to) + ")";
    }
}
