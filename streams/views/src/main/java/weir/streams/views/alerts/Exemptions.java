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
    /** By its user, account, QOS or partition. A run whose owner is unknown is exempt, since nobody could be warned. */
    boolean coverByName(Run run) {
        return run.getUserName() == null
                || lists(users, run.getUserName())
                || lists(accounts, run.getAccount())
                || lists(qos, run.getQos())
                || lists(partitions, run.getPartition());
    }

    boolean cover(Run run, RuleFacts facts) {
        return coverByName(run) || (interactive && "true".equals(facts.text(AdviceFact.INTERACTIVE)));
    }

    /** An unknown name counts as listed, since it may be. */
    private static boolean lists(Set<String> exempt, @Nullable String value) {
        return !exempt.isEmpty() && (value == null || exempt.contains(value.toLowerCase(Locale.ROOT)));
    }
}
