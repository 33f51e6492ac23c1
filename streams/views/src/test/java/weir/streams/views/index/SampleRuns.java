package weir.streams.views.index;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;

/** Runs as the ledger would publish them, for tests of what reads the index. */
public final class SampleRuns {
    private SampleRuns() {}

    public static Run.Builder pending(long jobId, long submit) {
        return Run.newBuilder()
                .setRunKey(new RunKey("lab", jobId, submit, false).toString())
                .setCluster("lab")
                .setJobId(jobId)
                .setDisplayId(Long.toString(jobId))
                .setDbIndex(Long.toString(jobId))
                .setState("PENDING")
                .setJobName("job" + jobId)
                .setUserName("alice")
                .setUid(1001L)
                .setAccount("physics")
                .setPartition("cpu")
                .setSubmitTime(submit)
                .setEligibleTime(submit);
    }

    public static Run.Builder running(long jobId, long submit, long start) {
        return pending(jobId, submit)
                .setState("RUNNING")
                .setStartTime(start)
                .setNodeList("c1")
                .setNodes(1L)
                .setCpus(1L);
    }

    public static Run.Builder completed(long jobId, long submit, long end) {
        return running(jobId, submit, submit)
                .setState("COMPLETED")
                .setEndTime(end)
                .setElapsedSeconds(end - submit)
                .setExitCode(0L)
                .setExitSignal(0L);
    }

    public static Run.Builder task(Run.Builder run, long arrayJobId, long task) {
        return run.setArrayJobId(arrayJobId).setArrayTaskId(task).setDisplayId(arrayJobId + "_" + task);
    }

    public static Step.Builder step(Run run, String stepId) {
        return Step.newBuilder()
                .setRunKey(run.getRunKey())
                .setCluster(run.getCluster())
                .setJobId(run.getJobId())
                .setStepId(stepId)
                .setStartTime(run.getStartTime());
    }

    public static void put(RunIndex index, Run.Builder... runs) {
        put(index, List.of(runs).stream().map(Run.Builder::build).toList());
    }

    public static void put(RunIndex index, List<Run> runs) {
        var byKey = new HashMap<String, IndexUpdate<Run>>();
        runs.forEach(run -> byKey.put(run.getRunKey(), new IndexUpdate<>(run, 1000 * Runs.since(run))));
        index.applyRuns(byKey, index.offsets().jobs());
    }

    public static void remove(RunIndex index, Run run) {
        index.applyRuns(
                Map.of(run.getRunKey(), new IndexUpdate<>(null, 0)),
                index.offsets().jobs());
    }
}
