package weir.connectors.report;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The stock advice in advice.yaml, with a site's changes and additions, which have the same form. */
public final class AdviceRules {
    private final List<Rule> rules;

    private AdviceRules(List<Rule> rules) {
        this.rules = rules;
    }

    /** @throws IllegalArgumentException with the rule's name and what is wrong with it */
    public static AdviceRules of(Map<?, ?> site) {
        var rules = new LinkedHashMap<String, Rule>();
        apply(stock(), rules, false);
        // A stand-in starts from the site's version of the rule, wherever in the file that stands.
        apply(site, rules, false);
        apply(site, rules, true);
        return new AdviceRules(List.copyOf(rules.values()));
    }

    List<Report.Advice> advise(Facts facts) {
        var replaced = new HashSet<String>();
        for (var rule : rules) {
            if (rule.replaces() != null && rule.inScope(facts)) {
                replaced.add(rule.replaces());
            }
        }
        return rules.stream()
                .filter(rule -> !replaced.contains(rule.name()))
                .flatMap(rule -> rule.advise(facts).stream())
                .toList();
    }

    private static void apply(Map<?, ?> definitions, Map<String, Rule> rules, boolean standIns) {
        definitions.forEach((key, definition) -> {
            String name = String.valueOf(key);
            try {
                Map<?, ?> changes = Rule.mapping(definition, "a rule");
                Object replaces = changes.get("replaces");
                if (standIns != (replaces != null)) {
                    return;
                }
                Rule base = standIns ? rules.get(String.valueOf(replaces)) : rules.getOrDefault(name, Rule.blank(name));
                if (base == null || name.equals(replaces)) {
                    throw new IllegalArgumentException("there is no other rule \"" + replaces + "\" to replace");
                }
                rules.put(name, base.with(name, changes));
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(name + ": " + e.getMessage(), e);
            }
        });
    }

    private static Map<?, ?> stock() {
        try (var yaml = AdviceRules.class.getResourceAsStream("advice.yaml")) {
            return new YAMLMapper().readValue(yaml, Map.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
