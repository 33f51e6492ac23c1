package weir.deploy.standins.squeue;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import weir.connectors.slurm.scheduler.ListedJob;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;
import weir.schemas.slurm.HostList;

/**
 * What squeue's options leave out. An empty list leaves out nothing.
 *
 * @param users names or uids
 * @param lists by field, the values of which a job must have one
 */
record SqueueFilters(SqueueJobIds jobs, SqueueStates states, List<String> users, Map<SqueueField, List<String>> lists) {
    private static final Set<SqueueField> IN_ANY_CASE = Set.of(SqueueField.ACCOUNT, SqueueField.QOS, SqueueField.NAME);

    /** squeue merges only tasks that agree in these. */
    private static final Set<SqueueField> SAME_ON_A_LINE = Set.of(SqueueField.NAME, SqueueField.PARTITION);

    /** Whether they could take some of the tasks on an array's line and leave others. */
    boolean tellPendingApart() {
        return states.tellsPendingApart() || !SAME_ON_A_LINE.containsAll(lists.keySet());
    }

    /** All but the filters by user and by state. */
    Predicate<ListedJob> predicate() {
        Predicate<ListedJob> all = jobs::matches;
        for (var list : lists.entrySet()) {
            SqueueField field = list.getKey();
            Set<String> wanted = list.getValue().stream()
                    .map(value -> comparable(field, value))
                    .collect(Collectors.toSet());
            // Most jobs repeat a few values.
            var verdicts = new HashMap<String, Boolean>();
            all = all.and(job -> verdicts.computeIfAbsent(
                    field.of(job), text -> values(field, text).stream().anyMatch(wanted::contains)));
        }
        return all;
    }

    private static List<String> values(SqueueField field, String text) {
        if (text.equals(SqueueCells.NULL) && field != SqueueField.NAME) {
            return List.of();
        }
        return switch (field) {
            case PARTITION -> Splitter.on(',').splitToList(text);
            case NODE_LIST -> HostList.expand(text);
            case LICENSES ->
                Splitter.on(',')
                        .splitToStream(text)
                        .map(license -> license.split(":", 2)[0])
                        .toList();
            case RESERVATION -> {
                if (text.contains(",")) {
                    throw new HandOver(
                            Reason.FIELD, "a job has several reservations, which releases filter differently");
                }
                yield List.of(text);
            }
            default -> List.of(comparable(field, text));
        };
    }

    private static String comparable(SqueueField field, String text) {
        return IN_ANY_CASE.contains(field) ? Ascii.toLowerCase(text) : text;
    }
}
