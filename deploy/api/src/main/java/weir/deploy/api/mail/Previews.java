package weir.deploy.api.mail;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.Runs;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.SlurmTime;
import weir.streams.topology.dispatch.ArrayDigests;

/** Makes up the notice that Slurm's call about a job would lead to. */
final class Previews {
    private Previews() {}

    /**
     * @param runs what one job id names in one cluster, oldest first; not empty
     * @param bareId whether the user named no task, so that an array is meant as a whole
     * @param asked null for whatever happened last
     */
    static Notice notice(List<Run> runs, boolean bareId, @Nullable MailType asked, long now) {
        Run newest = runs.get(runs.size() - 1);
        if (bareId && newest.getArrayJobId() != null) {
            return summary(runs, newest, asked, now);
        }
        List<Run> attempts = runs.stream()
                .filter(run -> requireNonNullElse(run.getHetJobOffset(), 0L) == 0)
                .toList();
        // A recurring job is always pending again, and the run before is the one to tell of.
        Run run = attempts.stream()
                .filter(it -> asked != MailType.REQUEUED || Runs.state(it) == JobState.REQUEUED)
                .filter(it -> Runs.state(it) != JobState.PENDING)
                .max(Runs.BY_AGE)
                .orElse(newest);
        List<Run> components = run.getHetJobId() == null
                ? List.of(run)
                : runs.stream()
                        .filter(it -> it.equals(run)
                                || (it.getJobId() != run.getJobId()
                                        && Objects.equals(it.getStartTime(), run.getStartTime())))
                        .sorted(Comparator.comparingLong(it -> requireNonNullElse(it.getHetJobOffset(), 0L)))
                        .toList();
        return new Notice(
                request(run, requireNonNullElse(asked, latestEvent(run)), now),
                components,
                null,
                List.of(),
                null,
                null);
    }

    private static Notice summary(List<Run> runs, Run newest, @Nullable MailType asked, long now) {
        var digest = ArrayDigests.of(Runs.leader(newest), runs, null);
        MailRequest request = request(
                newest,
                requireNonNullElse(asked, digest.getFailedTasks() == null ? MailType.ENDED : MailType.FAILED),
                now);
        request.setArraySummary(true);
        return new Notice(request, List.of(newest), digest, List.of(), null, null);
    }

    private static MailType latestEvent(Run run) {
        return switch (Runs.state(run)) {
            case PENDING, RUNNING, SUSPENDED, RESIZING -> MailType.BEGAN;
            case COMPLETED, CANCELLED, COMPLETING -> MailType.ENDED;
            case REQUEUED -> MailType.REQUEUED;
            default -> MailType.FAILED;
        };
    }

    private static MailRequest request(Run run, MailType type, long now) {
        var env = new HashMap<String, String>();
        Long start = run.getStartTime();
        Long elapsed = Runs.elapsedSeconds(run, now);
        if (type == MailType.BEGAN && start != null) {
            env.put("SLURM_JOB_QUEUED_TIME", SlurmTime.formatDuration(Math.max(0, start - Runs.since(run))));
        } else if (elapsed != null) {
            env.put("SLURM_JOB_RUN_TIME", SlurmTime.formatDuration(elapsed));
        }
        return MailRequest.newBuilder()
                .setId("preview/" + run.getRunKey() + "/" + type)
                .setCluster(run.getCluster())
                .setJobId(run.getJobId())
                .setStamp(Events.stampOfSecond(
                        requireNonNullElse(type == MailType.BEGAN ? start : run.getEndTime(), now)))
                .setType(type)
                .setRecipients("")
                .setSubject("")
                .setState(type == MailType.BEGAN ? JobState.RUNNING.name() : run.getState())
                .setEnv(env)
                .build();
    }
}
