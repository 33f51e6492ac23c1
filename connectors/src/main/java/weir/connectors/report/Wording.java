package weir.connectors.report;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A piece of advice text with facts in braces, such as "It used {cpu}% of its cores." */
record Wording(String template, List<Fact> facts) {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{([A-Za-z_-]+)}");

    /** As in "{nodes} node(s)". */
    private static final Pattern PLURAL = Pattern.compile("(\\{([A-Za-z_-]+)} \\w+)\\(s\\)");

    static Wording parse(String template) {
        return new Wording(
                template.strip(),
                PLACEHOLDER
                        .matcher(template)
                        .results()
                        .map(match -> Fact.named(match.group(1)))
                        .toList());
    }

    /** Empty if one of its facts is unknown. */
    Optional<String> fill(Facts known) {
        if (template.isEmpty() || facts.stream().anyMatch(fact -> known.text(fact) == null)) {
            return Optional.empty();
        }
        String counted = PLURAL.matcher(template)
                .replaceAll(match -> "1".equals(known.text(Fact.named(match.group(2)))) ? "$1" : "$1s");
        return Optional.of(PLACEHOLDER
                .matcher(counted)
                .replaceAll(match -> Matcher.quoteReplacement(String.valueOf(known.text(Fact.named(match.group(1)))))));
    }
}
