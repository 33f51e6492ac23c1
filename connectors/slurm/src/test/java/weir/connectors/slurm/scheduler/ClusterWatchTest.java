package weir.connectors.slurm.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.relay.dbd.Release;

class ClusterWatchTest {
    private Instant now = Instant.parse("2026-03-02T12:00:00Z");
    private CannedSlurm slurm;
    private ClusterWatch watch;

    @BeforeEach
    void create(@TempDir Path dir) {
        slurm = new CannedSlurm(dir)
                .script("scontrol", """
                case $* in
                  *config) printf '%s\\n' 'ClusterName = lab' 'MinJobAge = 300 sec' 'PrivateData = none' 'SLURM_VERSION = 24.11.5' \\
                    'AccountingStorageType = accounting_storage/slurmdbd' ;;
                  *users) printf 'UserName=%s DefAccount=a DefWckey= AdminLevel=%s\\n' 'eve(7)' Operator 'bob(8)' None ;;
                  *partition) echo 'PartitionName=club AllowGroups=root Hidden=NO Nodes=c[1-2]' ;;
                esac""")
                .prints(
                        "sacctmgr",
                        "PrivateData = none\n\nSlurmDBD configuration:\nPrivateData = jobs,usage\nSLURMDBD_VERSION = 25.05.1\n");
        watch = new ClusterWatch(new SlurmCommands(Optional.of(dir), Duration.ofMinutes(1)), () -> now);
    }

    @Test
    void eachDaemonHasItsOwnReleaseAndPrivateData() throws Exception {
        ClusterRules rules = read().orElseThrow();

        assertThat(rules.slurmctld().privateJobs()).isFalse();
        assertThat(rules.slurmctld().release()).contains(Release.V24_11);
        assertThat(rules.slurmdbd().orElseThrow().privateJobs()).isTrue();
        assertThat(rules.slurmdbd().orElseThrow().release()).contains(Release.V25_05);
        assertThat(rules.operators()).contains(Set.of("eve"));
        assertThat(rules.partitions().orElseThrow())
                .containsEntry("club", new Partition(false, List.of("root"), "c[1-2]"));
        assertThat(rules.members()).containsKey("root");
        assertThat(rules.mayBeFederated()).isFalse();
    }

    @Test
    void slurmConfDoesNotSpeakForASlurmdbdThatIsDown() throws Exception {
        slurm.prints("sacctmgr", "PrivateData = none\n");

        assertThat(read().orElseThrow().slurmdbd()).isEmpty();
    }

    @Test
    void rulesThatCannotBeReadAgainAreTrustedForTwoMinutes() throws Exception {
        read();
        slurm.script("scontrol", "exit 1");

        now = now.plusSeconds(90);
        assertThat(read()).isPresent();
        now = now.plusSeconds(31);
        assertThat(read()).isEmpty();
        assertThat(watch.rules()).isCompletedWithValue(Optional.empty());
    }

    private Optional<ClusterRules> read() throws InterruptedException {
        var rules = watch.rules();
        watch.readWhenWanted();
        return rules.join();
    }
}
