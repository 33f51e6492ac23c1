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

    public RunReport of(Run run) {
        long now = clock.instant().getEpochSecond();
        Long start = run.getStartTime();

        if (live == null || start == null) {
            return new RunReport(run, reporter.reportAt(run, now));
        }
        if (Runs.ended(run)) {
            return Runs.hasStatistics(run)
                    ? new RunReport(run, reporter.reportAt(run, now))
                    : noting(run, now, "Statistics from Prometheus have not come yet.");
        }
        LiveSummaries.Answer answer = live.of(run, start);
        Run sampled = answer.addedTo(run);
        String problem = answer.problem();
        return problem == null
                ? new RunReport(sampled, reporter.reportAt(sampled, now))
                : noting(sampled, now, "There are no live figures: " + Secrets.mask(problem) + ".");
    }

    private RunReport noting(Run run, long now, String note) {
        return new RunReport(run, reporter.reportAt(run, now).noting(note));
    }
}
