package weir.streams.views.report;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.text.Json;
import weir.schemas.slurm.HostList;

/** The site's advice and what else shapes a report, the same in mail, the command and the page. */
public record ReportSettings(AdviceRules rules, Set<String> migNodes) {
    private static final Setting<AdviceRules> RULES = Setting.tree(
                    "advice.rules", "Changes to the stock advice, and rules of the site's own, by name.")
            .map(tree -> {
                if (!tree.isObject()) {
                    throw new IllegalArgumentException("it must be a mapping from each rule's name to the rule");
                }
                return AdviceRules.of(Json.MAPPER.convertValue(tree, Map.class));
            });
    private static final Setting<Set<String>> MIG_NODES = Setting.list(
                    "report.mig-nodes", "Host lists of nodes whose GPU utilisation is always shown as unknown.")
            .map(lists -> HostList.expand(String.join(",", lists)).stream().collect(Collectors.toUnmodifiableSet()));

    public static final List<Setting<?>> ALL = List.of(RULES, MIG_NODES);

    public static ReportSettings read(Config config) {
        return new ReportSettings(config.get(RULES), config.get(MIG_NODES));
    }
}
