package weir.deploy.api.report;

import java.time.Clock;
import org.jspecify.annotations.Nullable;
import weir.connectors.prometheus.LiveSummaries;
import weir.connectors.runtime.text.Secrets;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.streams.views.report.Reporter;

/**
 * Reports for someone who asks now. Only a job that still runs costs Prometheus a query, and may take seconds.
 *
 * @param live null if the site has no Prometheus
 */
public record Reports(Reporter reporter, @Nullable LiveSummaries live, Clock clock) {
    /** Later they may never come, as for a run that ended before the site gave Weir a Prometheus. */
    private static final long STATISTICS_DUE_SECONDS = 3600;

    public RunReport of(Run run) {
        long now = clock.instant().getEpochSecond();
        Long start = run.getStartTime();

        if (live == null || start == null) {
            return new RunReport(run, reporter.reportAt(run, now));
        }
        if (Runs.ended(run)) {
            return Runs.hasStatistics(run)
                    ? new RunReport(run, reporter.reportAt(run, now))
                    : noting(run, now, whyNoStatistics(run, now));
        }
        LiveSummaries.Answer answer = live.of(run, start);
        Run sampled = answer.addedTo(run);
        String problem = answer.problem();
        return problem == null
                ? new RunReport(sampled, reporter.reportAt(sampled, now))
                : noting(sampled, now, "There are no live figures: " + Secrets.mask(problem) + ".");
    }

    private static String whyNoStatistics(Run run, long now) {
        Long end = run.getEndTime();
        return end != null && now - end < STATISTICS_DUE_SECONDS
                ? "Statistics from Prometheus have not come yet."
                : "Weir has no statistics from Prometheus for this job.";
    }

    private RunReport noting(Run run, long now, String note) {
        return new RunReport(run, reporter.reportAt(run, now).noting(note));
    }
}
