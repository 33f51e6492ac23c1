package weir.connectors.sinks.influx;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Tres;

/** TIG's efficiency and accounting checks: one point each for a run that has ended. */
public final class JobChecks {
    private static final double IMPLAUSIBLE_PERCENT = 101;

    /** Slurm's ids have 26 bits; the ones above name the cluster of a federation. */
    private static final long JOB_IDS = 1L << 26;

    /** As many as fit: 14 * 2^26 is just under a billion. */
    private static final long SLOTS_PER_JOB = 14;

    /** InfluxDB's time ends in 2262. */
    private static final long LAST_SECOND = Long.MAX_VALUE / Point.NANOS_PER_SECOND;

    private JobChecks() {}

    /** Like TIG, this leaves out a run with an exit code, with no core time, or with an efficiency of 101% or more. */
    public static Optional<Point> efficiency(Run run) {
        if (!hasRun(run) || !run.getComplete() || run.getElapsedSeconds() == null || run.getCpus() == null) {
            return Optional.empty();
        }
        long coreTime = run.getElapsedSeconds() * run.getCpus();
        if (coreTime == 0
                || (run.getExitCode() != null && run.getExitCode() != 0)
                || (run.getCpuEfficiency() != null && run.getCpuEfficiency() >= IMPLAUSIBLE_PERCENT)
                || (run.getMemoryEfficiency() != null && run.getMemoryEfficiency() >= IMPLAUSIBLE_PERCENT)) {
            return Optional.empty();
        }
        Point point = point("slurm_job_efficiency", run)
                .fieldIfKnown("cpu_efficiency", run.getCpuEfficiency())
                .fieldIfKnown("mem_efficiency", run.getMemoryEfficiency());
        if (run.getTimeLimitMinutes() != null) {
            point.field("walltime_efficiency", 100.0 * span(run) / (60 * run.getTimeLimitMinutes()));
        }
        return Optional.of(point.field("core_time", (double) coreTime).field("jobid", (double) run.getJobId()));
    }

    /** Each requested resource times the run's span. Unlike TIG, this does not charge a job that never started. */
    public static Optional<Point> accounting(Run run) {
        if (!hasRun(run)) {
            return Optional.empty();
        }
        Tres tres = Tres.parse(run.getReqTres() != null ? run.getReqTres() : run.getAllocTres());
        double seconds = span(run);
        Point point = point("slurm_job_accounting_data", run);
        tres.counts().forEach((name, amount) -> point.field(fieldName(name), amount * seconds));
        if (tres.gpus() > 0) {
            point.field("gpu_seconds", tres.gpus() * seconds);
        }
        return Optional.of(point).filter(Point::hasFields);
    }

    /** A point can be written again but not moved, so it waits until its time and tags are known. */
    private static boolean hasRun(Run run) {
        return Runs.state(run).ended()
                && !run.getProvisional()
                && run.getStartTime() != null
                && run.getEndTime() != null
                && Math.abs(run.getEndTime()) < LAST_SECOND
                && (run.getComplete()
                        || (run.getUserName() != null && run.getAccount() != null && run.getPartition() != null));
    }

    private static long span(Run run) {
        return Math.max(0, requireNonNull(run.getEndTime()) - requireNonNull(run.getStartTime()));
    }

    private static String fieldName(String resource) {
        return resource.replace("gres/", "").replace(':', '_').replace('/', '_') + "_seconds";
    }

    /**
     * InfluxDB merges points with equal tags and time, so each run gets its own nanosecond of the second in which it
     * ended. It follows from the run's key, and so is the same on every replay.
     */
    private static Point point(String measurement, Run run) {
        long slot = run.getJobId() % JOB_IDS * SLOTS_PER_JOB + Math.floorMod(Runs.since(run), SLOTS_PER_JOB);
        long offset = Math.floorMod(slot + run.getCluster().hashCode() * 7919L, Point.NANOS_PER_SECOND);
        return new Point(measurement, requireNonNull(run.getEndTime()) * Point.NANOS_PER_SECOND + offset)
                .tag("user", run.getUserName())
                .tag("account", run.getAccount())
                .tag("partition", run.getPartition());
    }
}
