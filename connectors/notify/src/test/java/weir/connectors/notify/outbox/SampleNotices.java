package weir.connectors.notify.outbox;

import static weir.schemas.slurm.Size.GIB;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import weir.schemas.Events;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Run;

/** Notices as the dispatcher writes them. */
public final class SampleNotices {
    /** Monday 2 March 2026, 09:00:00 UTC. */
    public static final long SUBMITTED = 1_772_442_000;

    private SampleNotices() {}

    /** Ada's job, which waited five minutes and used its one hour well. */
    public static Run.Builder completed(long jobId) {
        return Run.newBuilder()
                .setRunKey("lab/" + jobId + "/" + SUBMITTED)
                .setCluster("lab")
                .setJobId(jobId)
                .setDisplayId(Long.toString(jobId))
                .setState("COMPLETED")
                .setComplete(true)
                .setJobName("align")
                .setUserName("ada")
                .setUid(1001L)
                .setAccount("physics")
                .setPartition("cpu")
                .setWorkDir("/home/ada")
                .setStdOut("slurm-%j.out")
                .setExitCode(0L)
                .setExitSignal(0L)
                .setSubmitTime(SUBMITTED)
                .setStartTime(SUBMITTED + 300)
                .setEndTime(SUBMITTED + 3900)
                .setElapsedSeconds(3600L)
                .setTimeLimitMinutes(90L)
                .setNodeList("c1")
                .setNodes(1L)
                .setCpus(4L)
                .setMemoryBytes(8 * GIB)
                .setTotalCpuMicros(12_960_000_000L)
                .setMemoryUsedBytes(6 * GIB)
                .setCpuEfficiency(90.0)
                .setMemoryEfficiency(75.0)
                .setTimeEfficiency(66.67);
    }

    public static Run.Builder task(long arrayJobId, long task) {
        return completed(arrayJobId + task)
                .setArrayJobId(arrayJobId)
                .setArrayTaskId(task)
                .setDisplayId(arrayJobId + "_" + task);
    }

    public static Notice notice(MailType type, String recipients, Run.Builder builder) {
        Run run = builder.build();
        MailRequest request = MailRequest.newBuilder()
                .setId(UUID.randomUUID().toString())
                .setCluster(run.getCluster())
                .setJobId(run.getJobId())
                .setStamp(Events.stampOfSecond(SUBMITTED + 3900))
                .setType(type)
                .setRecipients(recipients)
                .setSubject("Slurm Job_id=" + run.getJobId())
                .setJobName(run.getJobName())
                .setState(run.getState())
                .setArrayJobId(run.getArrayJobId())
                .setArrayTaskId(run.getArrayTaskId())
                .setHetJobId(run.getHetJobId())
                .setEnv(new HashMap<>(Map.of("SLURM_JOB_USER", run.getUserName())))
                .build();
        return new Notice(request, List.of(run), null, List.of(), null, null);
    }

    public static Outgoing outgoing(Notice notice) {
        return new Outgoing(notice.getRequest().getId(), SUBMITTED + 3905, notice);
    }

    public static Outgoing ended(String recipients, Run.Builder run) {
        return outgoing(notice(MailType.ENDED, recipients, run));
    }
}
