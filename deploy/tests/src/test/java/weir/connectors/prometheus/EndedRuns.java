package weir.connectors.prometheus;

import java.util.List;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;

/** Completed jobs of four cores on one node, submitted as they started. */
public final class EndedRuns {
    private EndedRuns() {}

    public static Run.Builder of(String cluster, long jobId, long start, long end) {
        return Run.newBuilder()
                .setRunKey(new RunKey(cluster, jobId, start, false).toString())
                .setCluster(cluster)
                .setJobId(jobId)
                .setDisplayId(Long.toString(jobId))
                .setState("COMPLETED")
                .setSubmitTime(start)
                .setStartTime(start)
                .setEndTime(end)
                .setNodes(1L)
                .setGpus(0L);
    }

    /** By accounting it kept one core busy, which is 25%. */
    public static AccountingRow.Builder row(long start, long end) {
        var step = Step.newBuilder()
                .setRunKey("")
                .setCluster("")
                .setJobId(0)
                .setStepId("batch")
                .setState("COMPLETED")
                .setStartTime(start)
                .setEndTime(end)
                .setTasks(1L)
                .setTotalCpuMicros((end - start) * 1_000_000)
                .setTotalRssBytes(1L << 30);
        return AccountingRow.newBuilder()
                .setState("COMPLETED")
                .setJobName("sim")
                .setUserName("ada")
                .setExitStatus("0:0")
                .setSubmitTime(start)
                .setStartTime(start)
                .setEndTime(end)
                .setTimeLimit("60")
                .setAllocTres("cpu=4,mem=8G,node=1")
                .setSteps(List.of(step.build()));
    }

    /** Heard as it happened, not imported. */
    public static Event event(String cluster, long jobId, AccountingRow.Builder row) {
        long time = row.getEndTime() == null ? row.getSubmitTime() : row.getEndTime();
        return Events.ofRow(cluster, jobId, Events.stampOfSecond(time + 1), false, row.build())
                .get(0);
    }
}
