package weir.deploy.api.waiting;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;

/** The little of a run that a waiter keeps, because an array may have a hundred thousand. */
record AwaitedRun(
        String runKey,
        String cluster,
        long jobId,
        String displayId,
        long since,
        JobState state,
        boolean started,
        @Nullable Long end,
        @Nullable Long task,
        @Nullable String waitingTasks,
        @Nullable String reason,
        @Nullable String nodeList,
        @Nullable String exitCode,
        boolean provisional,
        boolean imported) {
    static final Comparator<AwaitedRun> BY_AGE =
            Comparator.comparingLong(AwaitedRun::since).thenComparing(AwaitedRun::runKey);

    static AwaitedRun of(Run run) {
        JobState state = Runs.state(run);
        boolean started = run.getStartTime() != null
                || switch (state) {
                    case RUNNING, SUSPENDED, COMPLETING, COMPLETED, TIMEOUT, OUT_OF_MEMORY, RESIZING -> true;
                    default -> false;
                };
        return new AwaitedRun(
                run.getRunKey(),
                run.getCluster(),
                run.getJobId(),
                run.getDisplayId(),
                Runs.since(run),
                state,
                started,
                run.getEndTime(),
                run.getArrayTaskId(),
                run.getArrayTaskId() == null ? run.getArrayTasks() : null,
                state == JobState.PENDING && !"None".equals(run.getReason()) ? run.getReason() : null,
                run.getNodeList(),
                state.ended() && run.getExitCode() != null
                        ? run.getExitCode() + ":" + Objects.requireNonNullElse(run.getExitSignal(), 0L)
                        : null,
                run.getProvisional(),
                run.getImported());
    }

    /** For people: 7_2 PENDING (Resources). It changes only when there is news. */
    String summary() {
        String detail = switch (state) {
            case PENDING -> reason == null ? "" : " (" + reason + ")";
            case RUNNING -> nodeList == null ? "" : " on " + nodeList;
            case FAILED -> exitCode == null ? "" : " (exit code " + exitCode + ")";
            default -> "";
        };
        return displayId + " " + state + detail;
    }

    Map<String, @Nullable Object> json() {
        var json = new LinkedHashMap<String, @Nullable Object>();
        json.put("run_key", runKey);
        json.put("cluster", cluster);
        json.put("job_id", jobId);
        json.put("display_id", displayId);
        json.put("state", state.name());
        json.put("started", started);
        json.put("reason", reason);
        json.put("node_list", nodeList);
        json.put("exit_code", exitCode);
        json.put("summary", summary());
        return json;
    }
}
