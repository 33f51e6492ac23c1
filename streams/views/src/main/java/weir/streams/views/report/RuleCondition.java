package weir.streams.views.report;

import java.util.Arrays;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads a test of one fact, such as "> 15 and < 25", "*test* or *debug*" or "not mig". */
final class RuleCondition {
    private static final Pattern COMPARISON = Pattern.compile("(<=|>=|!=|<|>|=)?\\s*(-?\\d+(?:\\.\\d+)?)");

    private RuleCondition() {}

    static Predicate<RuleFacts> parse(RuleFact fact, String text) {
        Predicate<RuleFacts> any = facts -> false;
        for (String alternative : text.split("\\s+or\\s+", -1)) {
            Predicate<RuleFacts> all = facts -> true;
            for (String term : alternative.split("\\s+and\\s+", -1)) {
                all = all.and(term(fact, term.strip()));
            }
            any = any.or(all);
        }
        return any;
    }

    private static Predicate<RuleFacts> term(RuleFact fact, String term) {
        if (term.startsWith("not ")) {
            return term(fact, term.substring("not ".length()).strip()).negate();
        }
        return switch (term) {
            case "any" -> facts -> true;
            case "known" -> facts -> facts.text(fact) != null;
            case "unknown" -> facts -> facts.text(fact) == null;
            default -> fact.numeric() ? comparison(fact, term) : glob(fact, term);
        };
    }

    private static Predicate<RuleFacts> comparison(RuleFact fact, String term) {
        var match = COMPARISON.matcher(term);
        if (!match.matches()) {
            throw new IllegalArgumentException(
                    fact.key() + " is a number, and \"" + term + "\" is no test of one; write it like \"< 50\"");
        }
        String operator = match.group(1) == null ? "=" : match.group(1);
        double bound = Double.parseDouble(match.group(2));
        return facts -> {
            Double value = facts.number(fact);
            return value != null
                    && switch (operator) {
                        case "<" -> value < bound;
                        case "<=" -> value <= bound;
                        case ">" -> value > bound;
                        case ">=" -> value >= bound;
                        case "!=" -> value != bound;
                        default -> value == bound;
                    };
        };
    }

    private static Predicate<RuleFacts> glob(RuleFact fact, String term) {
        var pattern = Pattern.compile(
                Arrays.stream(term.split("\\*", -1)).map(Pattern::quote).collect(Collectors.joining(".*")),
                Pattern.DOTALL | Pattern.CASE_INSENSITIVE);
        return facts -> {
            String value = facts.text(fact);
            return value != null && pattern.matcher(value).matches();
        };
    }
}
