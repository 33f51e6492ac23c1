package weir.deploy.api.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.Test;
import weir.connectors.prometheus.LiveSummaries;
import weir.connectors.prometheus.Prometheus;
import weir.connectors.prometheus.PrometheusSettings;
import weir.connectors.prometheus.Summarizer;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Throttle;
import weir.streams.views.index.SampleRuns;
import weir.streams.views.report.Reporter;

class ReportsTest {
    private static final long NOW = 1_780_100_000;
    private static final Clock CLOCK = Clock.fixed(Instant.ofEpochSecond(NOW), ZoneOffset.UTC);

    @Test
    void statisticsArePromisedOnlySoonAfterTheEnd() {
        assertThat(notesOfRunThatEnded(NOW - 3599)).contains("Statistics from Prometheus have not come yet.");
        assertThat(notesOfRunThatEnded(NOW - 3600))
                .contains("Weir has no statistics from Prometheus for this job.")
                .noneMatch(note -> note.contains("yet"));
    }

    private static List<String> notesOfRunThatEnded(long end) {
        // Prometheus is never asked about an ended run.
        PrometheusSettings settings = PrometheusSettings.read(
                        Config.of(PrometheusSettings.ALL, "prometheus.url=http://127.0.0.1:1"))
                .orElseThrow();
        var summarizer = new Summarizer(new Prometheus(settings.endpoint(), time -> {}), settings.summarizer());
        var live = new LiveSummaries(summarizer, new Throttle(Rate.perSecond(1), CLOCK), CLOCK);

        return new Reports(Reporter.standard(), live, CLOCK)
                .of(SampleRuns.completed(7, end - 600, end).build())
                .report()
                .notes();
    }
}
