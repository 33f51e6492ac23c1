package weir.connectors.slurm.scheduler;

import com.google.common.primitives.Longs;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.relay.dbd.Release;

/** The configuration that slurmctld or slurmdbd runs with, as {@code scontrol} or {@code sacctmgr} shows it. */
public record ClusterConfig(Map<String, String> values) {
    static final List<String> ARGUMENTS = List.of("show", "config");

    static final List<String> CLUSTER_ARGUMENTS = List.of("-nP", "show", "clusters", "format=cluster");

    private static final String CLUSTERS = "Clusters";
    private static final Pattern RELEASE = Pattern.compile("(\\d\\d)\\.(\\d\\d)\\.");

    static ClusterConfig parse(BufferedReader output) throws IOException {
        ClusterConfig config = of(output.lines());
        if (config.cluster().isEmpty()) {
            throw new IOException("scontrol show config gave no ClusterName");
        }
        return config;
    }

    /** sacctmgr begins with some keys of slurm.conf, and PrivateData is one of them. */
    static ClusterConfig parseSlurmdbd(BufferedReader output) throws IOException {
        ClusterConfig config = of(output.lines().dropWhile(line -> !line.startsWith("SlurmDBD configuration")));
        if (!config.values.containsKey("PrivateData")) {
            throw new IOException("sacctmgr show config gave no PrivateData of slurmdbd");
        }
        return config;
    }

    private static ClusterConfig of(Stream<String> lines) {
        var values = new HashMap<String, String>();
        lines.map(line -> line.split("=", 2))
                .filter(pair -> pair.length == 2)
                .forEach(pair -> values.putIfAbsent(pair[0].strip(), pair[1].strip()));
        return new ClusterConfig(Map.copyOf(values));
    }

    ClusterConfig withClusters(List<String> names) {
        var more = new HashMap<>(values);
        more.put(CLUSTERS, String.join(",", names));
        return new ClusterConfig(Map.copyOf(more));
    }

    /** Whether slurmdbd is sure to keep no other cluster's jobs. */
    public boolean servesOnly(String cluster) {
        return value(CLUSTERS).equals(cluster);
    }

    public String cluster() {
        return value("ClusterName");
    }

    public @Nullable Long maxJobCount() {
        return Longs.tryParse(value("MaxJobCount"));
    }

    /** Whether other users' jobs are shown only to operators and coordinators. */
    public boolean privateJobs() {
        return has("PrivateData", "jobs");
    }

    public String slurmUser() {
        return value("SlurmUser").split("\\(", 2)[0];
    }

    /** Whether the user is root or SlurmUser, who have every right without being operators. */
    public boolean isSuperuser(String user) {
        return user.equals("root") || user.equals(slurmUser());
    }

    /** Such as 24.11.5. */
    public String version() {
        return values.getOrDefault("SLURMDBD_VERSION", value("SLURM_VERSION"));
    }

    /** Empty for one that Weir does not know. */
    public Optional<Release> release() {
        var number = RELEASE.matcher(version());
        String name = number.lookingAt() ? "V" + number.group(1) + "_" + number.group(2) : "";
        return Stream.of(Release.values())
                .filter(release -> release.name().equals(name))
                .findFirst();
    }

    /** Whether a key's value has this word, given in lower case. Slurm too looks for it anywhere in the value. */
    public boolean has(String key, String word) {
        return value(key).toLowerCase(Locale.ROOT).contains(word);
    }

    private String value(String key) {
        return values.getOrDefault(key, "");
    }
}
