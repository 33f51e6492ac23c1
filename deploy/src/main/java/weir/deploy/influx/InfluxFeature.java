package weir.deploy.influx;

import static weir.deploy.influx.InfluxSettings.CHECKS;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import weir.connectors.influx.DetailCheck;
import weir.connectors.influx.InfluxClient;
import weir.connectors.influx.JobChecks;
import weir.connectors.influx.Point;
import weir.connectors.influx.SchedulerCheck;
import weir.connectors.scheduler.Samples;
import weir.deploy.config.Config;
import weir.deploy.config.Setting;
import weir.deploy.service.Feature;
import weir.deploy.service.Findings;
import weir.deploy.service.Role;
import weir.deploy.service.Service;
import weir.schemas.avro.Run;
import weir.schemas.avro.Sample;

/** Feeds Slurm TIG's four checks to InfluxDB: two from {@code samples} and two from {@code jobs}. */
public final class InfluxFeature implements Feature {
    private static final int RUNS_PER_WRITE = 2500;

    /** One snapshot of a large cluster is some 20,000 points. */
    private static final int SAMPLES_PER_WRITE = 6;

    @Override
    public List<Setting<?>> settings() {
        return InfluxSettings.ALL;
    }

    @Override
    public void validate(Config config) {
        InfluxSettings.target(config);
    }

    @Override
    public void start(Service service) {
        Optional<InfluxClient> client = InfluxSettings.client(service.config());
        if (client.isEmpty() || !service.has(Role.WORKERS)) {
            return;
        }
        var sink = new InfluxSink(client.get(), service.log(), service.metrics());
        service.status().add("influx", sink::status);
        List<String> checks = service.config().get(CHECKS);
        if (checks.contains("efficiency") || checks.contains("accounting")) {
            service.worker("influx-jobs", () -> feedRuns(service, sink));
        }
        if (checks.contains("scheduler") || checks.contains("detail")) {
            service.worker("influx-samples", () -> feedSamples(service, sink));
        }
    }

    @Override
    public void doctor(Config config, Findings findings) {
        Optional<InfluxClient> client = InfluxSettings.client(config);
        try {
            if (client.isPresent()) {
                client.get().checkAccess();
                findings.ok("influx", "InfluxDB takes writes");
            }
        } catch (IOException e) {
            findings.fault(
                    "influx",
                    String.valueOf(e.getMessage()),
                    "check influx.url, the database or bucket, and that the user or token may write to it");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static void feedRuns(Service service, InfluxSink sink) throws InterruptedException {
        try (var inbox = service.log().inbox(service.topics().jobs(), "influx-jobs")) {
            sink.feed(inbox, RUNS_PER_WRITE, run -> points(service.config(), run), () -> true);
        }
    }

    private static void feedSamples(Service service, InfluxSink sink) throws InterruptedException {
        Config config = service.config();
        var parts = new Samples();
        var detail = new DetailCheck(config.get(InfluxSettings.DETAIL_STEP));
        try (var inbox = service.log().inbox(service.topics().samples(), "influx-samples")) {
            sink.feed(
                    inbox,
                    SAMPLES_PER_WRITE,
                    part -> parts.join(part)
                            .map(sample -> points(config, detail, sample))
                            .orElse(List.of()),
                    () -> !parts.midSnapshot());
        }
    }

    private static List<Point> points(Config config, Run run) {
        var points = new ArrayList<Point>();
        if (config.get(CHECKS).contains("efficiency")) {
            JobChecks.efficiency(run).ifPresent(points::add);
        }
        if (config.get(CHECKS).contains("accounting")) {
            JobChecks.accounting(run).ifPresent(points::add);
        }
        return tagged(config, run.getCluster(), points);
    }

    private static List<Point> points(Config config, DetailCheck detail, Sample sample) {
        var points = new ArrayList<Point>();
        if (config.get(CHECKS).contains("scheduler")) {
            points.addAll(SchedulerCheck.points(
                    sample, config.get(InfluxSettings.SCHEDULER_STEP), config.get(InfluxSettings.DASHBOARD_SERIES)));
        }
        if (config.get(CHECKS).contains("detail")) {
            points.addAll(detail.points(sample));
        }
        return tagged(config, sample.getCluster(), points);
    }

    private static List<Point> tagged(Config config, String cluster, List<Point> points) {
        for (Point point : points) {
            config.get(InfluxSettings.TAGS).forEach(point::tag);
            point.tag("cluster", config.get(InfluxSettings.CLUSTER_TAG) ? cluster : null);
        }
        return points;
    }
}
