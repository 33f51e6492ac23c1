package weir.streams.fold;

import static weir.streams.fold.Numbers.positive;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Event;
import weir.schemas.avro.JobcompRecord;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.Tres;
import weir.streams.avro.Facts;
import weir.streams.avro.Phase;

/** Reads the records of jobcomp/kafka. */
final class JobcompClaims {
    private static final long NOT_SET = 0xFFFF_FFFEL;

    private final Event event;
    private final Map<String, String> fields;

    private JobcompClaims(Event event, Map<String, String> fields) {
        this.event = event;
        this.fields = fields;
    }

    static List<Claim> of(Event event, JobcompRecord record) {
        var claims = new JobcompClaims(event, record.getFields());
        String state = record.getFields().get("state");
        return state == null ? List.of(claims.start()) : claims.finish(state);
    }

    private Claim start() {
        var facts = described();
        facts.setState(JobState.RUNNING.name());
        facts.setStartTime(required("@start"));
        facts.setEligibleTime(number("@eligible"));
        facts.setAllocTres(tres("tres_alloc"));
        return new Claim(
                Identities.row(required("@submit"), null), Authority.JOBCOMP.rank(Phase.RUNNING, event), facts);
    }

    private List<Claim> finish(String stateName) {
        var state = JobState.parse(stateName)
                .orElseThrow(() -> new IllegalArgumentException("state \"" + stateName + "\" is not a job state"));
        var facts = described();
        facts.setNodeList(fields.getOrDefault("nodes", ""));
        facts.setFailedNode(fields.get("failed_node"));
        if (state != JobState.RESIZING) {
            facts.setExitStatus(fields.get("exit_code"));
            facts.setDerivedExitStatus(fields.get("derived_ec"));
        }
        long end = required("@end");
        long start = Objects.requireNonNullElse(number("@start"), end);
        var claims = new ArrayList<>(Completions.of(event, state, required("@submit"), start, end, facts));
        if (state != JobState.RESIZING) {
            // The wire knows these two better, and gives them before the run ends.
            var early = new Facts();
            early.setEligibleTime(number("@eligible"));
            early.setAllocTres(tres("tres_alloc"));
            claims.add(new Claim(claims.get(0).identity(), Authority.JOBCOMP.rank(Phase.PENDING, event), early));
        }
        return claims;
    }

    private Facts described() {
        var facts = new Facts();
        facts.setJobName(fields.get("job_name"));
        facts.setUserName(fields.get("username"));
        facts.setUid(number("user_id"));
        facts.setGroupName(fields.get("groupname"));
        facts.setGid(number("group_id"));
        facts.setAccount(fields.get("account"));
        facts.setPartition(fields.get("partition"));
        facts.setQos(fields.get("qos"));
        facts.setReservation(fields.get("reservation_name"));
        facts.setWckey(fields.get("wc_key"));
        facts.setConstraints(fields.get("features"));
        facts.setWorkDir(fields.get("work_dir"));
        facts.setStdOut(fields.get("std_out"));
        facts.setStdErr(fields.get("std_err"));
        facts.setComment(fields.get("comment"));
        facts.setAdminComment(fields.get("admin_comment"));
        facts.setNodeList(fields.get("nodes"));
        facts.setNodes(positive(number("total_nodes")));
        facts.setCpus(positive(number("total_cpus")));
        Long seconds = number("time_limit");
        facts.setTimeLimit(seconds == null ? null : Long.toString(seconds / 60));
        var requested = Tres.parse(fields.get("tres_req"));
        Long memory = requested.memoryBytes();
        facts.setReqTres(tres("tres_req"));
        facts.setReqCpus(requested.cpus());
        facts.setReqMem(memory == null ? null : Size.format(memory));
        facts.setArrayJobId(positive(number("array_job_id")));
        facts.setArrayTaskId(facts.getArrayJobId() == null ? null : number("array_task_id"));
        facts.setHetJobId(positive(number("het_job_id")));
        facts.setHetJobOffset(facts.getHetJobId() == null ? null : number("het_job_offset"));
        return facts;
    }

    /** In sacct's order, which is not the plugin's. */
    private @Nullable String tres(String name) {
        String text = fields.get(name);
        return text == null ? null : Tres.parse(text).toString();
    }

    private long required(String name) {
        Long value = number(name);
        if (value == null) {
            throw new IllegalArgumentException(name + " is missing or not a number");
        }
        return value;
    }

    private @Nullable Long number(String name) {
        Long value = Numbers.parse(fields.get(name));
        return value == null || value == NOT_SET ? null : value;
    }
}
