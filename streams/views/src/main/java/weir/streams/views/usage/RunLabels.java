package weir.streams.views.usage;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import java.util.SortedMap;
import java.util.TreeMap;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Tres;

/**
 * The names of a run that the topic {@code usage} does not have. Each is empty if it is unknown.
 *
 * @param gpuType one of the run's types, which the caller chooses
 */
public record RunLabels(String qos, String gpuType, String wckey) {
    /** The GPU type of a run without a GPU, and the wckey of a run without one. */
    public static final String NONE = "(none)";

    static final RunLabels UNKNOWN = new RunLabels("", "", "");

    private static final String TYPED_GPU = "gres/gpu:";

    public static RunLabels of(Run run, String gpuType) {
        // Slurm marks a wckey with a star if it is the user's default.
        String wckey = CharMatcher.is('*').trimLeadingFrom(requireNonNullElse(run.getWckey(), ""));
        return new RunLabels(requireNonNullElse(run.getQos(), ""), gpuType, wckey.isEmpty() ? NONE : wckey);
    }

    /** The run's GPUs by type, in at least one entry. Slurm records a type only if AccountingStorageTRES lists it. */
    public static SortedMap<String, Long> gpusByType(Run run) {
        var byType = new TreeMap<String, Long>();
        Long gpus = run.getGpus();
        if (gpus == null || gpus == 0) {
            byType.put(gpus == null ? "" : NONE, 0L);
            return byType;
        }
        long left = gpus;
        for (var entry : Tres.parse(run.getAllocTres()).counts().entrySet()) {
            long count = Math.min(left, entry.getValue());
            if (entry.getKey().startsWith(TYPED_GPU) && count > 0) {
                byType.put(entry.getKey().substring(TYPED_GPU.length()), count);
                left -= count;
            }
        }
        if (left > 0) {
            byType.put("", left);
        }
        return byType;
    }
}
