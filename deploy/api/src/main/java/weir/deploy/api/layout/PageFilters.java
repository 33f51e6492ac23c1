package weir.deploy.api.layout;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import weir.connectors.runtime.config.Spelling;
import weir.connectors.runtime.text.Words;

/**
 * What the template {@code filters} shows.
 *
 * @param chips the filters in force, each with the link that takes it away
 * @param misspelt sentences on parameters that look like a filter and are none
 */
public record PageFilters(
        List<Choice> chips,
        String action,
        List<PageAddress.Kept> kept,
        List<Field> fields,
        boolean offersChildren,
        boolean withChildren,
        List<String> misspelt) {
    static final String WITH_CHILDREN = "with_children";
    static final String UNKNOWN = "unknown";

    private static final int LONGEST_CHIP = 60;
    private static final Set<String> OF_EVERY_PAGE = Set.of("by", "sort", "page", "state", UNKNOWN);
    private static final Map<String, String> LABELS = Map.ofEntries(
            entry("q", "Search"),
            entry("user", "User"),
            entry("account", "Account"),
            entry("partition", "Partition"),
            entry("qos", "QOS"),
            entry("gpu_type", "GPU type"),
            entry("wckey", "Wckey"),
            entry("cluster", "Cluster"),
            entry("node", "Node"),
            entry("name", "Job name"),
            entry("job", "Job id"),
            entry("reason", "Reason"),
            entry("cpus", "CPUs"),
            entry("nodes", "Node count"),
            entry("gpus", "GPUs"));
    private static final Map<String, String> EXAMPLES =
            Map.of("node", "c[01-04]", "cpus", "4 or 2-8", "nodes", "2-", "gpus", "1-");

    record Field(String name, String label, String value, String example) {}

    static PageFilters of(PageAddress address, List<String> names, boolean withChildren) {
        var chips = new ArrayList<Choice>();
        var fields = new ArrayList<Field>();
        for (String name : names) {
            String label = requireNonNull(LABELS.get(name), name);
            String value = address.get(name);
            fields.add(new Field(name, label, requireNonNullElse(value, ""), EXAMPLES.getOrDefault(name, "")));
            if (value != null || address.asksForUnknown(name)) {
                String words = value == null ? "unknown" : Words.shorten(Formats.name(value), LONGEST_CHIP);
                boolean below = withChildren && value != null && name.equals("account");
                chips.add(new Choice(
                        label + ": " + words + (below ? " and below" : ""),
                        without(address, name).toString(),
                        false));
            }
        }
        var own = new ArrayList<>(names);
        boolean offersChildren = names.contains("account");
        if (offersChildren) {
            own.add(WITH_CHILDREN);
        }
        return new PageFilters(
                chips,
                address.path(),
                address.keptBeside(own),
                fields,
                offersChildren,
                withChildren,
                misspelt(address, own));
    }

    private static PageAddress without(PageAddress address, String name) {
        String rest = address.list(UNKNOWN).stream()
                .filter(other -> !other.equals(name))
                .collect(joining(","));
        return address.with(name, null).with(UNKNOWN, rest.isEmpty() ? null : rest);
    }

    /** They are not refused, since login proxies and mail programs add parameters of their own. */
    private static List<String> misspelt(PageAddress address, List<String> known) {
        return address
                .without(known)
                .without(OF_EVERY_PAGE)
                .without(PagePeriod.PARAMETERS)
                .parameters()
                .keySet()
                .stream()
                .flatMap(name -> Spelling.nearest(name, known).stream()
                        .map(near -> "This page ignores " + Formats.name(name) + " in its address. Did you mean " + near
                                + "?"))
                .toList();
    }
}
