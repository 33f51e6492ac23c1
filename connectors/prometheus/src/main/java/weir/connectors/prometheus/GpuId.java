package weir.connectors.prometheus;

import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * One of a node's GPUs.
 *
 * @param slice tells apart the MIG slices of one card, which share its number
 */
record GpuId(String number, String slice) {
    static GpuId of(ExporterKind exporter, Map<String, String> labels) {
        boolean jobstats = exporter == ExporterKind.JOBSTATS;
        String number = labels.getOrDefault(jobstats ? "minor_number" : "gpu", "0");
        return new GpuId(
                number, jobstats ? labels.getOrDefault("GPU_I_ID", labels.getOrDefault("uuid", "")) : slice(labels));
    }

    /** CEEMS' scrape configuration gives two labels of dcgm-exporter the names that its own series use. */
    static String card(Map<String, String> labels) {
        return labels.getOrDefault("gpuuuid", labels.getOrDefault("UUID", ""));
    }

    static String slice(Map<String, String> labels) {
        return labels.getOrDefault("gpuiid", labels.getOrDefault("GPU_I_ID", ""));
    }

    /** A GPU goes by its number, as in jobstats. Several slices of card 1 become 1.0, 1.1 and so on. */
    String nameAmong(Collection<GpuId> all) {
        List<String> slices = all.stream()
                .filter(other -> other.number.equals(number))
                .map(GpuId::slice)
                .sorted()
                .toList();
        return slices.size() == 1 ? number : number + "." + slices.indexOf(slice);
    }
}
