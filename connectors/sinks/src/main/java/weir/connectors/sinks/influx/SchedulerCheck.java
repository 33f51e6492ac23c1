package weir.connectors.sinks.influx;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import weir.schemas.avro.QueueGroup;
import weir.schemas.avro.Sample;
import weir.streams.views.cluster.NodeTotals;
import weir.streams.views.cluster.QueueTotals;
import weir.streams.views.cluster.Samples;

/**
 * TIG's scheduler check: partitions, nodes, responsiveness and sdiag.
 *
 * <p>TIG's own dashboards were made for an earlier layout of its data, with a field {@code count} under a tag
 * {@code type}, and {@code uname} for {@code user}. Those series are written beside the present ones if asked for.
 */
public final class SchedulerCheck {
    private final long nanos;
    private final boolean dashboardSeries;
    private final List<Point> points = new ArrayList<>();

    private SchedulerCheck(long nanos, boolean dashboardSeries) {
        this.nanos = nanos;
        this.dashboardSeries = dashboardSeries;
    }

    /** A failed poll gives no points, and so a gap. */
    public static List<Point> points(Sample sample, Duration step, boolean dashboardSeries) {
        var check = new SchedulerCheck(stamp(sample, step), dashboardSeries);
        if (sample.getFailure() == null) {
            switch (sample.getKind()) {
                case Samples.QUEUE -> check.queue(sample);
                case Samples.NODES -> check.nodes(sample);
                case Samples.SCHEDULER -> check.scheduler(sample);
                default -> {}
            }
        }
        return check.points.stream().filter(Point::hasFields).toList();
    }

    /** The dashboards add up the points of each step, so a second poll in one step must replace the first. */
    static long stamp(Sample sample, Duration step) {
        long time = sample.getSampleTime();
        return (time - time % Math.max(1, step.toSeconds())) * Point.NANOS_PER_SECOND;
    }

    private void queue(Sample sample) {
        point("slurm_responsiveness").fieldIfKnown("squeue_response_seconds", sample.getResponseSeconds());
        var all = new QueueTotals(sample.getQueue());
        Point total = jobs("all", all);
        if (sample.getMaxJobCount() != null) {
            double max = sample.getMaxJobCount();
            total.field("max_jobs", max).field("percent_of_max_jobs", 100.0 * all.jobs() / max);
        }
        all.byPartition(sample.getPartitions()).forEach((partition, jobs) -> {
            jobs(partition, jobs);
            users(partition, "running", jobs.running());
            users(partition, "pending", jobs.pending());
        });
    }

    private Point jobs(String partition, QueueTotals jobs) {
        Point reasons = point("slurm_jobsumdata").tag("partition", partition).tag("type", "pendingbyreason");
        jobs.pending().by(QueueTotals::reason).forEach((reason, some) -> reasons.field(reason, (double) some.jobs()));
        dashboardCount("slurm_jobsumdata", partition, "running", jobs.running().jobs());
        dashboardCount("slurm_jobsumdata", partition, "pending", jobs.pending().jobs());
        return point("slurm_jobsumdata")
                .tag("partition", partition)
                .field("running_jobs", (double) jobs.running().jobs())
                .field("pending_jobs", (double) jobs.pending().jobs())
                .field("total_jobs", (double) jobs.jobs());
    }

    private void users(String partition, String type, QueueTotals jobs) {
        jobs.by(QueueGroup::getUserName)
                .forEach((user, own) -> point("slurm_userjobdata")
                        .tag("partition", partition)
                        .tag("type", type)
                        .tag("user", user)
                        .tag("uname", dashboardSeries ? user : null)
                        .field("count", (double) own.jobs()));
    }

    private void nodes(Sample sample) {
        point("slurm_responsiveness").fieldIfKnown("sinfo_response_seconds", sample.getResponseSeconds());
        NodeTotals all = NodeTotals.of(sample).inAnyPartition();
        activity("slurm_nodesumdata", "all", all);
        all.byPartition().forEach((partition, nodes) -> {
            activity("slurm_nodedata", partition, nodes)
                    .field(
                            "percent_offline",
                            100.0 * nodes.count("offline") / nodes.nodes().size());
            Point states = point("slurm_partition_node_state").tag("partition", partition);
            nodes.countByState().forEach(states::fieldIfKnown);
        });
    }

    private Point activity(String measurement, String partition, NodeTotals nodes) {
        Point point = point(measurement).tag("partition", partition);
        for (String activity : NodeTotals.ACTIVITIES) {
            point.field("nodes_" + activity, (double) nodes.count(activity));
            dashboardCount(measurement, partition, activity, nodes.count(activity));
        }
        return point.field("nodes_total", nodes.nodes().size());
    }

    private void scheduler(Sample sample) {
        Point point = point("slurm_scheduler_data");
        sample.getFigures().forEach((name, value) -> point.fieldIfKnown("slurm_" + name, value));
    }

    private void dashboardCount(String measurement, String partition, String type, long count) {
        if (dashboardSeries) {
            point(measurement).tag("partition", partition).tag("type", type).field("count", (double) count);
        }
    }

    private Point point(String measurement) {
        var point = new Point(measurement, nanos);
        points.add(point);
        return point;
    }
}
