package weir.deploy.api.query;

import static java.util.Objects.requireNonNullElse;

import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.RunScan;
import weir.streams.views.index.TimeRange;
import weir.streams.views.usage.Dimension;
import weir.streams.views.usage.RunFilter;

/** The runs of a period that a caller asks about and may see. Reading them costs nothing for history outside the period. */
public record PeriodRuns(RunIndex index, Caller caller, AskedPeriod period, RunFilter filter) {
    private static final List<Dimension> FILTERS = Stream.of(Dimension.values())
            .filter(dimension -> !dimension.isTime())
            .toList();
    private static final String WITH_CHILDREN = "with_children";
    /** Each user is four open iterators. With more, everyone's runs are read. */
    private static final int MOST_USER_LISTS = 200;

    private static final int MOST_OLD_RUNS = 1000;

    /** The parameters of the period and the filter, and a route's own. */
    public static Set<String> parameters(String... own) {
        var all = new HashSet<>(AskedPeriod.PARAMETERS);
        FILTERS.forEach(dimension -> all.add(dimension.parameter()));
        all.add(WITH_CHILDREN);
        all.addAll(List.of(own));
        return Set.copyOf(all);
    }

    public static RunFilter filter(Parameters given) {
        var wanted = new EnumMap<Dimension, Set<String>>(Dimension.class);
        for (Dimension dimension : FILTERS) {
            String list = given.text(dimension.parameter());
            if (list != null) {
                wanted.put(dimension, Set.copyOf(List.of(list.split(",", -1))));
            }
        }
        return new RunFilter(wanted, given.flag(WITH_CHILDREN, false));
    }

    /** Every attempt that was eligible or running in the period, in order of submission. */
    public RunScan scan() {
        return scan(RunQuery.during(period.range()));
    }

    /** The same for a query of the caller's own making, which has its own window. */
    public RunScan scan(RunQuery query) {
        Set<String> users = filter.names(Dimension.USER);
        boolean byUser = query.users().isEmpty() && !users.contains("") && users.size() <= MOST_USER_LISTS;
        return index.query(caller.visible(byUser ? query.byUsers(users) : query)
                .where(run -> filter.passes(run, caller.accounts())));
    }

    /**
     * A sentence, if figures that pass for an account's leave out accounts below it that the caller may see.
     *
     * @param byAccount the answer has a row for each account
     */
    public Optional<String> childrenLeftOut(boolean byAccount) {
        Set<String> named = filter.names(Dimension.ACCOUNT);
        // Nearly every account is a child of the root, which seldom has runs of its own.
        Predicate<String> totalled =
                parent -> named.isEmpty() ? byAccount && !parent.equals("root") : named.contains(parent);
        boolean partial = !filter.withChildren()
                && caller.accounts().clusters().stream()
                        .anyMatch(cluster -> caller.accounts().of(cluster).parents().entrySet().stream()
                                .anyMatch(child -> totalled.test(child.getValue())
                                        && caller.maySeeAccount(cluster, child.getKey())));
        return partial ? Optional.of("An account's figures leave out the accounts below it.") : Optional.empty();
    }

    /** A sentence, if the period has a start and that lies before the runs that Weir has. */
    public Optional<String> shortfall() {
        if (period.start() == 0) {
            return Optional.empty();
        }
        long oldest = Long.MAX_VALUE;
        RunScan runs = index.query(RunQuery.during(TimeRange.ALWAYS));
        for (int read = 0; read < MOST_OLD_RUNS && oldest > period.start() && runs.hasNext(); read++) {
            Run run = runs.next();
            if (Runs.since(run) > oldest) {
                break;
            }
            // A run that has not ended is kept for ever, and says nothing of what was kept around it.
            oldest = Math.min(oldest, requireNonNullElse(run.getEndTime(), Long.MAX_VALUE));
        }
        return oldest <= period.start() || oldest == Long.MAX_VALUE
                ? Optional.empty()
                : Optional.of("The period reaches back before the runs that Weir has, the oldest of which ended "
                        + period.words(oldest) + ".");
    }
}
