package weir.connectors.slurm.spool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The single-valued lines of slurm.conf and the files it includes. Keys ignore case, as they do for Slurm. */
final class SlurmConf {
    private static final Pattern SETTING = Pattern.compile("(\\w+)\\s*=\\s*(?:\"([^\"]*)\"|(\\S+))");
    private static final Pattern INCLUDE = Pattern.compile("(?i)\\s*include\\s+(\\S+)\\s*");
    private static final int DEEPEST_INCLUDE = 10;

    private final ListMultimap<String, String> values = ArrayListMultimap.create();

    SlurmConf(Path file) throws IOException {
        read(file.toAbsolutePath(), 0);
    }

    static Path location(Map<String, String> environment) {
        return Path.of(environment.getOrDefault("SLURM_CONF", "/etc/slurm/slurm.conf"));
    }

    /** Newer releases allow several prologs and epilogs. */
    List<String> all(String key) {
        return values.get(key.toLowerCase(Locale.ROOT));
    }

    String last(String key, String fallback) {
        List<String> all = all(key);
        return all.isEmpty() ? fallback : all.get(all.size() - 1);
    }

    private void read(Path file, int depth) throws IOException {
        if (depth > DEEPEST_INCLUDE) {
            throw new IOException(file + " includes itself");
        }
        for (String line : new String(Files.readAllBytes(file), UTF_8)
                .replaceAll("#.*", "")
                .lines()
                .toList()) {
            Matcher include = INCLUDE.matcher(line);
            if (include.matches()) {
                Path pattern = file.resolveSibling(include.group(1).replace("%c", last("ClusterName", "")));
                try (DirectoryStream<Path> files = Files.newDirectoryStream(
                        requireNonNull(pattern.getParent()),
                        pattern.getFileName().toString())) {
                    for (Path included : files) {
                        read(included, depth + 1);
                    }
                }
            }
            SETTING.matcher(line)
                    .results()
                    .forEach(setting -> values.put(
                            setting.group(1).toLowerCase(Locale.ROOT),
                            setting.group(setting.group(2) == null ? 3 : 2)));
        }
    }
}
