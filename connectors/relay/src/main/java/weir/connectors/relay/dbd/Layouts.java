package weir.connectors.relay.dbd;

import static weir.connectors.relay.dbd.Release.V23_02;
import static weir.connectors.relay.dbd.Release.V23_11;
import static weir.connectors.relay.dbd.Release.V24_05;
import static weir.connectors.relay.dbd.Release.V24_11;
import static weir.connectors.relay.dbd.Release.V25_05;
import static weir.connectors.relay.dbd.Release.V25_11;
import static weir.connectors.relay.dbd.Release.V26_05;

import org.jspecify.annotations.Nullable;
import weir.connectors.relay.dbd.Layout.Field;
import weir.connectors.relay.dbd.Layout.Kind;

/** The order of fields on the wire. For a new release, add it to {@link Release} and mark here what it changed. */
final class Layouts {
    static final Layout UNREAD = new Layout();

    static final Layout PERSIST_RC = new Layout(text("comment"), u16("flags"), u32("rc"), u16("ret_info"));

    static final Layout ID_RC = new Layout(u32("job_id"), u64("db_index"), u64("flags"), u32("return_code"));

    static final Layout JOB_START = new Layout(
            text("account"),
            u32("alloc_nodes"),
            u32("array_job_id"),
            u32("array_max_tasks"),
            u32("array_task_id"),
            text("array_task_str"),
            u32("array_task_pending"),
            u32("assoc_id"),
            text("constraints"),
            text("container"),
            u32("db_flags"),
            u64("db_index"),
            time("eligible_time"),
            u8("exclusive").since(V26_05),
            u32("gid"),
            text("gres_used"),
            u32("job_id"),
            u32("job_state"),
            u32("state_reason_prev"),
            text("licenses").since(V23_02),
            text("mcs_label"),
            text("name"),
            text("nodes"),
            text("node_inx"),
            u32("het_job_id"),
            u32("het_job_offset"),
            u8("oversubscribe").since(V26_05),
            text("partition"),
            u32("priority"),
            u32("qos_id"),
            text("qos_req").since(V24_11),
            u32("req_cpus"),
            u64("req_mem"),
            u16("restart_cnt").since(V24_11),
            u32("resv_id"),
            text("resv_req").since(V25_05),
            u16("segment_size").since(V25_05),
            u64("sluid").since(V26_05),
            time("start_time"),
            text("std_err").since(V24_05),
            text("std_in").since(V24_05),
            text("std_out").since(V24_05),
            secret("submit_line"),
            time("submit_time"),
            u32("timelimit"),
            text("tres_alloc_str"),
            text("tres_req_str"),
            u32("uid"),
            text("wckey"),
            text("work_dir"),
            secret("env_hash"),
            secret("script_hash"));

    static final Layout JOB_COMPLETE = new Layout(
            text("admin_comment"),
            u32("assoc_id"),
            text("comment"),
            u64("db_index"),
            u32("derived_ec"),
            time("end_time"),
            u32("exit_code"),
            secret("extra").since(V23_02),
            text("failed_node").since(V23_02),
            u32("job_id"),
            u32("job_state"),
            text("nodes"),
            u32("req_uid"),
            time("start_time"),
            time("submit_time"),
            text("system_comment"),
            text("tres_alloc_str"));

    static final Layout JOB_SUSPEND = new Layout(
            u32("assoc_id"),
            u64("db_index"),
            u32("job_id"),
            u32("job_state"),
            time("submit_time"),
            time("suspend_time"));

    static final Layout STEP_START = new Layout(
            u32("assoc_id"),
            u64("db_index"),
            text("container"),
            text("name"),
            text("nodes"),
            text("node_inx"),
            u32("node_cnt"),
            time("start_time"),
            time("job_submit_time"),
            u32("req_cpufreq_min"),
            u32("req_cpufreq_max"),
            u32("req_cpufreq_gov"),
            u64("sluid").since(V24_11),
            u32("job_id"),
            u32("step_id"),
            u32("step_het_comp"),
            text("cwd").since(V25_05),
            u32("state").since(V26_05),
            text("std_err").since(V25_05),
            text("std_in").since(V25_05),
            text("std_out").since(V25_05),
            secret("submit_line"),
            u32("task_dist"),
            u32("time_limit").since(V25_05),
            u32("total_tasks"),
            text("tres_alloc_str"));

    private static final Layout TRES =
            new Layout(u64("alloc_secs"), u64("count"), u32("id"), text("name"), text("type"));

    private static final Layout USAGE = new Layout(
            u64("user_cpu_sec"),
            u32("user_cpu_usec"),
            u64("sys_cpu_sec"),
            u32("sys_cpu_usec"),
            u32("act_cpufreq"),
            u64("consumed_energy"),
            u32s("tres_ids"),
            list("tres_list", TRES),
            u64s("tres_usage_in_max"),
            u64s("tres_usage_in_max_nodeid"),
            u64s("tres_usage_in_max_taskid"),
            u64s("tres_usage_in_min"),
            u64s("tres_usage_in_min_nodeid"),
            u64s("tres_usage_in_min_taskid"),
            u64s("tres_usage_in_tot"),
            u64s("tres_usage_out_max"),
            u64s("tres_usage_out_max_nodeid"),
            u64s("tres_usage_out_max_taskid"),
            u64s("tres_usage_out_min"),
            u64s("tres_usage_out_min_nodeid"),
            u64s("tres_usage_out_min_taskid"),
            u64s("tres_usage_out_tot"));

    static final Layout STEP_COMPLETE = new Layout(
            u32("assoc_id"),
            u64("db_index"),
            time("end_time"),
            u32("exit_code"),
            optional("jobacct", USAGE),
            time("job_submit_time"),
            text("job_tres_alloc_str"),
            u32("req_uid"),
            time("start_time"),
            u16("state"),
            u64("sluid").since(V24_11),
            u32("job_id"),
            u32("step_id"),
            u32("step_het_comp"),
            u32("total_tasks"));

    static final Layout NODE_STATE = new Layout(
            text("hostlist"),
            text("extra").since(V23_11),
            text("instance_id").since(V23_11),
            text("instance_type").since(V23_11),
            text("reason"),
            u32("reason_uid"),
            u16("new_state"),
            time("event_time"),
            u32("state"),
            text("tres_str"));

    static final Layout REGISTER_CTLD = new Layout(
            u16("dimensions"),
            u32("flags"),
            u32("plugin_id_select").until(V23_11),
            u16("port"),
            u32("cluster_id").since(V25_11));

    static final Layout CLUSTER_TRES = new Layout(text("cluster_nodes"), time("event_time"), text("tres_str"));

    static final Layout GOT_TRES = new Layout(list("tres", TRES), u32("return_code"));

    private static final Layout QOS = new Layout(
            text("description"),
            u32("id"),
            u32("flags"),
            u32("grace_time"),
            text("grp_tres_mins"),
            text("grp_tres_run_mins"),
            text("grp_tres"),
            u32("grp_jobs"),
            u32("grp_jobs_accrue"),
            u32("grp_submit_jobs"),
            u32("grp_wall"),
            text("max_tres_mins_pj"),
            text("max_tres_run_mins_pa"),
            text("max_tres_run_mins_pu"),
            text("max_tres_pa"),
            text("max_tres_pj"),
            text("max_tres_pn"),
            text("max_tres_pu"),
            u32("max_jobs_pa"),
            u32("max_jobs_pu"),
            u32("max_jobs_accrue_pa"),
            u32("max_jobs_accrue_pu"),
            u32("min_prio_thresh"),
            u32("max_submit_jobs_pa"),
            u32("max_submit_jobs_pu"),
            u32("max_wall_pj"),
            text("min_tres_pj"),
            text("name"),
            bitmap("preempt_bitstr"),
            texts("preempt_list"),
            u16("preempt_mode"),
            u32("preempt_exempt_time"),
            u32("priority"),
            u64("usage_factor"),
            u64("usage_thres"),
            u64("limit_factor"));

    static final Layout GOT_QOS = new Layout(list("qos", QOS), u32("return_code"));

    private Layouts() {}

    private static Field u8(String name) {
        return field(name, Kind.U8, null);
    }

    private static Field u16(String name) {
        return field(name, Kind.U16, null);
    }

    private static Field u32(String name) {
        return field(name, Kind.U32, null);
    }

    private static Field u64(String name) {
        return field(name, Kind.U64, null);
    }

    private static Field time(String name) {
        return field(name, Kind.U64, null);
    }

    private static Field u32s(String name) {
        return field(name, Kind.U32_ARRAY, null);
    }

    private static Field u64s(String name) {
        return field(name, Kind.U64_ARRAY, null);
    }

    private static Field text(String name) {
        return field(name, Kind.TEXT, null);
    }

    private static Field texts(String name) {
        return field(name, Kind.TEXT_LIST, null);
    }

    private static Field bitmap(String name) {
        return field(name, Kind.BITMAP, null);
    }

    private static Field list(String name, Layout items) {
        return field(name, Kind.LIST, items);
    }

    private static Field optional(String name, Layout items) {
        return field(name, Kind.OPTIONAL, items);
    }

    private static Field secret(String name) {
        return new Field(name, Kind.TEXT, null, null, null, true);
    }

    private static Field field(String name, Kind kind, @Nullable Layout items) {
        return new Field(name, kind, items, null, null, false);
    }
}
