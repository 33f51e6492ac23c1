package weir.streams.fold;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.avro.Event;
import weir.schemas.avro.HookCall;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Sluid;
import weir.schemas.slurm.SlurmTime;
import weir.streams.avro.Facts;
import weir.streams.avro.Phase;
import weir.streams.avro.Role;

/** Reads the environment of PrologSlurmctld, EpilogSlurmctld and jobcomp/script. */
final class HookClaims {
    private static final long NOT_SET = 0xFFFF_FFFEL;

    private final Event event;
    private final Map<String, String> env;
    private final long called;

    private HookClaims(Event event, Map<String, String> env) {
        this.event = event;
        this.env = env;
        this.called = Events.secondOf(event.getStamp());
    }

    static List<Claim> of(Event event, HookCall call) {
        var claims = new HookClaims(event, call.getEnv());
        return switch (call.getKind()) {
            case PROLOG -> List.of(claims.prolog());
            case EPILOG -> List.of(claims.epilog());
            case JOBCOMP -> claims.jobcomp();
        };
    }

    private Claim prolog() {
        var facts = described();
        facts.setState(JobState.RUNNING.name());
        facts.setStartTime(Objects.requireNonNullElse(positive("SLURM_JOB_START_TIME"), called));
        facts.setRestartCount(number("SLURM_JOB_RESTART_COUNT"));
        return hookClaim(Role.PROLOG, Phase.RUNNING, facts);
    }

    /** It has no state, its exit code is 0:0 after a time-out, and after a requeue its restart count is the next run's. */
    private Claim epilog() {
        var facts = described();
        facts.setStartTime(positive("SLURM_JOB_START_TIME"));
        facts.setEndTime(Math.min(called, Objects.requireNonNullElse(positive("SLURM_JOB_END_TIME"), called)));
        String exit = env.get("SLURM_JOB_EXIT_CODE2");
        facts.setExitStatus("0:0".equals(exit) ? null : exit);
        return hookClaim(Role.EPILOG, Phase.ENDED, facts);
    }

    private Claim hookClaim(Role role, Phase phase, Facts facts) {
        var sluid = Sluid.parse(env.getOrDefault("SLURM_JOB_SLUID", ""));
        var identity = Identities.hook(
                role, called, positive("SLURM_JOB_START_TIME"), sluid.isPresent() ? sluid.getAsLong() : null);
        return new Claim(identity, Authority.HOOK.rank(phase, event), facts);
    }

    private Facts described() {
        var facts = new Facts();
        facts.setJobName(env.get("SLURM_JOB_NAME"));
        facts.setUserName(env.get("SLURM_JOB_USER"));
        facts.setUid(number("SLURM_JOB_UID"));
        facts.setGroupName(env.get("SLURM_JOB_GROUP"));
        facts.setGid(number("SLURM_JOB_GID"));
        facts.setAccount(name("SLURM_JOB_ACCOUNT"));
        facts.setPartition(name("SLURM_JOB_PARTITION"));
        facts.setQos(name("SLURM_JOB_QOS"));
        facts.setReservation(env.get("SLURM_JOB_RESERVATION"));
        facts.setConstraints(env.get("SLURM_JOB_CONSTRAINTS"));
        facts.setComment(env.get("SLURM_JOB_COMMENT"));
        facts.setWorkDir(env.get("SLURM_JOB_WORK_DIR"));
        facts.setStdOut(env.get("SLURM_JOB_STDOUT"));
        facts.setDefaultOutput(hasDefaultOutput("SLURM_JOB_STDIN", "SLURM_JOB_STDOUT"));
        facts.setStdErr(env.get("SLURM_JOB_STDERR"));
        facts.setNodeList(name("SLURM_JOB_NODELIST"));
        facts.setNodes(positive("SLURM_JOB_NUM_NODES"));
        group(facts, "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID", "SLURM_HET_JOB_ID", "SLURM_HET_JOB_OFFSET");
        return facts;
    }

    private List<Claim> jobcomp() {
        var facts = new Facts();
        facts.setJobName(env.get("JOBNAME"));
        facts.setUserName(env.get("USERNAME"));
        facts.setUid(number("UID"));
        facts.setGroupName(env.get("GROUPNAME"));
        facts.setGid(number("GID"));
        facts.setAccount(env.get("ACCOUNT"));
        facts.setPartition(env.get("PARTITION"));
        facts.setQos(env.get("QOS"));
        facts.setReservation(env.get("RESERVATION"));
        facts.setConstraints(env.get("CONSTRAINTS"));
        facts.setWorkDir(env.get("WORK_DIR"));
        facts.setStdOut(env.get("STDOUT"));
        facts.setDefaultOutput(hasDefaultOutput("STDIN", "STDOUT"));
        facts.setStdErr(env.get("STDERR"));
        facts.setReason(env.get("STATEREASONPREV"));
        facts.setExitStatus(env.get("EXITCODE"));
        facts.setDerivedExitStatus(env.get("DERIVED_EC"));
        facts.setNodeList(env.get("NODES"));
        facts.setNodes(positive("NODECNT"));
        facts.setCpus(positive("PROCS"));
        facts.setTimeLimit(SlurmTime.parseTimeLimit(env.getOrDefault("LIMIT", "")));
        group(facts, "ARRAYJOBID", "ARRAYTASKID", "HETJOBID", "HETJOBOFFSET");
        String stateName = env.getOrDefault("JOBSTATE", "");
        var state = JobState.parse(stateName)
                .orElseThrow(() -> new IllegalArgumentException("JOBSTATE \"" + stateName + "\" is not a job state"));
        return Completions.of(event, state, required("SUBMIT"), required("START"), required("END"), facts);
    }

    private void group(Facts facts, String arrayJob, String arrayTask, String hetJob, String hetOffset) {
        facts.setArrayJobId(positive(arrayJob));
        facts.setArrayTaskId(facts.getArrayJobId() == null ? null : number(arrayTask));
        facts.setHetJobId(positive(hetJob));
        facts.setHetJobOffset(facts.getHetJobId() == null ? null : number(hetOffset));
    }

    /** Slurm prints these without checking that the job has one. */
    private @Nullable String name(String variable) {
        String value = env.get(variable);
        return "(null)".equals(value) ? null : value;
    }

    private long required(String name) {
        Long value = number(name);
        if (value == null) {
            throw new IllegalArgumentException(name + " is missing or not a number");
        }
        return value;
    }

    private @Nullable Long positive(String name) {
        return Numbers.positive(number(name));
    }

    private @Nullable Long number(String name) {
        Long value = Numbers.parse(env.get(name));
        return value == null || value == NOT_SET ? null : value;
    }

    /** Older releases pass no name for the standard output file, but only a batch job has an input file. */
    private @Nullable Boolean hasDefaultOutput(String input, String output) {
        return name(input) != null && name(output) == null ? Boolean.TRUE : null;
    }
}
