package weir.streams.views.report;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A piece of advice text with facts in braces, such as "It used {cpu}% of its cores." */
record AdviceText(String template, List<AdviceFact> facts) {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{([A-Za-z_-]+)}");

    /** As in "{nodes} node(s)". */
    private static final Pattern PLURAL = Pattern.compile("(\\{([A-Za-z_-]+)} \\w+)\\(s\\)");

    static AdviceText parse(String template) {
        return new AdviceText(
                template.strip(),
                PLACEHOLDER
                        .matcher(template)
                        .results()
                        .map(match -> AdviceFact.named(match.group(1)))
                        .toList());
    }

    /** Empty if one of its facts is unknown. */
    Optional<String> fill(AdviceFacts known) {
        if (template.isEmpty() || facts.stream().anyMatch(fact -> known.text(fact) == null)) {
            return Optional.empty();
        }
        String counted = PLURAL.matcher(template)
                .replaceAll(match -> "1".equals(known.text(AdviceFact.named(match.group(2)))) ? "$1" : "$1s");
        return Optional.of(PLACEHOLDER
                .matcher(counted)
                .replaceAll(match ->
                        Matcher.quoteReplacement(String.valueOf(known.text(AdviceFact.named(match.group(1)))))));
    }
}
