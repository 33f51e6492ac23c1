package weir.connectors.slurm.accounting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.ImmutableSetMultimap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.avro.NodeEvent;
import weir.streams.views.accounts.AccountTree;

/** What one lab cannot show: two clusters, a refusal, and output that makes no sense. */
class SacctmgrRecordsTest {
    private static final String TWO_CLUSTERS = """
            association) printf '%s\\n' 'a|root||' 'a|physics|root|' 'a|optics|physics|' 'a|optics||alice' \\
                'b|root||' 'b|physics|root|' 'b|optics|root|' ;;
            """;

    @TempDir
    Path dir;

    @Test
    void roleThatComesFromAParentOnOneClusterDoesNotReachAnother() throws Exception {
        Map<String, AccountTree> trees = sacctmgr(
                        TWO_CLUSTERS + "account) printf '%s\\n' 'root|' 'physics|carol' 'optics|carol,dave' ;;")
                .accountTrees();

        assertThat(trees.get("a").parents()).isEqualTo(Map.of("physics", "root", "optics", "physics"));
        assertThat(trees.get("a").isCoordinatedBy("carol", "optics")).isTrue();
        assertThat(trees.get("b").isCoordinatedBy("carol", "optics")).isFalse();
        assertThat(trees.get("b").isCoordinatedBy("dave", "optics")).isTrue();
    }

    @Test
    void treeIsKeptWhereTheCoordinatorsArePrivate() throws Exception {
        AccountTree tree = sacctmgr(TWO_CLUSTERS + "account) echo 'Access/permission denied' >&2; exit 1 ;;")
                .accountTrees()
                .get("b");

        assertThat(tree)
                .isEqualTo(
                        new AccountTree(Map.of("physics", "root", "optics", "root"), ImmutableSetMultimap.of(), false));
    }

    @Test
    void reasonMayHoldBarsAndLineFeeds() throws Exception {
        var records = sacctmgr("event) printf '%s\\n' 'c1|100|200|514|root(0)|fan | psu' 'see ticket'"
                + " 'c2|150|Unknown|2049|nobody(4242)|' ;;");

        assertThat(records.nodeEvents("a", 0))
                .containsExactly(
                        new NodeEvent("a", "c1", 100L, 200L, "IDLE+DRAIN", "fan | psu\nsee ticket", "root", false),
                        new NodeEvent("a", "c2", 150L, null, "DOWN+NOT_RESPONDING", null, "4242", false));
    }

    @Test
    void unreadableOutputIsQuoted() throws IOException {
        var records = sacctmgr("event) echo 'Welcome to the cluster' ;;");

        assertThatThrownBy(() -> records.nodeEvents("a", 0)).hasMessageContaining("Welcome to the cluster");
    }

    private SacctmgrRecords sacctmgr(String cases) throws IOException {
        Path script = Files.writeString(dir.resolve("sacctmgr"), "#!/bin/sh\ncase $5 in\n" + cases + "\nesac\n");
        Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
        return new SacctmgrRecords(script.toString(), Duration.ofMinutes(2));
    }
}
