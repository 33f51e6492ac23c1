package weir.streams.fold;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import weir.schemas.Events;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;
import weir.schemas.avro.HookCall;
import weir.schemas.avro.HookKind;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.StatsSummary;
import weir.schemas.avro.Step;
import weir.schemas.slurm.Size;

/** What the sources of the cluster "lab" say. Times are seconds after {@link #T0}. */
public final class SampleEvents {
    public static final long T0 = 1_800_000_000;

    private SampleEvents() {}

    /** As on Slurm 22.05, with no times. */
    public static Event hook(HookKind kind, long jobId, long at) {
        var env = Map.of("SLURM_JOB_NAME", "sim", "SLURM_JOB_UID", "1001", "SLURM_JOB_NODELIST", "c1");
        return Events.of("lab", jobId, stamp(at), new HookCall(kind, env));
    }

    public static Event jobcomp(long jobId, String state, long submit, long start, long end) {
        var env = Map.of(
                "JOBSTATE",
                state,
                "SUBMIT",
                "" + (T0 + submit),
                "START",
                "" + (T0 + start),
                "END",
                "" + (T0 + end),
                "NODES",
                "c1",
                "JOBNAME",
                "sim",
                "UID",
                "1001");
        return Events.of("lab", jobId, stamp(end), new HookCall(HookKind.JOBCOMP, env));
    }

    public static Event pending(long jobId, long submit, long asOf, Consumer<AccountingRow> details) {
        var row = AccountingRow.newBuilder()
                .setState("PENDING")
                .setSubmitTime(T0 + submit)
                .setJobName("sim")
                .setUid(1001L)
                .setTimeLimit("10")
                .build();
        details.accept(row);
        row.setStepCount(row.getSteps().size());
        return Events.of("lab", jobId, stamp(asOf), row);
    }

    public static Event running(long jobId, long submit, long start, long asOf, Consumer<AccountingRow> details) {
        return pending(jobId, submit, asOf, row -> {
            row.setState("RUNNING");
            row.setStartTime(T0 + start);
            row.setNodeList("c1");
            row.setAllocTres("cpu=2,mem=1G,node=1");
            details.accept(row);
        });
    }

    public static Event ended(long jobId, long submit, long start, long end) {
        return ended(jobId, submit, start, end, row -> {});
    }

    /** A completed run whose batch step used one CPU and 512 MiB. */
    public static Event ended(long jobId, long submit, long start, long end, Consumer<AccountingRow> details) {
        return running(jobId, submit, start, end + 1, row -> {
            row.setState("COMPLETED");
            row.setEndTime(T0 + end);
            row.setExitStatus("0:0");
            row.setSteps(List.of(step("batch", (end - start) * 1_000_000, 512 * Size.MIB, 1)));
            details.accept(row);
        });
    }

    public static Step step(String id, long cpuMicros, long maxRss, long tasks) {
        return Step.newBuilder()
                .setRunKey("")
                .setCluster("")
                .setJobId(0)
                .setStepId(id)
                .setState("COMPLETED")
                .setTotalCpuMicros(cpuMicros)
                .setMaxRssBytes(maxRss)
                .setTasks(tasks)
                .build();
    }

    public static Event summary(long jobId, long submit, long start) {
        return Events.of("lab", jobId, stamp(start), new StatsSummary(T0 + submit, T0 + start, "JS1:Short"));
    }

    public static Event imported(Event event) {
        event.setImported(true);
        return event;
    }

    /** The variables come as name, value, name, value. */
    public static MailRequest mail(MailType type, long jobId, long at, String... variables) {
        var env = new HashMap<String, String>();
        for (int name = 0; name < variables.length; name += 2) {
            env.put(variables[name], variables[name + 1]);
        }
        return MailRequest.newBuilder()
                .setId(type + "-" + jobId + "-" + at)
                .setCluster("lab")
                .setJobId(jobId)
                .setStamp(stamp(at))
                .setType(type)
                .setRecipients("ada@example.org")
                .setSubject("Slurm")
                .setJobName("sim")
                .setEnv(env)
                .build();
    }

    public static long stamp(long at) {
        return Events.stampOfSecond(T0 + at);
    }
}
