package weir.streams.views.alerts;

import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;
import weir.streams.views.report.AdviceFact;
import weir.streams.views.report.RuleFacts;

/** The runs that no rule is about. All names are in lower case. */
public record Exemptions(
        Set<String> users, Set<String> accounts, Set<String> qos, Set<String> partitions, boolean interactive) {
    /** A run whose owner is unknown has nobody to be told. */
    boolean coverByName(Run run) {
        return run.getUserName() == null
                || names(users, run.getUserName())
                || names(accounts, run.getAccount())
                || names(qos, run.getQos())
                || names(partitions, run.getPartition());
    }

    boolean cover(Run run, RuleFacts facts) {
        return coverByName(run) || (interactive && "true".equals(facts.text(AdviceFact.INTERACTIVE)));
    }

    /** What is unknown may be one of them. */
    private static boolean names(Set<String> exempt, @Nullable String value) {
        return !exempt.isEmpty() && (value == null || exempt.contains(value.toLowerCase(Locale.ROOT)));
    }
}
