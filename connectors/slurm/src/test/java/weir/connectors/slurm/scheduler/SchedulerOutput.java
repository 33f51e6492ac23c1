package weir.connectors.slurm.scheduler;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.StringReader;
import java.util.List;
import java.util.Map;
import weir.schemas.slurm.HostList;

/** Opens the readers of Slurm's commands to the fuzzer. */
public final class SchedulerOutput {
    private SchedulerOutput() {}

    /** Returns how many hosts the lines stand for, since a short line can rightly name very many. */
    public static long squeue(String text) throws IOException {
        List<QueuedJob> jobs = new Squeue("|").parse(reader(text));
        jobs.stream().filter(QueueEntries::hasKnownState).forEach(job -> QueueEntries.of(job, null));
        new QueueSummary(jobs, RecordedSlurm.TIME.getEpochSecond()).groups();
        long named = 0;
        for (QueuedJob job : jobs) {
            try {
                named += HostList.measure(job.nodeList()).hosts();
            } catch (IllegalArgumentException notExpanded) {
                named++;
            }
        }
        return named;
    }

    public static void nodes(String text) throws IOException {
        ShowNodes.parse(reader(text), Map.of());
    }

    public static void config(String text) throws IOException {
        ClusterConfig.parse(reader(text));
    }

    public static void sinfo(String text) throws IOException {
        Sinfo.parse(reader(text));
    }

    public static void sdiag(String text) throws IOException {
        Sdiag.parse(reader(text));
    }

    static BufferedReader reader(String text) {
        return new BufferedReader(new StringReader(text));
    }
}
