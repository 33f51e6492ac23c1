package weir.streams.views.report;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The values of some facts. One that has no value here is looked up in the parent. */
public class FactTable implements RuleFacts {
    private final @Nullable RuleFacts parent;
    private final Map<RuleFact, Double> numbers = new HashMap<>();
    private final Map<RuleFact, String> texts = new HashMap<>();

    public FactTable(@Nullable RuleFacts parent) {
        this.parent = parent;
    }

    /** Ignores a value that is null or not finite. */
    public final void put(RuleFact fact, @Nullable Number value) {
        if (value != null && Double.isFinite(value.doubleValue())) {
            numbers.put(fact, value.doubleValue());
        }
    }

    /** Ignores null. */
    public final void putText(RuleFact fact, @Nullable String value) {
        if (value != null) {
            texts.put(fact, value);
        }
    }

    @Override
    public final @Nullable Double number(RuleFact fact) {
        Double number = numbers.get(fact);
        return number != null || parent == null ? number : parent.number(fact);
    }

    @Override
    public final @Nullable String text(RuleFact fact) {
        Double number = numbers.get(fact);
        if (number != null) {
            return fact.format(number);
        }
        String text = texts.get(fact);
        return text != null || parent == null ? text : parent.text(fact);
    }

    /** Null if either is unknown, or the divisor is zero. */
    public static @Nullable Double ratio(@Nullable Number part, @Nullable Number whole) {
        return part == null || whole == null || whole.doubleValue() == 0
                ? null
                : part.doubleValue() / whole.doubleValue();
    }
}
