package weir.streams.views.report;

import org.jspecify.annotations.Nullable;

/** What is known of the subject of a rule. Null is unknown. */
public interface RuleFacts {
    @Nullable
    Double number(RuleFact fact);

    /** A number is given to one place at most. */
    @Nullable
    String text(RuleFact fact);
}
