package weir.deploy.tests.testing;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import weir.connectors.slurm.spool.Call;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.streams.fold.SampleEvents;

/** Finished jobs of the cluster "lab" in any number, each of ten minutes on two CPUs, a few hours ago. */
public final class MadeUpJobs {
    public static final long CPU_SECONDS = 1200;

    private final long origin = Instant.now().minus(Duration.ofHours(6)).getEpochSecond() - SampleEvents.T0;

    public Event started(long id) {
        return SampleEvents.running(id, submit(id), submit(id) + 5, submit(id) + 6, row -> own(id, row));
    }

    public Event ended(long id) {
        return SampleEvents.ended(id, submit(id), submit(id) + 5, submit(id) + 605, row -> own(id, row));
    }

    public Event summary(long id) {
        return SampleEvents.summary(id, submit(id), submit(id) + 5);
    }

    public MailRequest mail(long id) {
        MailRequest request = SampleEvents.mail(MailType.ENDED, id, submit(id) + 605);
        request.setRecipients("user" + id + "@example.org");
        return request;
    }

    /** The calls of EpilogSlurmctld and MailProg at the job's end. Neither says how it ended. */
    public List<Call> endCalls(long id) {
        Instant end = Instant.ofEpochSecond(SampleEvents.T0 + submit(id) + 605);
        String job = Long.toString(id);
        return List.of(
                new Call(
                        end,
                        List.of(),
                        Map.of(
                                "SLURM_SCRIPT_CONTEXT",
                                "epilog_slurmctld",
                                "SLURM_CLUSTER_NAME",
                                "lab",
                                "SLURM_JOB_ID",
                                job)),
                new Call(
                        end,
                        List.of("-s", "Slurm Job_id=" + id + " Name=sim Ended", "user" + id + "@example.org"),
                        Map.of("SLURM_CLUSTER_NAME", "lab")));
    }

    /** SQL that leaves the jobs 1 to {@code last}, and no others, in Slurm's tables. */
    public String rows(long last) {
        return """
                TRUNCATE lab_job_table; TRUNCATE lab_step_table; TRUNCATE lab_suspend_table;
                INSERT INTO lab_job_table (job_db_inx, id_job, state, flags, job_name, id_user, account, `partition`,
                    nodelist, nodes_alloc, tres_alloc, timelimit, time_submit, time_eligible, time_start, time_end)
                SELECT seq, seq, 3, 16, 'sim', 20000 + seq MOD 7, CONCAT('group', seq MOD 3), 'cpu',
                    'c1', 1, '1=2,2=1024,4=1', 10, submit, submit, submit + 5, submit + 605
                FROM (SELECT seq, %d + seq MOD 7200 AS submit FROM seq_1_to_%d) jobs;
                INSERT INTO lab_step_table (job_db_inx, id_step, step_name, state, time_start, time_end, user_sec)
                SELECT job_db_inx, -5, 'batch', 3, time_start, time_end, 600 FROM lab_job_table
                """.formatted(SampleEvents.T0 + origin, last);
    }

    private long submit(long id) {
        return origin + id % 7200;
    }

    private static void own(long id, AccountingRow row) {
        row.setUserName("user" + id % 7);
        row.setUid(20_000 + id % 7);
        row.setAccount("group" + id % 3);
        row.setPartition("cpu");
    }
}
