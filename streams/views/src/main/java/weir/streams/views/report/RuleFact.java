package weir.streams.views.report;

import java.util.Locale;
import weir.schemas.stats.JobSummary;

/** Something that a rule can test, or name in its text. */
public interface RuleFact {
    /** The name of the enum's constant. */
    String name();

    /** As a rule spells it. */
    default String key() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    boolean numeric();

    /** Writes its value for a rule's text. */
    default String format(double value) {
        return JobSummary.round(value, 1).stripTrailingZeros().toPlainString();
    }
}
