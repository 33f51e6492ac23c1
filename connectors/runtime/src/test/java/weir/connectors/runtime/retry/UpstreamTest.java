package weir.connectors.runtime.retry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.status.Monitoring;

class UpstreamTest {
    private Instant now = Instant.parse("2026-03-02T12:00:00Z");

    @Test
    void pausesDoubleWithJitterAndOneAnswerEndsTheOutage() {
        var upstream = new Upstream("influx", new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(8)), () -> now);
        Instant began = now;

        for (long full : List.of(1000L, 2000L, 4000L, 8000L, 8000L)) {
            assertThat(upstream.failed("no connection").toMillis()).isBetween(full * 4 / 5, full);
            now = now.plusMillis(full);
        }
        assertThat(upstream.since()).isEqualTo(began);
        assertThat(Stream.generate(() -> upstream.failed("again")).limit(50).distinct())
                .hasSizeGreaterThan(1);

        upstream.answered();
        assertThat(upstream.isUp()).isTrue();
        assertThat(upstream.failed("once more")).isLessThanOrEqualTo(Duration.ofSeconds(1));
        assertThat(upstream.failures()).isEqualTo(56);
    }

    @Test
    void troubleShowsInTheStatusAndTheMetricsWithoutItsPassword() {
        var monitoring = new Monitoring(Clock.systemUTC());
        Upstream upstream = monitoring.upstream("influx", new Backoff(Duration.ZERO, Duration.ZERO));

        upstream.failed("cannot reach http://ada:hunter22@influx");

        assertThat(upstream.describe(Map.of("sent", 2L))).isEqualTo("2 sent, failing: cannot reach http://***@influx");
        var gauge = (GaugeSnapshot)
                monitoring.registry().scrape("weir_upstream_up"::equals).get(0);
        assertThat(gauge.getDataPoints())
                .extracting(point -> point.getLabels().get("upstream"), GaugeDataPointSnapshot::getValue)
                .containsExactly(tuple("influx", 0.0));
    }

    @Test
    void aWatchShowsAnOutageUntilAProbeSucceeds() {
        var upstream = new Upstream("kafka", new Backoff(Duration.ZERO, Duration.ZERO), () -> now);
        var shown = new ArrayList<String>();

        assertThatThrownBy(() -> upstream.watch(Duration.ZERO, () -> {
                    shown.add(upstream.trouble().orElse("up"));
                    return switch (shown.size()) {
                        case 1 -> throw new IOException("does not answer");
                        case 2 -> "answered";
                        default -> throw new InterruptedException();
                    };
                }))
                .isInstanceOf(InterruptedException.class);

        assertThat(shown).containsExactly("up", "does not answer", "up");
    }

    @Test
    void outageIsWaitedOutAndAnyOtherFaultIsThrown() {
        var upstream = new Upstream("registry", new Backoff(Duration.ZERO, Duration.ZERO), () -> now);

        assertThat(upstream.waitOut(() -> {
                    if (upstream.failures() < 3) {
                        throw new IOException("down");
                    }
                    return "schema";
                }))
                .isEqualTo("schema");
        assertThat(upstream.isUp()).isTrue();
        assertThatThrownBy(() -> upstream.waitOut(() -> Integer.parseInt("x")))
                .isInstanceOf(NumberFormatException.class);
        assertThat(upstream.failures()).isEqualTo(3);
    }
}
