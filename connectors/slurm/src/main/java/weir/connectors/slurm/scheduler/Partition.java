package weir.connectors.slurm.scheduler;

import com.google.common.base.Splitter;
import java.io.BufferedReader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What decides to whom slurmctld shows a partition's jobs.
 *
 * @param groups its AllowGroups; empty if it is open to all
 * @param nodes a host list, which may be empty
 */
public record Partition(boolean isHidden, List<String> groups, String nodes) {
    static final List<String> ARGUMENTS = List.of("--all", "--oneliner", "show", "partition");

    /** By name. One whose line lacks a key is left out, and so is unknown. */
    static Map<String, Partition> parse(BufferedReader output) {
        var partitions = new HashMap<String, Partition>();
        output.lines().forEach(line -> {
            var values = new HashMap<String, String>();
            Splitter.on(' ')
                    .splitToStream(line)
                    .map(word -> word.split("=", 2))
                    .filter(pair -> pair.length == 2)
                    .forEach(pair -> values.putIfAbsent(pair[0], pair[1]));
            String name = values.get("PartitionName");
            String hidden = values.get("Hidden");
            String groups = values.get("AllowGroups");
            if (name != null && hidden != null && groups != null) {
                partitions.put(
                        name,
                        new Partition(
                                !hidden.equals("NO"),
                                groups.equals("ALL")
                                        ? List.of()
                                        : Splitter.on(',').splitToList(groups),
                                values.getOrDefault("Nodes", "").replace("(null)", "")));
            }
        });
        return Map.copyOf(partitions);
    }
}
