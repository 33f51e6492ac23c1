package weir.deploy.standins.sacct;

import java.util.Set;
import java.util.function.Predicate;
import weir.deploy.api.query.Selection;
import weir.schemas.avro.Run;
import weir.streams.views.index.RunQuery;

/**
 * A call of sacct that lists jobs.
 *
 * @param named the users, groups and QOS that must exist, or sacct would complain: each as KIND=NAME
 * @param longestTasks the most characters of a list of waiting tasks that sacct does not cut short
 */
record SacctRequest(Selection selection, SacctLayout layout, boolean allClusters, Set<String> named, int longestTasks) {
    RunQuery query() {
        return selection.query();
    }

    boolean byJob() {
        return !query().jobs().isEmpty();
    }

    /** The same request, of these users' jobs only. */
    SacctRequest ofUsers(Set<String> users) {
        return with(query().byUsers(users));
    }

    SacctRequest where(Predicate<Run> condition) {
        return with(query().where(condition));
    }

    private SacctRequest with(RunQuery query) {
        Selection all = selection;
        var narrowed = new Selection(query, all.jobs(), all.nodes(), all.withSteps(), all.truncated(), all.byTask());
        return new SacctRequest(narrowed, layout, allClusters, named, longestTasks);
    }
}
