package weir.streams.views.report;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A piece of a rule's text with facts in braces, such as "It used {cpu}% of its cores." */
public record RuleText(String template, Map<String, RuleFact> facts) {
    public static final RuleText NONE = new RuleText("", Map.of());

    private static final Pattern PLACEHOLDER = Pattern.compile("\\{([A-Za-z_-]+)}");

    /** As in "{nodes} node(s)". */
    private static final Pattern PLURAL = Pattern.compile("(\\{([A-Za-z_-]+)} \\w+)\\(s\\)");

    /** @param named finds a fact by its key, or throws to say what is wrong with the key */
    private static RuleText parse(String template, Function<String, RuleFact> named) {
        return new RuleText(
                template.strip(),
                PLACEHOLDER
                        .matcher(template)
                        .results()
                        .map(match -> match.group(1))
                        .distinct()
                        .collect(Collectors.toUnmodifiableMap(key -> key, named)));
    }

    /** A rule's sentence, or its list of them. */
    public static List<RuleText> parseAll(Object yaml, Function<String, RuleFact> named) {
        return RuleSyntax.strings(yaml).stream()
                .map(piece -> parse(piece, named))
                .toList();
    }

    /** The options of a rule's #SBATCH line, which may be written with or without that word. */
    public static RuleText parseOptions(Object yaml, Function<String, RuleFact> named) {
        return parse(String.join(" ", RuleSyntax.strings(yaml)).replaceFirst("^#SBATCH", ""), named);
    }

    /** Leaves out each piece that names an unknown fact. */
    public static String fillAll(List<RuleText> pieces, RuleFacts known, String between) {
        return pieces.stream().flatMap(piece -> piece.fill(known).stream()).collect(Collectors.joining(between));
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
