package weir.streams.views.waste;

import java.util.List;
import weir.schemas.avro.Run;

/**
 * The curves of one run's GPUs. There are none if no exporter has samples of it.
 *
 * @param oldestSeconds the age beyond which the newest sample is stale
 */
public record RunCurves(Run run, List<GpuCurve> gpus, long oldestSeconds) {
    /** Between two epoch seconds within the time that was asked for. */
    public GpuUse over(long from, long to) {
        return new GpuUse(
                gpus.stream().map(gpu -> gpu.over(from, to, oldestSeconds)).toList(), run.getGpus());
    }
}
