package weir.streams.views.accounts;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableSetMultimap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class AccountTreeTest {
    private final AccountTree tree = new AccountTree(
            Map.of("science", "root", "physics", "science", "optics", "physics", "cs", "science"),
            ImmutableSetMultimap.of("carol", "physics", "carol", "elsewhere", "dean", "root"));

    @Test
    void coordinatorHasHerAccountAndThoseBelowIt() {
        assertThat(List.of("root", "science", "physics", "optics", "cs", "Physics", "unheard-of", ""))
                .filteredOn(account -> tree.isCoordinatedBy("carol", account))
                .containsExactly("physics", "optics");
        assertThat(tree.isCoordinatedBy("dean", "optics")).isTrue();
        assertThat(tree.isCoordinatedBy("alice", "optics")).isFalse();
    }

    @Test
    void roleCountsOnlyOnAClusterThatHasTheAccount() {
        assertThat(tree.isCoordinatedBy("carol", "elsewhere")).isFalse();
    }

    @Test
    void circleOfParentsEnds() {
        var damaged = new AccountTree(Map.of("a", "b", "b", "a"), ImmutableSetMultimap.of());

        assertThat(damaged.lineage("a")).containsExactly("a", "b");
    }

    @Test
    void logKeepsTheTreeAndWhetherItsCoordinatorsAreKnown() {
        assertThat(List.of(tree, tree.withoutCoordinators(), AccountTree.UNKNOWN))
                .allSatisfy(kept -> assertThat(AccountTree.FACT
                                .decode()
                                .apply(AccountTree.FACT.encode().apply(kept)))
                        .isEqualTo(kept));
    }
}
