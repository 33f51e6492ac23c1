package weir.connectors.slurm.scheduler;

import com.google.common.base.Strings;
import com.google.common.primitives.Longs;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.QueueEntry;
import weir.schemas.slurm.ExitStatus;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.SlurmTime;

/** Turns lines of squeue into the records of the log. */
final class QueueEntries {

    private QueueEntries() {}

    /** False while squeue hides the state behind COMPLETING or STAGE_OUT, and for a federation's spare copy. */
    static boolean hasKnownState(QueuedJob job) {
        boolean ended = job.ended() && !job.state().equals(JobState.REVOKED.name()) && job.number(SqueueColumn.END) > 0;
        return job.submitTime() > 0
                && (job.pending() || job.running() || ended || job.state().equals(JobState.SUSPENDED.name()));
    }

    static QueueEntry of(QueuedJob job, @Nullable String groupName) {
        var entry = new QueueEntry();
        entry.setSubmitTime(job.submitTime());
        entry.setState(job.state());
        entry.setReason(job.pending() ? job.reason() : "");
        entry.setArrayTaskId(job.arrayTaskId());
        entry.setArrayTasks(job.arrayTasks());
        entry.setArrayJobId(job.arrayTaskId() != null || job.arrayTasks() != null ? Long.valueOf(job.leader()) : null);
        entry.setHetJobOffset(job.hetJobOffset());
        entry.setHetJobId(job.hetJobOffset() != null ? Long.valueOf(job.leader()) : null);
        entry.setRestartCount(Longs.tryParse(job.text(SqueueColumn.RESTARTS)));
        entry.setUid(Longs.tryParse(job.text(SqueueColumn.UID)));
        entry.setGid(Longs.tryParse(job.text(SqueueColumn.GID)));
        entry.setGroupName(groupName);
        entry.setJobName(text(job, SqueueColumn.NAME));
        entry.setUserName(text(job, SqueueColumn.USER));
        entry.setAccount(text(job, SqueueColumn.ACCOUNT));
        entry.setPartition(text(job, SqueueColumn.PARTITION));
        entry.setQos(text(job, SqueueColumn.QOS));
        entry.setReservation(text(job, SqueueColumn.RESERVATION));
        entry.setWckey(text(job, SqueueColumn.WCKEY));
        entry.setConstraints(text(job, SqueueColumn.CONSTRAINTS));
        entry.setWorkDir(text(job, SqueueColumn.WORK_DIR));
        entry.setComment(text(job, SqueueColumn.COMMENT));

        entry.setTimeLimit(SlurmTime.parseTimeLimit(job.text(SqueueColumn.TIME_LIMIT)));
        // Accounting does not count the time behind an array's limit as waiting.
        entry.setEligibleTime(job.reason().equals("JobArrayTaskLimit") ? 0 : job.eligibleTime());
        entry.setTres(job.tres().counts().isEmpty() ? null : job.tres().toString());
        if (!job.pending() && !job.nodeList().isEmpty()) {
            entry.setNodeList(job.nodeList());
            entry.setStartTime(job.startTime());
        }
        if (job.ended()) {
            entry.setEndTime(job.number(SqueueColumn.END));
            entry.setExitStatus(exitStatus(job.text(SqueueColumn.EXIT_CODE)));
        }
        return entry;
    }

    private static @Nullable String text(QueuedJob job, SqueueColumn column) {
        return Strings.emptyToNull(job.text(column));
    }

    private static @Nullable String exitStatus(String text) {
        Long status = Longs.tryParse(text);
        return (status != null ? Optional.of(ExitStatus.ofWaitStatus(status)) : ExitStatus.parse(text))
                .map(ExitStatus::toString)
                .orElse(null);
    }
}
