package weir.streams.views.report;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The stock advice in advice.yaml, with a site's changes and additions, which have the same form. */
public final class AdviceRules {
    private static final Pattern OPTION = Pattern.compile("--[\\w-]+");

    private final List<AdviceRule> rules;

    private AdviceRules(List<AdviceRule> rules) {
        this.rules = rules;
    }

    /** @throws IllegalArgumentException with the rule's name and what is wrong with it */
    public static AdviceRules of(Map<?, ?> site) {
        var rules = new LinkedHashMap<String, AdviceRule>();
        apply(stock(), rules, false);
        // A stand-in starts from the site's version of the rule, wherever in the file that stands.
        apply(site, rules, false);
        apply(site, rules, true);
        return new AdviceRules(List.copyOf(rules.values()));
    }

    List<Report.Advice> advise(AdviceFacts facts) {
        var replaced = new HashSet<String>();
        for (var rule : rules) {
            if (rule.replaces() != null && rule.inScope(facts)) {
                replaced.add(rule.replaces());
            }
        }
        return withOneLineAnOption(rules.stream()
                .filter(rule -> !replaced.contains(rule.name()))
                .flatMap(rule -> rule.advise(facts).stream())
                .toList());
    }

    /** Where two rules would set the same option, only the later one's line is kept, as in a job script. */
    private static List<Report.Advice> withOneLineAnOption(List<Report.Advice> advice) {
        var taken = new HashSet<String>();
        var kept = new ArrayDeque<Report.Advice>();
        for (var piece : Lists.reverse(advice)) {
            String line = piece.sbatch();
            List<String> options = line == null
                    ? List.of()
                    : OPTION.matcher(line).results().map(MatchResult::group).toList();
            boolean repeated = options.stream().anyMatch(taken::contains);
            taken.addAll(options);
            kept.addFirst(repeated ? new Report.Advice(piece.name(), piece.severity(), piece.text(), null) : piece);
        }
        return List.copyOf(kept);
    }

    private static void apply(Map<?, ?> definitions, Map<String, AdviceRule> rules, boolean standIns) {
        definitions.forEach((key, definition) -> {
            String name = String.valueOf(key);
            try {
                Map<?, ?> changes = AdviceRule.mapping(definition, "a rule");
                Object replaces = changes.get("replaces");
                if (standIns != (replaces != null)) {
                    return;
                }
                AdviceRule base = standIns
                        ? rules.get(String.valueOf(replaces))
                        : rules.getOrDefault(name, AdviceRule.blank(name));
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
