package weir.connectors.dbd;

import java.util.Map;
import java.util.TreeMap;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.DbdFlushJobs;
import weir.schemas.avro.DbdJobComplete;
import weir.schemas.avro.DbdJobStart;
import weir.schemas.avro.DbdJobSuspend;
import weir.schemas.avro.DbdStepComplete;
import weir.schemas.avro.DbdStepStart;
import weir.schemas.avro.DbdUsage;
import weir.schemas.avro.Event;
import weir.schemas.slurm.Tres;

/** Turns a message into an event, and writes in the names of its numbers. */
public final class DbdEvents {
    private final String cluster;
    private final Fields fields;
    private final Names names;
    private final int version;

    private DbdEvents(Heard heard, Names names) {
        this.cluster = heard.cluster();
        this.fields = heard.message().fields();
        this.names = names;
        this.version = fields.release().protocolVersion();
    }

    /** The message must be {@linkplain MessageType#isNews news}. A flush has job id 0 and concerns every partition. */
    public static Event of(Heard heard, Names names, boolean imported) {
        var message = heard.message();
        long jobId = message.type().isAboutJob() ? message.jobId() : 0;
        var body = new DbdEvents(heard, names).body(message);
        return new Event(heard.cluster(), jobId, heard.stamp(), heard.sequence(), imported, body);
    }

    private SpecificRecord body(Message message) {
        return switch (message.type()) {
            case JOB_START -> jobStart(message.dbIndex());
            case JOB_COMPLETE -> jobComplete(message.dbIndex());
            case JOB_SUSPEND ->
                new DbdJobSuspend(
                        version, message.dbIndex(), number("job_state"), number("submit_time"), number("suspend_time"));
            case STEP_START -> stepStart(message.dbIndex());
            case STEP_COMPLETE -> stepComplete(message.dbIndex());
            case FLUSH_JOBS -> new DbdFlushJobs(version, number("event_time"));
            default -> throw new IllegalArgumentException(message.type() + " makes no event");
        };
    }

    private DbdJobStart jobStart(long dbIndex) {
        var start = new DbdJobStart();
        start.setProtocolVersion(version);
        start.setDbIndex(dbIndex);
        start.setDbFlags(number("db_flags"));
        start.setJobState(number("job_state"));
        start.setSubmitTime(number("submit_time"));
        start.setEligibleTime(number("eligible_time"));
        start.setStartTime(number("start_time"));
        start.setArrayJobId(number("array_job_id"));
        start.setArrayTaskId(number("array_task_id"));
        start.setArrayTaskStr(fields.text("array_task_str"));
        start.setArrayMaxTasks(number("array_max_tasks"));
        start.setArrayTaskPending(number("array_task_pending"));
        start.setHetJobId(number("het_job_id"));
        start.setHetJobOffset(number("het_job_offset"));
        start.setName(fields.text("name"));
        start.setUid(number("uid"));
        start.setGid(number("gid"));
        start.setAssocId(number("assoc_id"));
        start.setAccount(fields.text("account"));
        start.setPartition(fields.text("partition"));
        start.setQosId(number("qos_id"));
        start.setResvId(number("resv_id"));
        start.setWckey(fields.text("wckey"));
        start.setConstraints(fields.text("constraints"));
        start.setWorkDir(fields.text("work_dir"));
        start.setStdOut(fields.text("std_out"));
        start.setStdErr(fields.text("std_err"));
        start.setPriority(number("priority"));
        start.setStateReasonPrev(number("state_reason_prev"));
        start.setTimelimit(number("timelimit"));
        start.setNodes(fields.text("nodes"));
        start.setAllocNodes(number("alloc_nodes"));
        start.setReqCpus(number("req_cpus"));
        start.setReqMem(number("req_mem"));
        start.setTresReqStr(fields.text("tres_req_str"));
        start.setTresAllocStr(fields.text("tres_alloc_str"));
        start.setSluid(fields.has("sluid") ? number("sluid") : null);
        start.setRestartCnt(fields.has("restart_cnt") ? number("restart_cnt") : null);
        start.setUserName(name(Names.Kind.USERS, "uid"));
        start.setGroupName(name(Names.Kind.GROUPS, "gid"));
        start.setQosName(name(Names.Kind.QOS, "qos_id"));
        start.setTresNames(tresNames("tres_req_str", "tres_alloc_str"));
        return start;
    }

    private DbdJobComplete jobComplete(long dbIndex) {
        var end = new DbdJobComplete();
        end.setProtocolVersion(version);
        end.setDbIndex(dbIndex);
        end.setJobState(number("job_state"));
        end.setSubmitTime(number("submit_time"));
        end.setStartTime(number("start_time"));
        end.setEndTime(number("end_time"));
        end.setExitCode(number("exit_code"));
        end.setDerivedEc(number("derived_ec"));
        end.setReqUid(number("req_uid"));
        end.setNodes(fields.text("nodes"));
        end.setFailedNode(fields.text("failed_node"));
        end.setComment(fields.text("comment"));
        end.setAdminComment(fields.text("admin_comment"));
        end.setTresAllocStr(fields.text("tres_alloc_str"));
        end.setTresNames(tresNames("tres_alloc_str"));
        return end;
    }

    private DbdStepStart stepStart(long dbIndex) {
        var step = new DbdStepStart();
        step.setProtocolVersion(version);
        step.setDbIndex(dbIndex);
        step.setJobSubmitTime(number("job_submit_time"));
        step.setStartTime(number("start_time"));
        step.setStepId(number("step_id"));
        step.setStepHetComp(number("step_het_comp"));
        step.setName(fields.text("name"));
        step.setNodes(fields.text("nodes"));
        step.setNodeCnt(number("node_cnt"));
        step.setTotalTasks(number("total_tasks"));
        step.setTresAllocStr(fields.text("tres_alloc_str"));
        step.setTresNames(tresNames("tres_alloc_str"));
        return step;
    }

    private DbdStepComplete stepComplete(long dbIndex) {
        var step = new DbdStepComplete();
        step.setProtocolVersion(version);
        step.setDbIndex(dbIndex);
        step.setJobSubmitTime(number("job_submit_time"));
        step.setStartTime(number("start_time"));
        step.setEndTime(number("end_time"));
        step.setStepId(number("step_id"));
        step.setStepHetComp(number("step_het_comp"));
        step.setState(number("state"));
        step.setExitCode(number("exit_code"));
        step.setReqUid(number("req_uid"));
        step.setTotalTasks(number("total_tasks"));
        step.setJobTresAllocStr(fields.text("job_tres_alloc_str"));
        step.setTresNames(tresNames("job_tres_alloc_str"));
        for (var usage : fields.records("jobacct")) {
            step.setUsage(new DbdUsage(
                    usage.number("user_cpu_sec"),
                    usage.number("user_cpu_usec"),
                    usage.number("sys_cpu_sec"),
                    usage.number("sys_cpu_usec"),
                    usage.numbers("tres_ids"),
                    usage.numbers("tres_usage_in_max"),
                    usage.numbers("tres_usage_in_tot"),
                    usage.numbers("tres_usage_out_max"),
                    usage.numbers("tres_usage_out_tot")));
        }
        return step;
    }

    private long number(String field) {
        return fields.number(field);
    }

    private @Nullable String name(Names.Kind kind, String field) {
        return names.of(cluster, kind, String.valueOf(number(field)));
    }

    private Map<String, String> tresNames(String... tresFields) {
        var found = new TreeMap<String, String>();
        for (String field : tresFields) {
            String tres = fields.text(field);
            for (String entry : tres == null ? new String[0] : tres.split(",", -1)) {
                String id = entry.substring(0, Math.max(0, entry.indexOf('=')));
                String name = Tres.BUILT_IN_NAMES.containsKey(id) ? null : names.of(cluster, Names.Kind.TRES, id);
                if (name != null) {
                    found.put(id, name);
                }
            }
        }
        return found;
    }
}
