package weir.deploy.server.demo.madeup;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import java.util.List;
import java.util.function.Function;
import weir.schemas.slurm.SlurmTime;

/** The table from which the made-up squeue picks its columns: a line of names, one of titles, and one for each job. */
final class MadeUpQueue {
    private record Column(String name, String title, Function<MadeUpJob, Object> value) {}

    private MadeUpQueue() {}

    static String table(List<MadeUpJob> jobs, long now) {
        List<Column> columns = columns(now);
        var table = new StringBuilder(line(columns, Column::name)).append(line(columns, Column::title));
        Lists.reverse(jobs)
                .forEach(job ->
                        table.append(line(columns, column -> column.value().apply(job))));
        return table.toString();
    }

    private static List<Column> columns(long now) {
        return List.of(
                new Column("JobID", "JOBID", MadeUpJob::id),
                new Column("UserID", "UID", job -> job.kind().owner().uid()),
                new Column("JobArrayID", "JOBID", MadeUpJob::id),
                new Column("ArrayJobID", "ARRAY_JOB_ID", MadeUpJob::id),
                new Column("Name", "NAME", job -> job.kind().name()),
                new Column("State", "STATE", MadeUpJob::state),
                new Column("StateCompact", "ST", job -> job.state().abbreviation()),
                new Column("Reason", "REASON", MadeUpJob::reason),
                new Column(
                        "ReasonList",
                        "NODELIST(REASON)",
                        job -> job.start() == 0 ? "(" + job.reason() + ")" : job.nodeList()),
                new Column("UserName", "USER", job -> job.kind().owner().name()),
                new Column("GroupID", "GROUP", job -> MadeUpJob.GID),
                new Column("GroupName", "GROUP", job -> MadeUpJob.GROUP),
                new Column("Account", "ACCOUNT", job -> job.kind().owner().account()),
                new Column("Partition", "PARTITION", job -> job.kind().request().partition()),
                new Column("QOS", "QOS", job -> job.kind().request().qos()),
                new Column(
                        "PriorityLong",
                        "PRIORITY",
                        job -> job.reason().equals(MadeUpScheduler.HELD) ? 0 : Integer.MAX_VALUE - job.id()),
                new Column("WorkDir", "WORK_DIR", MadeUpJob::workDir),
                new Column("RestartCnt", "RESTART_COUNT", job -> 0),
                new Column(
                        "TimeLimit",
                        "TIME_LIMIT",
                        job -> span(job.kind().request().limit().toSeconds())),
                new Column("TimeUsed", "TIME", job -> span(job.secondsAt(now))),
                new Column(
                        "TimeLeft",
                        "TIME_LEFT",
                        job -> span(job.kind().request().limit().toSeconds() - job.secondsAt(now))),
                new Column("SubmitTime", "SUBMIT_TIME", MadeUpJob::submit),
                new Column(
                        "EligibleTime",
                        "ELIGIBLE_TIME",
                        job -> time(job.reason().equals(MadeUpScheduler.HELD) ? 0 : job.submit())),
                new Column("StartTime", "START_TIME", job -> time(job.start())),
                new Column(
                        "EndTime",
                        "END_TIME",
                        job -> time(
                                job.isRunning()
                                        ? job.start()
                                                + job.kind().request().limit().toSeconds()
                                        : job.end())),
                new Column("NodeList", "NODELIST", MadeUpJob::nodeList),
                new Column("NumNodes", "NODES", job -> job.kind().request().nodes()),
                new Column(
                        "NumCPUs",
                        "CPUS",
                        job -> job.kind().request().nodes()
                                * job.kind().request().cpus()),
                new Column("MinCPUs", "MIN_CPUS", job -> job.kind().request().cpus()),
                new Column(
                        "MinMemory", "MIN_MEMORY", job -> job.kind().request().memoryGib() * 1024 + "M"),
                new Column("MinTmpDisk", "MIN_TMP_DISK", job -> 0),
                new Column("Sockets", "SOCKETS_PER_NODE", job -> "*"),
                new Column("Cores", "CORES_PER_SOCKET", job -> "*"),
                new Column("Threads", "THREADS_PER_CORE", job -> "*"),
                new Column("SCT", "S:C:T", job -> "*:*:*"),
                new Column("tres-alloc", "TRES_ALLOC", MadeUpJob::tres),
                new Column("exit_code", "EXIT_CODE", MadeUpJob::exitStatus));
    }

    private static String line(List<Column> columns, Function<Column, Object> cell) {
        return columns.stream().map(cell).map(String::valueOf).collect(joining("|", "", "\n"));
    }

    private static String time(long time) {
        return time == 0 ? "N/A" : Long.toString(time);
    }

    /** Unlike sacct, squeue leaves out leading zeros. */
    private static String span(long seconds) {
        return SlurmTime.formatDuration(seconds).replaceFirst("^(00:)?0?", "");
    }
}
