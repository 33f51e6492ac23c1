package weir.streams.views.alerts;

import java.util.Map;

/** A rule against waste. */
sealed interface AlertRule permits IdleRule, PeriodicRule {
    String name();

    RuleScope scope();

    /** This rule under a name, with the changes in a YAML mapping. */
    AlertRule with(String newName, Map<?, ?> changes);
}
