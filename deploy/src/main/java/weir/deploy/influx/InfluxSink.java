package weir.deploy.influx;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.influx.InfluxClient;
import weir.connectors.influx.Point;
import weir.connectors.log.Backoff;
import weir.connectors.log.Inbox;
import weir.connectors.log.Log;
import weir.deploy.config.Secrets;

/** Writes the points of a topic's records, and commits a record only once InfluxDB has answered for them. */
final class InfluxSink {
    private static final Logger logger = LoggerFactory.getLogger(InfluxSink.class);
    private static final Backoff BACKOFF = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(30));

    private final InfluxClient client;
    private final Log log;
    private final Counter written;
    private final Counter refusals;
    private volatile @Nullable String failure;

    InfluxSink(InfluxClient client, Log log, PrometheusRegistry metrics) {
        this.client = client;
        this.log = log;
        written = Counter.builder()
                .name("weir_influx_points_total")
                .help("Points sent to InfluxDB and answered.")
                .register(metrics);
        refusals = Counter.builder()
                .name("weir_influx_refusals_total")
                .help("Writes of which InfluxDB refused some or all points for good. They are in the topic rejected.")
                .register(metrics);
        GaugeWithCallback.builder()
                .name("weir_influx_up")
                .help("0 while writes to InfluxDB fail and are being tried again.")
                .callback(value -> value.call(failure == null ? 1 : 0))
                .register(metrics);
    }

    String status() {
        String trouble = failure;
        return trouble != null
                ? "retrying: " + trouble
                : written.getLongValue() + " points written, " + refusals.getLongValue() + " refusals";
    }

    /** @param canCommit false while {@code points} holds back records whose points are still to come */
    <V> void feed(Inbox<V> inbox, int batch, Function<V, List<Point>> points, BooleanSupplier canCommit)
            throws InterruptedException {
        while (!Thread.currentThread().isInterrupted()) {
            var due = new ArrayList<Point>();
            for (var entry : inbox.poll(batch, Duration.ofSeconds(10))) {
                if (entry.value() != null) {
                    due.addAll(points.apply(entry.value()));
                }
            }
            // Only a revocation from here on takes these records away.
            inbox.wasRevoked();
            if ((due.isEmpty() || write(due, inbox)) && canCommit.getAsBoolean()) {
                inbox.commitAll();
            }
        }
    }

    /** False if the records went to another instance first. */
    private boolean write(List<Point> points, Inbox<?> inbox) throws InterruptedException {
        for (int failures = 1; !inbox.wasRevoked(); failures++) {
            try {
                client.write(points).forEach(this::setAside);
                log.flush();
                written.inc(points.size());
                if (failure != null) {
                    logger.info("InfluxDB takes writes again");
                }
                failure = null;
                return true;
            } catch (IOException e) {
                String reason = Secrets.mask(String.valueOf(e.getMessage()));
                if (failure == null) {
                    logger.warn("Cannot write to InfluxDB, and will keep trying: {}", reason);
                }
                failure = reason;
                inbox.idle(BACKOFF.delay(failures));
            }
        }
        return false;
    }

    private void setAside(InfluxClient.Refusal refusal) {
        logger.warn("InfluxDB refused points: {}", refusal.reason());
        refusals.inc();
        log.reject(
                "influx", refusal.reason(), String.join("\n", refusal.lines()).getBytes(UTF_8));
    }
}
