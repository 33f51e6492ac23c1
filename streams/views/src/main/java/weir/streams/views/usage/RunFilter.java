package weir.streams.views.usage;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.streams.views.accounts.AccountTrees;
import weir.streams.views.accounts.Viewer;

/**
 * Which runs and usage an answer is about. Names are compared exactly, and an empty one stands for the unknown.
 *
 * @param wanted the names that pass, for each dimension that is restricted
 * @param withChildren an account stands also for those below it
 */
public record RunFilter(Map<Dimension, Set<String>> wanted, boolean withChildren) {
    public static final RunFilter ALL = new RunFilter(Map.of(), false);

    public RunFilter {
        wanted = Map.copyOf(wanted);
    }

    /** Empty if any name passes. */
    public Set<String> names(Dimension dimension) {
        return wanted.getOrDefault(dimension, Set.of());
    }

    /** The same filter, with this dimension restricted to these names or, with none, not at all. */
    public RunFilter with(Dimension dimension, Set<String> names) {
        var changed = new HashMap<>(wanted);
        changed.compute(dimension, (key, former) -> names.isEmpty() ? null : names);
        return new RunFilter(changed, withChildren);
    }

    /** A run with GPUs of several types passes if one of them does. */
    public boolean passes(Run run, AccountTrees accounts) {
        return passes(run.getCluster(), Runs.owner(run), run.getPartition())
                && passesAccount(run.getCluster(), run.getAccount(), accounts)
                && (!needsRuns()
                        || RunLabels.gpusByType(run).keySet().stream()
                                .anyMatch(type -> passes(RunLabels.of(run, type))));
    }

    /** Whether it asks for something that only the runs themselves say. */
    public boolean needsRuns() {
        return wanted.keySet().stream().anyMatch(Dimension::needsRuns);
    }

    /**
     * The accounts above this one whose rows include it, for a filter with children. The row of an account of which the
     * viewer sees only a part would pass for the whole, unless they named it.
     */
    public List<String> shownAbove(String cluster, String account, Viewer viewer) {
        return viewer.accounts().of(cluster).lineage(account).stream()
                .skip(1)
                .filter(name -> passesAccount(cluster, name, viewer.accounts()))
                .filter(name -> viewer.maySeeAccount(cluster, name)
                        || names(Dimension.ACCOUNT).contains(name))
                .toList();
    }

    boolean passes(String cluster, @Nullable String user, @Nullable String partition) {
        return has(Dimension.CLUSTER, cluster) && has(Dimension.USER, user) && has(Dimension.PARTITION, partition);
    }

    boolean passes(RunLabels labels) {
        return has(Dimension.QOS, labels.qos())
                && has(Dimension.GPU_TYPE, labels.gpuType())
                && has(Dimension.WCKEY, labels.wckey());
    }

    boolean passesAccount(String cluster, @Nullable String account, AccountTrees accounts) {
        return has(Dimension.ACCOUNT, account)
                || (withChildren
                        && account != null
                        && accounts.of(cluster).isWithin(account, names(Dimension.ACCOUNT)));
    }

    private boolean has(Dimension dimension, @Nullable String name) {
        Set<String> names = wanted.get(dimension);
        return names == null || names.contains(requireNonNullElse(name, ""));
    }
}
