package weir.streams.views.report;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads what advice and the rules against waste have in common. A mistake is an {@link IllegalArgumentException}. */
public final class RuleSyntax {
    /** Gives a rule under a name, with the changes in a YAML mapping. */
    public interface Editor<R> {
        R with(R base, String name, Map<?, ?> changes);
    }

    private RuleSyntax() {}

    /**
     * The stock rules with the site's changes, and then the site's own. A mistake names its rule.
     *
     * @param blank makes the empty rule that a new name starts from
     */
    public static <R> List<R> merge(
            Map<?, ?> stock, Map<?, ?> site, BiFunction<String, Map<?, ?>, R> blank, Editor<R> editor) {
        var rules = new LinkedHashMap<String, R>();
        apply(stock, rules, false, blank, editor);
        // A rule with "replaces" starts from the site's version of the rule, wherever in the file that stands.
        apply(site, rules, false, blank, editor);
        apply(site, rules, true, blank, editor);
        return List.copyOf(rules.values());
    }

    public static Map<?, ?> stock(Class<?> beside, String file) {
        try (var yaml = beside.getResourceAsStream(file)) {
            return new YAMLMapper().readValue(yaml, Map.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void requireKnown(Map<?, ?> changes, List<String> parts) {
        for (Object key : changes.keySet()) {
            if (!parts.contains(String.valueOf(key))) {
                throw new IllegalArgumentException(
                        "\"" + key + "\" is not a part of a rule; the parts are " + String.join(", ", parts));
            }
        }
    }

    /** The earlier tests, changed one by one by those in this part of the rule. */
    public static Map<RuleFact, Predicate<RuleFacts>> tests(
            Map<RuleFact, Predicate<RuleFacts>> earlier,
            Map<?, ?> changes,
            String part,
            Function<String, RuleFact> named) {
        var tests = new LinkedHashMap<>(earlier);
        mapping(changes.get(part), part).forEach((key, test) -> {
            RuleFact fact = named.apply(String.valueOf(key));
            if (test == null) {
                throw new IllegalArgumentException(part + "." + key + " is empty; write any to drop the test");
            }
            String text = String.join(" or ", strings(test));
            if (text.equals("any")) {
                tests.remove(fact);
            } else {
                tests.put(fact, RuleCondition.parse(fact, text));
            }
        });
        return tests;
    }

    public static Map<?, ?> mapping(@Nullable Object value, String what) {
        if (value == null) {
            return Map.of();
        }
        if (value instanceof Map<?, ?> map) {
            return map;
        }
        throw new IllegalArgumentException(what + " must be a mapping, not \"" + value + "\"");
    }

    public static List<String> strings(Object value) {
        List<?> items = value instanceof List<?> list ? list : List.of(value);
        if (items.stream().anyMatch(item -> item instanceof Map)) {
            throw new IllegalArgumentException("YAML read " + value + " as a mapping; put the text in quotes");
        }
        return items.stream().map(String::valueOf).toList();
    }

    public static boolean either(Map<?, ?> changes, String key, String yes, String no, boolean otherwise) {
        Object value = changes.get(key);
        if (value == null) {
            return otherwise;
        }
        if (!List.of(yes, no).contains(value.toString())) {
            throw new IllegalArgumentException(key + " is \"" + value + "\"; write " + yes + " or " + no);
        }
        return value.toString().equals(yes);
    }

    private static <R> void apply(
            Map<?, ?> definitions,
            Map<String, R> rules,
            boolean replacements,
            BiFunction<String, Map<?, ?>, R> blank,
            Editor<R> editor) {
        definitions.forEach((key, definition) -> {
            String name = String.valueOf(key);
            try {
                Map<?, ?> changes = mapping(definition, "a rule");
                Object replaces = changes.get("replaces");
                if (replacements != (replaces != null)) {
                    return;
                }
                R base = replacements
                        ? rules.get(String.valueOf(replaces))
                        : rules.computeIfAbsent(name, absent -> blank.apply(name, changes));
                if (base == null || name.equals(replaces)) {
                    throw new IllegalArgumentException("there is no other rule \"" + replaces + "\" to replace");
                }
                rules.put(name, editor.with(base, name, changes));
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(name + ": " + e.getMessage(), e);
            }
        });
    }
}
