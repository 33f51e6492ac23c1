package weir.streams.views.usage;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableSetMultimap;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.avro.Charge;
import weir.schemas.avro.Run;
import weir.schemas.avro.Usage;
import weir.streams.fold.usage.Charges;
import weir.streams.fold.usage.Corrections;
import weir.streams.views.accounts.AccountTree;
import weir.streams.views.accounts.AccountTrees;
import weir.streams.views.accounts.Viewer;
import weir.streams.views.index.SampleRuns;

class UsageTallyTest {
    private static final long HOUR = 3600;
    private static final long START = 1000 * HOUR;
    private static final long END = START + 10 * HOUR;
    private static final AccountTrees TREES = new AccountTrees();
    private static final Reader OPERATOR = new Reader("root", true, TREES);
    private static final Reader COORDINATOR = new Reader("carol", false, TREES);

    /** In the period, they hold 1, 2, 4 and 16 core-hours. */
    private static final List<Run> RUNS = List.of(
            run(1, "science", 1).setQos("normal").build(),
            run(2, "physics", 2).setQos("normal").setWckey("*grant").build(),
            run(3, "optics", 4)
                    .setQos("urgent")
                    .setGpus(4L)
                    .setAllocTres("billing=44,gres/gpu=4,gres/gpu:a100=3,gres/gpu:h100=1")
                    .build(),
            run(4, "cs", 16).setStartTime(START - 5 * HOUR).setQos("normal").build());

    private static UsageTable table;

    private record Reader(String user, boolean seesAll, AccountTrees accounts) implements Viewer {
        @Override
        public boolean maySee(String cluster, String owner, String account) {
            return user.equals(owner) || maySeeAccount(cluster, account);
        }

        @Override
        public boolean maySeeAccount(String cluster, String account) {
            return seesAll || accounts.of(cluster).isCoordinatedBy(user, account);
        }
    }

    @BeforeAll
    static void charge(@TempDir Path dir) {
        TREES.put(
                "lab",
                new AccountTree(
                        Map.of("science", "root", "physics", "science", "optics", "physics", "cs", "science"),
                        ImmutableSetMultimap.of("carol", "physics")));
        var hours = new Corrections();
        for (Run run : RUNS) {
            Charge charge = Charges.of(run);
            hours.countStart(charge, 1);
            hours.slice(charge, charge.getStartTime(), charge.getEndTime(), 1);
        }
        table = new UsageTable(dir, "topic");
        table.apply(hours.take().stream().collect(toMap(Usage::getUsageKey, usage -> usage)), Map.of());
    }

    @AfterAll
    static void close() {
        table.close();
    }

    @Test
    void withChildrenEachAccountHoldsThoseBelowAndTheTotalCountsEachRunOnce() {
        Breakdown usage = tally(OPERATOR, accounts(true), Dimension.ACCOUNT).of(table);

        assertThat(coreHours(usage))
                .isEqualTo(Map.of("root", 23L, "science", 23L, "physics", 6L, "optics", 4L, "cs", 16L));
        assertThat(usage.total().getCoreSeconds()).isEqualTo(23 * HOUR);
        assertThat(usage.notes()).isEmpty();
    }

    @Test
    void totalThatLeavesOutChildrenSaysSo() {
        Breakdown byAccount =
                tally(OPERATOR, accounts(false), Dimension.ACCOUNT).of(table);

        assertThat(byAccount.rows())
                .filteredOn(Breakdown.Row::leavesOutChildren)
                .flatExtracting(Breakdown.Row::names)
                .containsExactly("physics", "science");
        assertThat(tally(OPERATOR, accounts(false, "physics"), Dimension.USER)
                        .of(table)
                        .notes())
                .containsExactly("The usage of physics leaves out the accounts below it.");
        assertThat(tally(OPERATOR, accounts(false, "optics"), Dimension.USER)
                        .of(table)
                        .notes())
                .isEmpty();
    }

    @Test
    void coordinatorGetsNoRowForAnAccountAboveHersUnlessSheNamesItAndIsThenTold() {
        assertThat(coreHours(
                        tally(COORDINATOR, accounts(true), Dimension.ACCOUNT).of(table)))
                .isEqualTo(Map.of("physics", 6L, "optics", 4L));

        Breakdown above =
                tally(COORDINATOR, accounts(true, "science"), Dimension.ACCOUNT).of(table);
        assertThat(above.total().getCoreSeconds()).isEqualTo(6 * HOUR);
        assertThat(above.notes()).singleElement().asString().contains("science holds only your own runs");
    }

    @Test
    void usageWhoseRunsHaveExpiredStaysInTheTotalUnderAnUnknownName() {
        Breakdown usage = tally(OPERATOR, RunFilter.ALL, Dimension.QOS)
                .of(table, RUNS.subList(0, 3).iterator(), END + 9 * HOUR);

        assertThat(coreHours(usage)).isEqualTo(Map.of("normal", 3L, "urgent", 4L, "", 16L));
        assertThat(usage.notes()).singleElement().asString().contains("16.00 core-hours");
    }

    @Test
    void everySectionOfAStatementAddsUpToTheHourlyTotals() {
        RunFilter filter = accounts(true, "science");
        Statement statement = Statement.of(tally(OPERATOR, filter, Statement.ITEMS.toArray(Dimension[]::new))
                .itemised()
                .of(table, RUNS.iterator(), END + 9 * HOUR));

        assertThat(statement.total())
                .isEqualTo(tally(OPERATOR, filter, Dimension.USER).of(table).total());
        assertThat(statement.sections())
                .extracting(UsageTallyTest::coreHours)
                .containsExactly(
                        Map.of("science", 1L, "physics", 2L, "optics", 4L, "cs", 16L),
                        Map.of("alice", 23L),
                        Map.of("cpu", 23L),
                        Map.of("normal", 19L, "urgent", 4L),
                        Map.of("(none)", 19L, "a100", 3L, "h100", 1L),
                        Map.of("(none)", 21L, "grant", 2L));
        assertThat(statement.total().getBillingSeconds()).isEqualTo(44 * HOUR);
        assertThat(statement.notes()).singleElement().asString().contains("no billing for at least 19.00 core-hours");
    }

    private static UsageTally tally(Viewer viewer, RunFilter filter, Dimension... by) {
        return new UsageTally(new UsageQuery(START, END, ZoneOffset.UTC, List.of(by), filter), viewer, () -> {});
    }

    private static RunFilter accounts(boolean withChildren, String... names) {
        return new RunFilter(Map.of(), withChildren).with(Dimension.ACCOUNT, Set.of(names));
    }

    private static Map<String, Long> coreHours(Breakdown usage) {
        return usage.rows().stream()
                .collect(toMap(row -> row.names().get(0), row -> row.total().getCoreSeconds() / HOUR));
    }

    private static Run.Builder run(long id, String account, long cpus) {
        return SampleRuns.completed(id, START, START + HOUR)
                .setAccount(account)
                .setCpus(cpus)
                .setGpus(0L);
    }
}
