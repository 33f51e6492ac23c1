package weir.streams.fold;

import java.util.ArrayList;
import java.util.List;
import weir.schemas.avro.Event;
import weir.schemas.avro.QueueEntry;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.Tres;
import weir.streams.avro.Facts;
import weir.streams.avro.Phase;

/** Reads a line of squeue. */
final class QueueClaims {
    private QueueClaims() {}

    static List<Claim> of(Event event, QueueEntry entry) {
        var state = JobState.parse(entry.getState())
                .orElseThrow(() -> new IllegalArgumentException("\"" + entry.getState() + "\" is not a job state"));
        var phase = Authority.phaseOf(state);
        var row = Identities.row(entry.getSubmitTime(), null);
        var claims = new ArrayList<Claim>();
        // The wire describes a run when it starts, and squeue's word on the end must not replace that.
        claims.add(new Claim(row, Authority.QUEUE.rank(Phase.PENDING, event), described(entry)));
        if (phase == Phase.PENDING) {
            var reason = new Facts();
            reason.setReason(entry.getReason());
            claims.add(new Claim(row, Authority.QUEUE_REASON.rank(phase, event), reason));
            if (entry.getArrayTasks() != null) {
                // Accounting hears of each change too, so the later word wins.
                var tasks = new Facts();
                tasks.setArrayTasks(entry.getArrayTasks());
                claims.add(new Claim(row, Authority.ACCOUNTING.rank(phase, event), tasks));
            }
        } else if (entry.getNodeList() != null) {
            claims.add(new Claim(row, Authority.QUEUE.rank(Phase.RUNNING, event), started(entry, state)));
        }
        if (phase == Phase.ENDED) {
            claims.add(new Claim(row, Authority.QUEUE.rank(phase, event), ended(entry, state)));
        }
        return claims;
    }

    private static Facts described(QueueEntry entry) {
        var facts = new Facts();
        facts.setArrayJobId(entry.getArrayJobId());
        facts.setArrayTaskId(entry.getArrayTaskId());
        facts.setArrayTasks(entry.getArrayTasks());
        facts.setHetJobId(entry.getHetJobId());
        facts.setHetJobOffset(entry.getHetJobOffset());
        facts.setRestartCount(entry.getRestartCount());
        facts.setJobName(entry.getJobName());
        facts.setUserName(entry.getUserName());
        facts.setUid(entry.getUid());
        facts.setGroupName(entry.getGroupName());
        facts.setGid(entry.getGid());
        facts.setAccount(entry.getAccount());
        facts.setPartition(entry.getPartition());
        facts.setQos(entry.getQos());
        facts.setReservation(entry.getReservation());
        facts.setWckey(entry.getWckey());
        facts.setConstraints(entry.getConstraints());
        facts.setWorkDir(entry.getWorkDir());
        facts.setComment(entry.getComment());
        facts.setTimeLimit(entry.getTimeLimit());
        facts.setEligibleTime(entry.getEligibleTime());

        if (entry.getNodeList() == null && entry.getTres() != null) {
            var requested = Tres.parse(entry.getTres());
            Long memory = requested.memoryBytes();
            facts.setReqTres(entry.getTres());
            facts.setReqCpus(requested.cpus());
            facts.setReqMem(memory == null ? null : Size.format(memory));
        }
        return facts;
    }

    private static Facts started(QueueEntry entry, JobState state) {
        var facts = new Facts();
        facts.setState((state == JobState.SUSPENDED ? state : JobState.RUNNING).name());
        facts.setStartTime(entry.getStartTime());
        facts.setPartition(entry.getPartition());
        facts.setNodeList(entry.getNodeList());
        facts.setAllocTres(entry.getTres());
        return facts;
    }

    private static Facts ended(QueueEntry entry, JobState state) {
        var facts = new Facts();
        facts.setState(state.name());
        facts.setStartTime(entry.getNodeList() == null ? Long.valueOf(0) : entry.getStartTime());
        facts.setEndTime(entry.getEndTime());
        facts.setExitStatus(entry.getExitStatus());
        return facts;
    }
}
