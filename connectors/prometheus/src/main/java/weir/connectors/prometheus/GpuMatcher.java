package weir.connectors.prometheus;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where a run's GPUs may be found: in the series that have a value under a label.
 *
 * @param assignment if the value names no job, the series that says which of those GPUs the run holds
 */
record GpuMatcher(
        ExporterKind exporter,
        String label,
        String value,
        @Nullable Series assignment) {
    /** The exporter's series in percent, and the ratio that stands in for it. */
    static List<String> metrics(ExporterKind exporter) {
        return exporter == ExporterKind.JOBSTATS
                ? List.of("nvidia_gpu_duty_cycle", "nvidia_gpu_graphics_util_percent")
                : List.of(DcgmTerms.UTILISATION, DcgmTerms.ENGINE_ACTIVE);
    }

    static String cluster(ExporterKind exporter, String name) {
        return exporter == ExporterKind.JOBSTATS ? Selector.cluster(name) : Selector.clusterIfAny(name);
    }

    /** Whether a series that has the label's value is of a GPU that the run holds. */
    boolean covers(Map<String, String> labels) {
        if (assignment == null) {
            return true;
        }
        return exporter == ExporterKind.CEEMS
                ? GpuId.slice(labels).equals(GpuId.slice(assignment.labels()))
                : GpuId.of(exporter, labels).equals(GpuId.of(exporter, assignment.labels()));
    }
}
