package weir.streams.views.waste;

import java.util.Optional;
import weir.schemas.avro.Run;
import weir.schemas.stats.JobSummary;
import weir.streams.views.index.TimeRange;
import weir.streams.views.report.Reporter;
import weir.streams.views.usage.RunFilter;
import weir.streams.views.usage.RunUsage;

/** The waste of runs within one period. It counts the same time as their usage does. */
public record PeriodWaste(Reporter reporter, TimeRange period, RunFilter filter, long now) {
    /** Empty if the run held nothing in that time. */
    public Optional<Waste> of(Run run) {
        long seconds = RunUsage.within(run, period, filter, now).getRunSeconds();
        if (seconds <= 0) {
            return Optional.empty();
        }
        // Unpacking a summary costs more than all the rest, and only its GPUs are needed.
        JobSummary summary = Long.valueOf(0).equals(run.getGpus())
                ? null
                : reporter.summary(run).orElse(null);
        return Optional.of(Waste.of(run, summary, seconds));
    }
}
