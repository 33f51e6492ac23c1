package weir.streams.views.usage;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.Run;
import weir.schemas.avro.Usage;
import weir.streams.fold.usage.UsageTotals;
import weir.streams.views.accounts.Viewer;

/** Makes one breakdown for one viewer, and finds what it leaves out. */
public final class UsageTally {
    private static final int MOST_NAMED = 5;

    private record Account(String cluster, String name) {}

    private final UsageQuery query;
    private final RunFilter filter;
    private final Viewer viewer;
    private final Runnable beforeRow;
    private final UsageGroups groups;
    private final List<String> notes = new ArrayList<>();
    /** The accounts with usage that passes every filter but that of the accounts. */
    private final Set<Account> seen = new HashSet<>();

    private final Map<Account, List<String>> ancestors = new HashMap<>();
    private boolean itemised;

    /** @param beforeRow is run before each row is made, and may throw to end the work */
    public UsageTally(UsageQuery query, Viewer viewer, Runnable beforeRow) {
        this.query = query;
        this.filter = query.filter();
        this.viewer = viewer;
        this.beforeRow = beforeRow;
        this.groups = new UsageGroups(query.by(), query.zone(), beforeRow);
    }

    /** Keeps the accounts below out of their parent's row, so that the rows add up to the total. */
    public UsageTally itemised() {
        itemised = true;
        return this;
    }

    /** From the hourly totals, for a query that needs no runs. */
    public Breakdown of(UsageTable table) {
        table.forEach(query.start(), query.end(), usage -> {
            if (admits(usage)) {
                add(usage, RunLabels.UNKNOWN);
            }
        });
        return finish();
    }

    /**
     * From the runs of the period. Usage outlives its runs, so usage that no remaining run accounts for is added
     * with an unknown QOS, GPU type and wckey.
     *
     * @param runs whatever their account, QOS, GPU type and wckey
     */
    public Breakdown of(UsageTable table, Iterator<Run> runs, long now) {
        // The table and the index follow their topics separately, so their latest hours need not agree.
        long settled = Math.min(query.end(), Hours.down(now) - Hours.SECONDS);
        var withoutRuns = new HashMap<List<String>, Usage>();
        table.forEach(query.start(), settled, usage -> {
            if (admits(usage)) {
                List<String> cell = cell(usage);
                if (!withoutRuns.containsKey(cell)) {
                    beforeRow.run();
                }
                withoutRuns.merge(cell, usage, UsageTotals::add);
            }
        });
        runs.forEachRemaining(run -> {
            for (Usage slice : RunUsage.slices(run, query, settled, now)) {
                if (admits(slice)) {
                    if (slice.getHour() < settled) {
                        withoutRuns.computeIfPresent(cell(slice), (cell, rest) -> UsageTotals.subtract(rest, slice));
                    }
                    RunUsage.byGpuType(run, slice, (type, share) -> add(share, RunLabels.of(run, type)));
                }
            }
        });
        addWithoutRuns(withoutRuns.values());
        return finish();
    }

    private void addWithoutRuns(Collection<Usage> rests) {
        long coreSeconds = 0;
        for (Usage rest : rests) {
            if (rest.getCoreSeconds() > 0) {
                coreSeconds += rest.getCoreSeconds();
                add(UsageTotals.withoutNegatives(rest), RunLabels.UNKNOWN);
            }
        }
        if (coreSeconds > 0) {
            notes.add(String.format(
                    Locale.ROOT,
                    "The period reaches back before the runs that Weir still has. The QOS, GPU type and wckey of %,.2f core-hours are therefore unknown.",
                    (double) coreSeconds / Hours.SECONDS));
        }
    }

    private List<String> cell(Usage usage) {
        return Stream.concat(
                        Stream.of(Dimension.CLUSTER, Dimension.USER, Dimension.ACCOUNT, Dimension.PARTITION),
                        query.by().stream().filter(Dimension::isTime))
                .map(dimension -> dimension.of(usage, RunLabels.UNKNOWN, query.zone()))
                .toList();
    }

    private boolean admits(Usage usage) {
        if (!filter.passes(usage.getCluster(), usage.getUserName(), usage.getPartition()) || !viewer.maySee(usage)) {
            return false;
        }
        seen.add(account(usage));
        return filter.passesAccount(usage.getCluster(), usage.getAccount(), viewer.accounts());
    }

    private void add(Usage usage, RunLabels labels) {
        if (filter.passes(labels)) {
            groups.add(
                    usage,
                    labels,
                    filter.withChildren() && !itemised
                            ? ancestors.computeIfAbsent(
                                    account(usage), own -> filter.shownAbove(own.cluster(), own.name(), viewer))
                            : List.of());
        }
    }

    private Stream<String> above(Account account) {
        return viewer.accounts().of(account.cluster()).lineage(account.name()).stream()
                .skip(1);
    }

    private Breakdown finish() {
        var partial = new TreeSet<String>();
        if (filter.withChildren()) {
            var withoutTree = new TreeSet<String>();
            seen.stream()
                    .map(Account::cluster)
                    .filter(cluster -> !viewer.accounts().knows(cluster))
                    .forEach(withoutTree::add);
            if (!withoutTree.isEmpty()) {
                notes.add("Weir does not know the account tree of " + Words.firstFew(withoutTree, MOST_NAMED)
                        + ", so each account there stands alone.");
            }
        } else {
            Set<String> totalled = totalledAccounts();
            seen.stream().flatMap(this::above).filter(totalled::contains).forEach(partial::add);
            if (!partial.isEmpty()) {
                notes.add("The usage of " + Words.firstFew(partial, MOST_NAMED) + " leaves out the accounts below "
                        + (partial.size() == 1 ? "it." : "each."));
            }
        }
        noteAccountsSeenInPart();
        return new Breakdown(
                query.start(), query.end(), query.by(), groups.rows(partial), groups.total(), List.copyOf(notes));
    }

    /** The note depends only on the account tree, so it does not reveal whether other users have run there. */
    private void noteAccountsSeenInPart() {
        Set<String> clusters = filter.names(Dimension.CLUSTER).isEmpty()
                ? viewer.accounts().clusters()
                : filter.names(Dimension.CLUSTER);
        var inPart = new TreeSet<>(viewer.seesAll() ? Set.of() : filter.names(Dimension.ACCOUNT));
        inPart.removeIf(
                name -> name.isEmpty() || clusters.stream().anyMatch(cluster -> viewer.maySeeAccount(cluster, name)));
        if (!inPart.isEmpty()) {
            notes.add("The usage of " + Words.firstFew(inPart, MOST_NAMED)
                    + " holds only your own runs, and those of the accounts that you coordinate.");
        }
    }

    /** The accounts whose figures a reader would take for their whole usage. */
    private Set<String> totalledAccounts() {
        Set<String> named = filter.names(Dimension.ACCOUNT);
        return named.isEmpty() && !itemised && query.by().contains(Dimension.ACCOUNT)
                ? seen.stream().map(Account::name).collect(toSet())
                : named;
    }

    private static Account account(Usage usage) {
        return new Account(usage.getCluster(), requireNonNullElse(usage.getAccount(), ""));
    }
}
