package weir.connectors.prometheus;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import weir.schemas.avro.Run;
import weir.streams.views.alerts.GpuSampler;
import weir.streams.views.waste.RunCurves;

/** Gives the rules about running jobs their curves. */
public record PrometheusSampler(GpuCurves source) implements GpuSampler {
    @Override
    public Map<String, RunCurves> curves(List<Run> runs, long from, long to, long step)
            throws PrometheusException, InterruptedException {
        List<RunInterval> windows = runs.stream()
                .map(run -> new RunInterval(
                        run,
                        Math.max(from, requireNonNullElse(run.getStartTime(), from)),
                        Math.min(to, requireNonNullElse(run.getEndTime(), to))))
                .filter(window -> window.seconds() > 0)
                .toList();
        return source.curves(windows, step).stream()
                .collect(Collectors.toMap(curves -> curves.run().getRunKey(), curves -> curves));
    }
}
