package weir.connectors.slurm.scheduler;

import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What decides whom Slurm shows which jobs, and in what form. Whatever Slurm did not tell is empty.
 *
 * @param operators also administrators; empty unless Weir's user may see all of them
 * @param members by group, for the groups that partitions name. A user's primary group does not list them.
 */
public record ClusterRules(
        ClusterConfig slurmctld,
        Optional<ClusterConfig> slurmdbd,
        Optional<Set<String>> operators,
        Optional<Map<String, Partition>> partitions,
        Map<String, Set<String>> members,
        boolean mayBeFederated) {

    /** Whether it is sure that this daemon hides nothing from the user. */
    public boolean isPrivileged(ClusterConfig daemon, String user) {
        return daemon.isSuperuser(user)
                || operators.filter(names -> names.contains(user)).isPresent();
    }
}
