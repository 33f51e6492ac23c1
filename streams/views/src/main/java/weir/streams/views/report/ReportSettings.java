package weir.streams.views.report;

import com.google.common.primitives.Doubles;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.text.Json;
import weir.schemas.slurm.HostList;

/**
 * The site's advice and what else shapes a report, the same in mail, the command and the page.
 *
 * @param migNodes nodes whose GPU utilisation counts as unknown
 * @param carbonFactor grams of CO2 equivalent for each kWh
 */
public record ReportSettings(
        AdviceRules rules, Set<String> migNodes, @Nullable Double carbonFactor) {
    /** Far above any real power grid, so that a value in the wrong unit is refused. */
    private static final double MOST_GRAMS_PER_KWH = 5000;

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
    private static final Setting<Optional<Double>> CARBON_FACTOR = Setting.optional(
            "energy.carbon-factor",
            "number",
            ReportSettings::gramsPerKwh,
            "The grams of CO2 equivalent that a kWh causes at the site. Unset: no carbon is shown.");

    public static final List<Setting<?>> ALL = List.of(RULES, MIG_NODES, CARBON_FACTOR);

    public static ReportSettings read(Config config) {
        return new ReportSettings(
                config.get(RULES),
                config.get(MIG_NODES),
                config.get(CARBON_FACTOR).orElse(null));
    }

    private static double gramsPerKwh(String text) {
        Double grams = Doubles.tryParse(text.strip());
        if (grams == null || !(grams >= 0 && grams <= MOST_GRAMS_PER_KWH)) {
            throw new IllegalArgumentException(
                    "\"" + text + "\" is not a number of grams for each kWh from 0 to 5000; write it like 230");
        }
        return grams;
    }
}
