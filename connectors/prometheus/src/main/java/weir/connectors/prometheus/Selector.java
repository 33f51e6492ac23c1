package weir.connectors.prometheus;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import weir.schemas.avro.Run;

/** Writes the label matchers of a query. Every value stays text. */
final class Selector {
    private static final Pattern SPECIAL = Pattern.compile("[\\\\.+*?()|\\[\\]{}^$]");

    private Selector() {}

    /** jobstats' series must name their cluster. */
    static String cluster(String name) {
        return "cluster=" + quote(name);
    }

    /** The other exporters have a cluster label only where the scrape adds one. */
    static String clusterIfAny(String name) {
        return anyOf("cluster", List.of(name, ""));
    }

    static String anyOf(String label, Collection<String> values) {
        return label + "=~" + quote(alternatives(values));
    }

    /** A regular expression for exactly these. */
    static String alternatives(Collection<String> values) {
        return values.stream()
                .distinct()
                .map(value -> SPECIAL.matcher(value).replaceAll("\\\\$0"))
                .collect(joining("|"));
    }

    /** What a site's prolog may have written for the run: its raw id, its id as sacct shows it, or its SLUID. */
    static List<String> ids(Run run) {
        return Stream.of(Long.toString(run.getJobId()), run.getDisplayId(), run.getSluid())
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }

    /** For runs of one cluster, whose ids an exporter puts in that label. */
    static String jobs(String label, List<Run> runs) {
        List<String> ids = runs.stream().flatMap(run -> ids(run).stream()).toList();
        return "{" + clusterIfAny(runs.get(0).getCluster()) + "," + anyOf(label, ids) + "}";
    }

    static String quote(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + '"';
    }
}
