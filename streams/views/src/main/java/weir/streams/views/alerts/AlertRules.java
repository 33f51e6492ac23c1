package weir.streams.views.alerts;

import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import weir.connectors.runtime.config.Spelling;
import weir.schemas.avro.Run;
import weir.streams.views.report.RuleFact;
import weir.streams.views.report.RuleFacts;
import weir.streams.views.report.RuleSyntax;

/** The stock rules in rules.yaml with a site's changes and additions, and which of them are in force. */
public final class AlertRules {
    private static final Map<?, ?> STOCK = RuleSyntax.stock(AlertRules.class, "rules.yaml");

    private final List<AlertRule> all;
    private final List<IdleRule> idle;
    private final List<PeriodicRule> periodic;

    private AlertRules(List<AlertRule> all, Predicate<AlertRule> inForce) {
        this.all = all;
        idle = all.stream()
                .filter(inForce)
                .filter(IdleRule.class::isInstance)
                .map(IdleRule.class::cast)
                .toList();
        periodic = all.stream()
                .filter(inForce)
                .filter(PeriodicRule.class::isInstance)
                .map(PeriodicRule.class::cast)
                .toList();
    }

    /** @throws IllegalArgumentException with the rule's name and what is wrong with it */
    public static AlertRules of(Map<?, ?> site) {
        return new AlertRules(
                RuleSyntax.merge(STOCK, site, AlertRules::blank, AlertRule::with),
                rule -> rule.scope().enabled());
    }

    /** With this rule alone in force, enabled or not. */
    public AlertRules only(String name) {
        List<String> names = all.stream().map(AlertRule::name).toList();
        if (!names.contains(name)) {
            throw new IllegalArgumentException(
                    "there is no rule \"" + name + "\"; the rules are " + String.join(", ", names));
        }
        return new AlertRules(all, rule -> rule.name().equals(name));
    }

    /** With every rule in force, enabled or not. */
    public AlertRules every() {
        return new AlertRules(all, rule -> true);
    }

    /** Of those in force. */
    public List<String> names() {
        return Stream.<AlertRule>concat(idle.stream(), periodic.stream())
                .map(AlertRule::name)
                .toList();
    }

    public boolean isEmpty() {
        return idle.isEmpty() && periodic.isEmpty();
    }

    public boolean watchesRunningJobs() {
        return !idle.isEmpty();
    }

    public boolean reviewsEndedRuns() {
        return !periodic.isEmpty();
    }

    public boolean cancels() {
        return idle.stream().anyMatch(rule -> rule.cancelAfter() != null);
    }

    List<IdleRule> idle() {
        return idle;
    }

    List<PeriodicRule> periodic() {
        return periodic;
    }

    /** Whether the rule is about this run, as far as the chosen facts go, and no other replaces it there. */
    boolean applies(AlertRule rule, Run run, RuleFacts facts, Predicate<RuleFact> chosen) {
        return rule.scope().passes(facts, chosen)
                && !rule.scope().exempts(run, facts)
                && all.stream().noneMatch(other -> other.scope().replacesFor(rule.name(), facts));
    }

    private static AlertRule blank(String name, Map<?, ?> changes) {
        if (changes.containsKey("window")) {
            return IdleRule.blank(name);
        }
        if (changes.containsKey("measure")) {
            return PeriodicRule.blank(name);
        }
        throw new IllegalArgumentException(Spelling.nearest(
                        name, STOCK.keySet().stream().map(String::valueOf).toList())
                .map(nearest -> "there is no such stock rule; did you mean " + nearest + "?")
                .orElse("a new rule needs a window, to be about running jobs, or a measure, to be about ended ones"));
    }
}
