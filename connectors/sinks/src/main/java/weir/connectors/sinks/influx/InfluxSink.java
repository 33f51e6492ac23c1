package weir.connectors.sinks.influx;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.prometheus.metrics.core.metrics.Counter;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.avro.specific.SpecificRecord;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.text.Words;
import weir.connectors.runtime.worker.BatchHandler;
import weir.connectors.runtime.worker.BatchQueue;
import weir.connectors.runtime.worker.BatchWorker;
import weir.connectors.runtime.worker.Workers;
import weir.schemas.Topic;
import weir.schemas.avro.Run;
import weir.schemas.avro.Sample;
import weir.streams.views.cluster.Samples;

/**
 * Feeds Slurm TIG's four checks to InfluxDB: two from {@code samples} and two from {@code jobs}. A record is committed
 * only once InfluxDB has answered for its points.
 */
public final class InfluxSink {
    private static final Backoff BACKOFF = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(30));
    private static final int RUNS_PER_WRITE = 2500;
    /** One snapshot of a large cluster is some 20,000 points. */
    private static final int SAMPLES_PER_WRITE = 6;

    private record Item(List<Point> points, List<Position> records) {}

    private final InfluxSettings settings;
    private volatile InfluxClient client;
    private final TopicLog log;
    private final Clock clock;
    private final Upstream upstream;
    private final Counter written;
    private final Counter refusals;

    public InfluxSink(InfluxSettings settings, TopicLog log, Clock clock, Monitoring monitoring) {
        this.settings = settings;
        this.client = new InfluxClient(settings.target(), settings.timeout());
        this.log = log;
        this.clock = clock;
        upstream = monitoring.upstream("influx", BACKOFF);
        written = monitoring.newCounter("weir_influx_points_total", "Points sent to InfluxDB and answered.");
        refusals = monitoring.newCounter(
                "weir_influx_refusals_total",
                "Writes of which InfluxDB refused some or all points for good. They are in the topic rejected.");
        monitoring.gauge(
                "weir_influx_up",
                "0 while writes to InfluxDB fail and are being tried again.",
                () -> upstream.isUp() ? 1 : 0);
        monitoring.status(
                "influx",
                () -> upstream.trouble()
                        .map(reason -> "retrying: " + reason)
                        .orElse(Words.count(written.getLongValue(), "point") + " written, "
                                + Words.count(refusals.getLongValue(), "refusal")));
    }

    public void useLogin(InfluxSettings next) {
        client = new InfluxClient(next.target(), next.timeout());
    }

    public void start(Workers workers) {
        if (!Collections.disjoint(settings.checks(), List.of("efficiency", "accounting"))) {
            start(
                    workers,
                    "influx-jobs",
                    log.topics().jobs(),
                    consumer -> new Handler<>(consumer, RUNS_PER_WRITE, this::points, () -> false));
        }
        if (!Collections.disjoint(settings.checks(), List.of("scheduler", "detail"))) {
            start(workers, "influx-samples", log.topics().samples(), this::sampleHandler);
        }
    }

    private <V extends SpecificRecord> void start(
            Workers workers, String group, Topic<V> topic, Function<GroupConsumer<V>, BatchHandler<V>> handlers) {
        workers.start(group, new BatchWorker<>(() -> log.join(topic, group), handlers, upstream, clock)::run);
    }

    private BatchHandler<Sample> sampleHandler(GroupConsumer<Sample> consumer) {
        var parts = new Samples();
        var detail = new DetailCheck(settings.detailStep());
        return new Handler<>(
                consumer,
                SAMPLES_PER_WRITE,
                part -> parts.join(part).map(sample -> points(detail, sample)).orElse(List.of()),
                parts::midSnapshot);
    }

    private List<Point> points(Run run) {
        var points = new ArrayList<Point>();
        if (settings.checks().contains("efficiency")) {
            JobChecks.efficiency(run).ifPresent(points::add);
        }
        if (settings.checks().contains("accounting")) {
            JobChecks.accounting(run).ifPresent(points::add);
        }
        return tagged(run.getCluster(), points);
    }

    private List<Point> points(DetailCheck detail, Sample sample) {
        var points = new ArrayList<Point>();
        if (settings.checks().contains("scheduler")) {
            points.addAll(SchedulerCheck.points(sample, settings.schedulerStep(), settings.dashboardSeries()));
        }
        if (settings.checks().contains("detail")) {
            points.addAll(detail.points(sample));
        }
        return tagged(sample.getCluster(), points);
    }

    private List<Point> tagged(String cluster, List<Point> points) {
        for (Point point : points) {
            settings.tags().forEach(point::tag);
            point.tag("cluster", settings.clusterTag() ? cluster : null);
        }
        return points;
    }

    private final class Handler<V> implements BatchHandler<V> {
        private final GroupConsumer<V> consumer;
        private final int batchSize;
        private final Function<V, List<Point>> points;
        private final BooleanSupplier midSnapshot;
        private final BatchQueue<Item> batches = new BatchQueue<>();
        private final List<Position> unfinished = new ArrayList<>();

        /** @param midSnapshot true while {@code points} holds back records whose points are still to come */
        Handler(
                GroupConsumer<V> consumer,
                int batchSize,
                Function<V, List<Point>> points,
                BooleanSupplier midSnapshot) {
            this.consumer = consumer;
            this.batchSize = batchSize;
            this.points = points;
            this.midSnapshot = midSnapshot;
        }

        @Override
        public int room() {
            return batches.isEmpty() ? batchSize : 0;
        }

        @Override
        public void add(List<TopicRecord<V>> entries) {
            var items = new ArrayList<Item>();
            for (TopicRecord<V> entry : entries) {
                List<Point> due = Optional.ofNullable(entry.value()).map(points).orElse(List.of());
                unfinished.add(entry.position());
                boolean complete = !midSnapshot.getAsBoolean();
                items.add(new Item(due, complete ? List.copyOf(unfinished) : List.of()));
                if (complete) {
                    unfinished.clear();
                }
            }
            batches.add(items);
        }

        @Override
        public boolean isReady() {
            return !batches.isEmpty();
        }

        @Override
        public boolean serve() throws IOException, InterruptedException {
            boolean hasPoints =
                    batches.first().stream().anyMatch(item -> !item.points().isEmpty());
            batches.serveFirst(this::write, item -> false);
            return hasPoints;
        }

        private void write(List<Item> batch) throws IOException, InterruptedException {
            List<Point> all =
                    batch.stream().flatMap(item -> item.points().stream()).toList();
            for (InfluxClient.Refusal refusal : client.write(all)) {
                refusals.inc();
                log.reject(
                        "influx",
                        refusal.reason(),
                        String.join("\n", refusal.lines()).getBytes(UTF_8));
            }
            written.inc(all.size());
            batch.forEach(item -> item.records().forEach(consumer::done));
        }
    }
}
