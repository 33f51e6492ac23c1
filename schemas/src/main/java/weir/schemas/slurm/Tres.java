package weir.schemas.slurm;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Requested or allocated trackable resources, by name. Sizes count in MiB, as in Slurm. Parsing
 * passes over an entry that it cannot read, so that a site's own resource hides none of the others.
 */
public record Tres(SortedMap<String, Long> counts) {
    /** The ids that are the same at every site. */
    public static final Map<String, String> BUILT_IN_NAMES = Map.of(
            "1", "cpu", "2", "mem", "3", "energy", "4", "node", "5", "billing", "6", "fs/disk", "7", "vmem", "8",
            "pages");

    public static final String GPU_UTILISATION = "gres/gpuutil";
    public static final String GPU_MEMORY = "gres/gpumem";

    private static final String GPU = "gres/gpu";
    private static final CharMatcher DIGITS = CharMatcher.inRange('0', '9');

    public Tres {
        counts = Collections.unmodifiableSortedMap(counts);
    }

    /** Reads sacct's form: billing=1,cpu=1,mem=100M,node=1. */
    public static Tres parse(@Nullable String text) {
        var counts = new TreeMap<String, Long>();
        for (String entry : entries(text)) {
            int equals = entry.lastIndexOf('=');
            if (equals > 0) {
                String name = entry.substring(0, equals).strip();
                try {
                    counts.put(name, count(name, entry.substring(equals + 1)));
                } catch (IllegalArgumentException notACount) {
                    counts.remove(name);
                }
            }
        }
        return new Tres(counts);
    }

    /** Reads the form of the wire and the tables, 1=4,2=8192,1001=2. An id without a name stays a number. */
    public static Tres ofIds(@Nullable String text, Map<String, String> namesById) {
        var counts = new TreeMap<String, Long>();
        for (String entry : entries(text)) {
            int equals = entry.indexOf('=');
            String count = entry.substring(equals + 1);
            // "Not set" and "infinite" have twenty digits.
            if (equals > 0 && !count.isEmpty() && count.length() <= 18 && DIGITS.matchesAllOf(count)) {
                String id = entry.substring(0, equals);
                counts.put(namesById.getOrDefault(id, BUILT_IN_NAMES.getOrDefault(id, id)), Long.valueOf(count));
            }
        }
        return new Tres(counts);
    }

    /** The joules in an allocation of the wire or the tables: 0 if it names none, and -1 if they are "not set". */
    public static long consumedEnergy(String ids) {
        for (String entry : entries(ids)) {
            if (entry.startsWith("3=")) {
                return requireNonNullElse(Longs.tryParse(entry.substring(2)), -1L);
            }
        }
        return 0;
    }

    public @Nullable Long cpus() {
        return counts.get("cpu");
    }

    public @Nullable Long nodes() {
        return counts.get("node");
    }

    public @Nullable Long memoryBytes() {
        Long mebibytes = counts.get("mem");
        return mebibytes == null ? null : mebibytes * Size.MIB;
    }

    /** The untyped count or, where a site tracks only typed GPUs, their sum. */
    public long gpus() {
        Long untyped = counts.get(GPU);
        if (untyped != null) {
            return untyped;
        }
        long sum = 0;
        for (var entry : counts.entrySet()) {
            sum += entry.getKey().startsWith(GPU + ":") ? entry.getValue() : 0;
        }
        return sum;
    }

    /** Whether it holds shards of a GPU or a share under MPS, which Slurm does not count as GPUs. */
    public boolean hasPartOfGpu() {
        return !counts.subMap("gres/shard", "gres/shard;").isEmpty()
                || !counts.subMap("gres/mps", "gres/mps;").isEmpty();
    }

    /** As sacct shows it. */
    @Override
    public String toString() {
        var entries = new ArrayList<String>();
        counts.forEach(
                (name, count) -> entries.add(name + "=" + (isSize(name) ? Size.format(count * Size.MIB) : count)));
        // Whole entries, which puts gres/gpu:a100=1 before gres/gpu=1.
        Collections.sort(entries);
        return String.join(",", entries);
    }

    private static String[] entries(@Nullable String text) {
        return text == null || text.isEmpty() ? new String[0] : text.split(",", -1);
    }

    private static long count(String name, String text) {
        return isSize(name) ? Math.round((double) Size.parse(text, Size.MIB) / Size.MIB) : Size.parse(text, 1);
    }

    /** Whether the resource counts in MiB. */
    public static boolean isSize(String name) {
        return name.equals("mem") || name.equals(GPU_MEMORY) || name.startsWith("bb/");
    }
}
