package weir.streams.views.report;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A piece of advice text with facts in braces, such as "It used {cpu}% of its cores." */
public record AdviceText(String template, Map<String, RuleFact> facts) {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{([A-Za-z_-]+)}");

    /** As in "{nodes} node(s)". */
    private static final Pattern PLURAL = Pattern.compile("(\\{([A-Za-z_-]+)} \\w+)\\(s\\)");

    static AdviceText parse(String template) {
        return parse(template, AdviceFact::named);
    }

    /** @param named finds a fact by its key, or says what is wrong with the key */
    public static AdviceText parse(String template, Function<String, RuleFact> named) {
        return new AdviceText(
                template.strip(),
                PLACEHOLDER
                        .matcher(template)
                        .results()
                        .map(match -> match.group(1))
                        .distinct()
                        .collect(Collectors.toUnmodifiableMap(key -> key, named)));
    }

    /** Empty if one of its facts is unknown. */
    public Optional<String> fill(RuleFacts known) {
        if (template.isEmpty() || facts.values().stream().anyMatch(fact -> known.text(fact) == null)) {
            return Optional.empty();
        }
        String counted =
                PLURAL.matcher(template).replaceAll(match -> "1".equals(text(match.group(2), known)) ? "$1" : "$1s");
        return Optional.of(PLACEHOLDER
                .matcher(counted)
                .replaceAll(match -> Matcher.quoteReplacement(text(match.group(1), known))));
    }

    private String text(String key, RuleFacts known) {
        return String.valueOf(known.text(requireNonNull(facts.get(key))));
    }
}
