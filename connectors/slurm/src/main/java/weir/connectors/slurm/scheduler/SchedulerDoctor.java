package weir.connectors.slurm.scheduler;

import java.io.IOException;
import java.time.Instant;
import weir.connectors.runtime.status.Findings;

/** Runs one poll as the service would. */
public final class SchedulerDoctor {
    private SchedulerDoctor() {}

    public static void examine(SchedulerSettings settings, Findings findings) throws InterruptedException {
        if (!settings.isEnabled()) {
            return;
        }
        String remedy = "Make squeue, sinfo, scontrol and sdiag work for Weir's user, or set scheduler.source to none.";
        try {
            SchedulerPoll poll = settings.poll();
            ClusterConfig cluster = poll.config(Instant.now());
            SchedulerPoll.Result result = poll.poll(cluster, Instant.now());
            result.failure()
                    .ifPresentOrElse(
                            failure -> findings.fault("scheduler", failure, remedy),
                            () -> findings.ok("scheduler", "the commands answer for " + cluster.cluster()));
            if (result.queue().getGpusUntracked()) {
                findings.warning(
                        "scheduler",
                        "nodes have GPUs that Slurm does not track, so each job's GPUs are unknown, and count as no GPU-hours",
                        "Add gres/gpu to AccountingStorageTRES in slurm.conf, and restart slurmctld.");
            }
            String user = System.getProperty("user.name");
            if (!poll.showsEveryJob(cluster, user)) {
                findings.warning(
                        "scheduler",
                        "PrivateData=jobs hides other users' jobs from " + user + ", who is no operator",
                        "Run " + Operators.howToAdd(user));
            }
        } catch (IOException e) {
            findings.fault("scheduler", String.valueOf(e.getMessage()), remedy);
        }
    }
}
