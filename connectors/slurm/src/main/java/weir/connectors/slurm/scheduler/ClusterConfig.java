package weir.connectors.slurm.scheduler;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the poll needs from {@code scontrol show config}.
 *
 * @param privateJobs squeue shows other users' jobs only to operators
 */
public record ClusterConfig(String cluster, @Nullable Long maxJobCount, boolean privateJobs, String slurmUser) {
    static final List<String> ARGUMENTS = List.of("show", "config");

    static ClusterConfig parse(BufferedReader output) throws IOException {
        var values = new HashMap<String, String>();
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            String[] pair = line.split("=", 2);
            if (pair.length == 2) {
                values.putIfAbsent(pair[0].strip(), pair[1].strip());
            }
        }
        String cluster = values.getOrDefault("ClusterName", "");
        if (cluster.isEmpty()) {
            throw new IOException("scontrol show config gave no ClusterName");
        }
        String maxJobs = values.getOrDefault("MaxJobCount", "");
        return new ClusterConfig(
                cluster,
                maxJobs.matches("\\d{1,18}") ? Long.valueOf(maxJobs) : null,
                values.getOrDefault("PrivateData", "").contains("jobs"),
                values.getOrDefault("SlurmUser", "").split("\\(", 2)[0]);
    }
}
