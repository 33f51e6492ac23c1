package weir.connectors.slurm.accounting;

import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Longs;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Step;
import weir.schemas.slurm.CpuFrequency;
import weir.schemas.slurm.ExitStatus;
import weir.schemas.slurm.JobFlags;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.PendingReason;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.Sluid;
import weir.schemas.slurm.SlurmTime;
import weir.schemas.slurm.StepId;
import weir.schemas.slurm.StepUsage;
import weir.schemas.slurm.StepUsage.Figure;
import weir.schemas.slurm.TaskSet;
import weir.schemas.slurm.Tres;

/** Turns rows of the job and step tables into records that say what sacct would. */
final class TableRows {
    private static final List<String> JOB_COLUMNS = List.of("""
            job_db_inx mod_time mem_req account admin_comment array_task_str array_max_tasks constraints cpus_req derived_ec \
            derived_es exit_code flags failed_node job_name id_array_job id_array_task id_job id_qos id_user id_group \
            het_job_id het_job_offset kill_requid state_reason_prev nodelist nodes_alloc partition restart_cnt state \
            timelimit time_submit time_eligible time_start time_end time_suspended wckey work_dir std_out std_err \
            tres_alloc tres_req priority""".split(" ", -1));

    private static final String STEP_COLUMNS = """
            job_db_inx, id_step, step_het_comp, step_name, state, exit_code, kill_requid, time_start, time_end, \
            time_suspended, nodelist, nodes_alloc, task_cnt, tres_alloc, user_sec, user_usec, sys_sec, sys_usec, \
            act_cpufreq, consumed_energy, req_cpufreq_min, req_cpufreq, req_cpufreq_gov""";

    private static final String USAGE_IN = "tres_usage_in_";
    private static final String USAGE_OUT = "tres_usage_out_";
    private static final String SUBMIT_LINE = "submit_line";

    private static final long NOT_SET = 0xFFFFFFFEL;
    private static final long MICROS = 1_000_000;
    /** During a suspension, and after an end during one, time_suspended holds a point in time and not a total. */
    private static final long LONGEST_SUSPENSION = 100_000_000;

    private final DatabaseCatalogue catalogue;
    private final SqlAccounting.Owners owners;
    private final boolean submitLines;
    private boolean metUnknownName;

    TableRows(DatabaseCatalogue catalogue, SqlAccounting.Owners owners, boolean submitLines) {
        this.submitLines = submitLines;
        this.catalogue = catalogue;
        this.owners = owners;
    }

    /** Those that a release lacks are selected as NULL. */
    List<String> jobColumns() {
        return submitLines
                ? Stream.concat(JOB_COLUMNS.stream(), Stream.of(SUBMIT_LINE)).toList()
                : JOB_COLUMNS;
    }

    String stepColumns() {
        var columns = new StringJoiner(", ").add(STEP_COLUMNS);
        for (Figure figure : Figure.values()) {
            columns.add(USAGE_IN + figure.field()).add(USAGE_OUT + figure.field());
        }
        return (submitLines ? columns.add(SUBMIT_LINE) : columns).toString();
    }

    /** A QOS or TRES may have been added since the catalogue was read. */
    boolean metUnknownName() {
        return metUnknownName;
    }

    static long dbIndex(ResultSet in) throws SQLException {
        return Long.parseUnsignedLong(in.getString("job_db_inx"));
    }

    AccountingRow job(ResultSet in, @Nullable String release) throws SQLException {
        var row = new AccountingRow();
        row.setSuspensions(new ArrayList<>());
        row.setSteps(new ArrayList<>());
        row.setState(state(in));
        row.setDbIndex(dbIndex(in));
        row.setSluid(Sluid.isSluid(dbIndex(in)) ? Sluid.format(dbIndex(in)) : null);
        row.setRestartCount(number(in, "restart_cnt"));
        row.setSlurmVersion(release);
        row.setReason(PendingReason.name(in.getLong("state_reason_prev"), release));
        row.setExitStatus(ExitStatus.ofWaitStatus(in.getLong("exit_code")).toString());
        row.setDerivedExitStatus(
                ExitStatus.ofWaitStatus(in.getLong("derived_ec")).toString());
        row.setCancelledBy("CANCELLED".equals(row.getState()) ? number(in, "kill_requid") : null);
        row.setPriority(number(in, "priority"));
        row.setFlags(JobFlags.format(in.getLong("flags")));
        row.setSubmitLine(submitLine(in));
        row.setConsumedEnergyJoules(Tres.consumedEnergy(text(in, "tres_alloc")));
        row.setAccountedNodes(number(in, "nodes_alloc"));
        setGroup(row, in);
        setNames(row, in);
        setTimes(row, in);
        setResources(row, in);
        return row;
    }

    Step step(ResultSet in, JobWithSteps job) throws SQLException {
        var step = new Step();
        step.setRunKey("");
        step.setCluster(job.cluster());
        step.setJobId(job.jobId());
        step.setStepId(StepId.of(in.getLong("id_step"), in.getLong("step_het_comp")));
        step.setStepName(in.getString("step_name"));
        step.setState(state(in));
        step.setStartTime(positive(in, "time_start"));
        step.setEndTime(positive(in, "time_end"));
        step.setNodeList(in.getString("nodelist"));
        step.setNodes(number(in, "nodes_alloc"));
        step.setTasks(number(in, "task_cnt"));
        step.setAllocTres(tres(in, "tres_alloc").toString());
        step.setReqCpuFrequency(CpuFrequency.format(
                in.getLong("req_cpufreq_min"), in.getLong("req_cpufreq"), in.getLong("req_cpufreq_gov")));
        step.setSubmitLine(submitLine(in));
        if (step.getEndTime() != null) {
            step.setUsageIn(packed(in, USAGE_IN));
            step.setUsageOut(packed(in, USAGE_OUT));
            step.setConsumedEnergyJoules(Longs.tryParse(text(in, "consumed_energy")));
            step.setAverageCpuKilohertz((long) in.getDouble("act_cpufreq"));
            var exit = ExitStatus.ofWaitStatus(in.getLong("exit_code"));
            step.setExitCode((long) exit.code());
            step.setExitSignal((long) exit.signal());
            step.setCancelledBy("CANCELLED".equals(step.getState()) ? number(in, "kill_requid") : null);
            step.setSuspendedSeconds(suspended(in));
            setUsage(step, in);
        }
        return step;
    }

    private void setUsage(Step step, ResultSet in) throws SQLException {
        var peak = Tres.ofIds(in.getString("tres_usage_in_max"), Map.of()).counts();
        var total =
                Tres.ofIds(in.getString("tres_usage_in_tot"), catalogue.tres()).counts();
        var written = Tres.ofIds(in.getString("tres_usage_out_tot"), Map.of()).counts();
        step.setMaxRssBytes(peak.get("mem"));
        step.setMaxVmBytes(peak.get("vmem"));
        step.setTotalRssBytes(total.get("mem"));
        Long cpuMillis = total.get("cpu");
        step.setSampledCpuSeconds(cpuMillis == null ? null : cpuMillis / 1000);
        step.setGpuPercentTotal(total.get(Tres.GPU_UTILISATION));
        step.setGpuMemoryBytes(total.get(Tres.GPU_MEMORY));
        step.setDiskReadBytes(total.get("fs/disk"));
        step.setDiskWriteBytes(written.get("fs/disk"));
        long user = micros(in, "user_sec", "user_usec");
        long system = micros(in, "sys_sec", "sys_usec");
        // A site that gathers nothing stores zeros.
        if (user + system > 0 || !total.isEmpty()) {
            step.setUserCpuMicros(user);
            step.setSystemCpuMicros(system);
            step.setTotalCpuMicros(user + system);
        }
    }

    private String packed(ResultSet in, String prefix) throws SQLException {
        var packed = new StepUsage();
        for (Figure figure : Figure.values()) {
            tres(in, prefix + figure.field()).counts().forEach((name, value) -> packed.put(name, figure, value));
        }
        return packed.toString();
    }

    private @Nullable String submitLine(ResultSet in) throws SQLException {
        return submitLines ? Events.submitLine(text(in, SUBMIT_LINE)) : null;
    }

    private static void setGroup(AccountingRow row, ResultSet in) throws SQLException {
        row.setHetJobId(positive(in, "het_job_id"));
        row.setHetJobOffset(row.getHetJobId() == null ? null : number(in, "het_job_offset"));
        row.setArrayJobId(positive(in, "id_array_job"));
        if (row.getArrayJobId() == null) {
            return;
        }
        String bitmap = text(in, "array_task_str");
        if (bitmap.isEmpty()) {
            row.setArrayTaskId(number(in, "id_array_task"));
            row.setArrayTasks("");
            return;
        }
        try {
            row.setArrayTasks(TaskSet.format(TaskSet.parse(bitmap), in.getLong("array_max_tasks")));
        } catch (IllegalArgumentException cutShort) {
            row.setArrayTasks(null);
        }
    }

    private void setNames(AccountingRow row, ResultSet in) throws SQLException {
        long uid = in.getLong("id_user");
        long gid = in.getLong("id_group");
        String user = text(in, "assoc_user");
        String account = text(in, "account");
        row.setUid(uid);
        row.setGid(gid);
        // A site that does not enforce associations has jobs without one.
        row.setUserName(user.isEmpty() ? owners.user(uid) : user);
        row.setGroupName(owners.group(gid));
        row.setAccount(account.isEmpty() ? text(in, "assoc_account") : account);
        row.setQos(catalogue.qos().get(in.getString("id_qos")));
        metUnknownName |= row.getQos() == null
                && in.getLong("id_qos") != 0
                && !catalogue.qos().isEmpty();
        row.setJobName(text(in, "job_name"));
        row.setPartition(text(in, "partition"));
        row.setReservation(in.getString("reservation"));
        row.setWckey(text(in, "wckey"));
        row.setConstraints(text(in, "constraints"));
        row.setWorkDir(text(in, "work_dir"));
        row.setStdOut(in.getString("std_out"));
        row.setStdErr(in.getString("std_err"));
        row.setComment(text(in, "derived_es"));
        row.setAdminComment(text(in, "admin_comment"));
        row.setFailedNode(in.getString("failed_node"));
    }

    private static void setTimes(AccountingRow row, ResultSet in) throws SQLException {
        Long end = positive(in, "time_end");
        long start = JobWithSteps.orZero(number(in, "time_start"));
        boolean neverRan = end != null && start == end && "None assigned".equals(in.getString("nodelist"));
        row.setSubmitTime(positive(in, "time_submit"));
        row.setEligibleTime(JobWithSteps.orZero(number(in, "time_eligible")));
        row.setStartTime(neverRan ? 0 : Math.min(start, requireNonNullElse(end, start)));
        row.setAccountedStartTime(Math.min(start, requireNonNullElse(end, start)));
        row.setEndTime(end);
        row.setSuspendedSeconds(suspended(in));
        long limit = in.getLong("timelimit");
        row.setTimeLimit(limit == 0 ? null : SlurmTime.timeLimit(limit));
    }

    private void setResources(AccountingRow row, ResultSet in) throws SQLException {
        var allocated = tres(in, "tres_alloc");
        var requested = tres(in, "tres_req");
        String nodeList = text(in, "nodelist");
        Long nodes = positive(in, "nodes_alloc");
        Long memory = requested.memoryBytes();
        row.setNodeList(nodeList.equals("None assigned") ? "" : nodeList);
        row.setNodes(nodes != null ? nodes : requested.nodes());
        row.setCpus(allocated.cpus());
        row.setAllocTres(allocated.toString());
        row.setReqTres(requested.toString());
        // As sacct does. The two differ after a resize.
        Long cpus = number(in, "cpus_req");
        row.setReqCpus(cpus != null && cpus > 0 ? cpus : requested.cpus());
        row.setReqMem(memory == null ? null : Size.format(memory));
        String memReq = in.getString("mem_req");
        row.setMemReq(memReq == null ? null : Long.parseUnsignedLong(memReq));
    }

    private Tres tres(ResultSet in, String column) throws SQLException {
        var tres = Tres.ofIds(in.getString(column), catalogue.tres());
        metUnknownName |= !catalogue.tres().isEmpty()
                && tres.counts().keySet().stream().anyMatch(name -> Character.isDigit(name.charAt(0)));
        return tres;
    }

    private static @Nullable String state(ResultSet in) throws SQLException {
        return JobState.ofCode(in.getLong("state")).map(JobState::name).orElse(null);
    }

    private static @Nullable Long suspended(ResultSet in) throws SQLException {
        Long seconds = number(in, "time_suspended");
        return seconds != null && seconds < LONGEST_SUSPENSION ? seconds : null;
    }

    private static long micros(ResultSet in, String seconds, String fraction) throws SQLException {
        return JobWithSteps.orZero(number(in, seconds)) * MICROS + JobWithSteps.orZero(number(in, fraction));
    }

    private static String text(ResultSet in, String column) throws SQLException {
        return requireNonNullElse(in.getString(column), "");
    }

    private static @Nullable Long positive(ResultSet in, String column) throws SQLException {
        Long value = number(in, column);
        return value == null || value == 0 ? null : value;
    }

    /** Null for NULL, and for Slurm's "not set" and "infinite" in 32 or 64 bits. */
    private static @Nullable Long number(ResultSet in, String column) throws SQLException {
        String text = in.getString(column);
        if (text == null || text.length() > 12) {
            return null;
        }
        long value = Long.parseLong(text);
        return value < 0 || value == NOT_SET || value == NOT_SET + 1 ? null : value;
    }
}
