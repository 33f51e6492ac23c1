package weir.streams.fold;

import static java.util.Objects.requireNonNullElse;
import static weir.streams.fold.Numbers.positive;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.DbdJobComplete;
import weir.schemas.avro.DbdJobStart;
import weir.schemas.avro.DbdJobSuspend;
import weir.schemas.avro.DbdStepComplete;
import weir.schemas.avro.DbdStepStart;
import weir.schemas.avro.DbdUsage;
import weir.schemas.avro.Event;
import weir.schemas.avro.Step;
import weir.schemas.slurm.CpuFrequency;
import weir.schemas.slurm.ExitStatus;
import weir.schemas.slurm.JobFlags;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.PendingReason;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.SlurmTime;
import weir.schemas.slurm.StepId;
import weir.schemas.slurm.TaskSet;
import weir.schemas.slurm.Tres;
import weir.streams.avro.Facts;
import weir.streams.avro.Identity;
import weir.streams.avro.Phase;

/** Reads what slurmctld told slurmdbd, and draws from it what slurmdbd would. */
final class DbdClaims {
    private static final long NOT_SET = 0xFFFF_FFFEL;
    private static final long BASE_STATE = 0xFF;
    private static final long RESIZING_FLAG = 0x2000;
    private static final long COMPLETING_FLAG = 0x8000;
    private static final int V24_05 = 0x2900;
    private static final int V25_05 = 0x2B00;
    private static final int V26_05 = 0x2D00;
    private static final long OUT_OF_MEMORY_STATUS = 253;
    private static final long MICROS = 1_000_000;
    private static final long CPU = 1;
    private static final long MEMORY = 2;
    private static final long DISK = 6;
    private static final long VIRTUAL_MEMORY = 7;

    private static final Map<Integer, String> RELEASES = Map.of(
            0x2600, "22.05", 0x2700, "23.02", 0x2800, "23.11", 0x2900, "24.05", 0x2A00, "24.11", 0x2B00, "25.05",
            0x2C00, "25.11", V26_05, "26.05");

    private final Event event;

    private DbdClaims(Event event) {
        this.event = event;
    }

    static List<Claim> of(Event event) {
        var claims = new DbdClaims(event);
        Object body = event.getBody();
        if (body instanceof DbdJobStart start) {
            return claims.jobStart(start);
        }
        if (body instanceof DbdJobComplete end) {
            return claims.jobComplete(end);
        }
        if (body instanceof DbdJobSuspend suspend) {
            return List.of(claims.suspend(suspend));
        }
        if (body instanceof DbdStepStart step) {
            return List.of(claims.stepStart(step));
        }
        if (body instanceof DbdStepComplete step) {
            return List.of(claims.stepComplete(step));
        }
        throw new IllegalArgumentException(body.getClass().getSimpleName() + " is not about one job");
    }

    private List<Claim> jobStart(DbdJobStart start) {
        var state = state(start.getJobState() & BASE_STATE);
        long submit = submitTime(start.getSubmitTime());
        Long index = index(start.getDbIndex());
        boolean started = hasStarted(start, state);
        var facts = described(start);
        facts.setWireStarted(started);
        String reason = PendingReason.name(
                start.getStateReasonPrev(), RELEASES.get(Math.min(V26_05, start.getProtocolVersion())));
        // A waiting job's record seldom has its reason yet, and must not erase one that the scheduler gave.
        facts.setReason(!started && PendingReason.NONE.equals(reason) ? null : reason);

        facts.setAccountedReason(requireNonNullElse(reason, ""));
        facts.setAccountedState(JobState.PENDING.name());
        facts.setAccountedStartTime(orZero(start.getStartTime()));

        var identity = Identities.row(submit, index);
        if (started) {
            boolean resized = (start.getJobState() & RESIZING_FLAG) != 0;
            long eligible = orZero(start.getEligibleTime());
            identity = resized
                    ? Identities.row(submitTime(eligible), index)
                    : Identities.rowOrResizedAt(submit, index, eligible);
            facts.setState((state == JobState.SUSPENDED ? state : JobState.RUNNING).name());
            facts.setStartTime(resized ? Long.valueOf(eligible) : positive(start.getStartTime()));
            facts.setAccountedState(facts.getState());
            facts.setAccountedStartTime(requireNonNullElse(facts.getStartTime(), 0L));
            facts.setNodeList(start.getNodes());
            facts.setNodes(start.getAllocNodes());
            facts.setAllocTres(namedTres(start.getTresAllocStr(), start.getTresNames()));
        }
        var claims = new ArrayList<>(List.of(claim(identity, started ? Phase.RUNNING : Phase.PENDING, facts)));
        // slurmdbd stores the priority only when it makes the row. Up to 24.05 no flag shows which message did that.
        if (start.getProtocolVersion() <= V24_05) {
            var first = new Facts();
            first.setPriority(start.getPriority());
            claims.add(new Claim(identity, Authority.INFERRED.earliestFirst(event), first));
        } else if ((start.getDbFlags() & JobFlags.START_RECEIVED) == 0) {
            facts.setPriority(start.getPriority());
        }
        if (state.ended()) {
            // Up to 24.05 a short job's record is sent after it has ended. Its completion knows better how.
            var outcome = new Facts();
            outcome.setState(state.name());
            claims.add(new Claim(identity, Authority.INFERRED.rank(Phase.ENDED, event), outcome));
        }
        return claims;
    }

    private static boolean hasStarted(DbdJobStart start, JobState state) {
        if (state == JobState.PENDING) {
            // Up to 24.05, the only record of a run that was requeued within seconds is sent while it is cleaned up.
            // It can lack the start time, which slurmdbd then loses and the completion still has.
            return start.getProtocolVersion() <= V24_05
                    && (start.getJobState() & COMPLETING_FLAG) != 0
                    && !isEmpty(start.getNodes());
        }
        return !state.ended() || !isEmpty(start.getNodes());
    }

    private static Facts described(DbdJobStart start) {
        var facts = new Facts();
        // Only a release whose seff or sacct differs from the latest is worth noting.
        facts.setSlurmVersion(start.getProtocolVersion() <= V25_05 ? RELEASES.get(start.getProtocolVersion()) : null);
        facts.setDbIndex(index(start.getDbIndex()));
        // The message's SLUID outlasts a resize. The one that sacct shows is the db_index.
        facts.setRestartCount(start.getRestartCnt());
        facts.setArrayJobId(orZero(start.getArrayJobId()));
        facts.setArrayTaskId(start.getArrayJobId() == 0 ? null : set(start.getArrayTaskId()));
        facts.setArrayTasks(waitingTasks(start));
        facts.setAccountedArrayTasks(facts.getArrayTasks());
        facts.setAccountedNodes(start.getAllocNodes());
        facts.setFlags(JobFlags.format(start.getDbFlags() | JobFlags.START_RECEIVED));
        facts.setSubmitLine(start.getSubmitLine());
        facts.setConsumedEnergyJoules(Tres.consumedEnergy(requireNonNullElse(start.getTresAllocStr(), "")));
        facts.setHetJobId(orZero(start.getHetJobId()));
        facts.setHetJobOffset(start.getHetJobId() == 0 ? null : set(start.getHetJobOffset()));
        facts.setJobName(isEmpty(start.getName()) ? "allocation" : start.getName());
        facts.setUid(start.getUid());
        facts.setGid(start.getGid());
        facts.setUserName(start.getUserName());
        facts.setGroupName(start.getGroupName());
        facts.setAccount(start.getAccount());
        facts.setPartition(start.getPartition());
        facts.setQos(start.getQosName());
        facts.setWckey(start.getWckey());
        facts.setConstraints(start.getConstraints());
        facts.setWorkDir(start.getWorkDir());
        facts.setStdOut(start.getStdOut());
        facts.setStdErr(start.getStdErr());
        facts.setEligibleTime(orZero(start.getEligibleTime()));
        facts.setTimeLimit(SlurmTime.timeLimit(start.getTimelimit()));
        facts.setReqCpus(set(start.getReqCpus()));
        facts.setMemReq(start.getReqMem());
        facts.setReqTres(namedTres(start.getTresReqStr(), start.getTresNames()));
        Long memory = Tres.parse(facts.getReqTres()).memoryBytes();
        facts.setReqMem(memory == null ? null : Size.format(memory));
        return facts;
    }

    private static String waitingTasks(DbdJobStart start) {
        String bitmap = start.getArrayTaskStr();
        if (bitmap == null || bitmap.isEmpty()) {
            return "";
        }
        var tasks = TaskSet.parse(bitmap);
        return tasks.isEmpty() ? "" : TaskSet.format(tasks, start.getArrayMaxTasks());
    }

    private List<Claim> jobComplete(DbdJobComplete end) {
        var state = state(end.getJobState());
        Long index = index(end.getDbIndex());
        var facts = new Facts();
        facts.setWireEnded(true);
        facts.setDbIndex(index);
        facts.setState(state.name());
        facts.setAccountedState(state.name());
        facts.setEndTime(positive(end.getEndTime() != 0 ? end.getEndTime() : end.getStartTime()));
        // A bare 1 is Slurm's own verdict, and not signal 1.
        facts.setExitStatus(ExitStatus.ofWaitStatus(end.getExitCode() == 1 ? 256 : end.getExitCode())
                .toString());
        facts.setDerivedExitStatus(ExitStatus.ofWaitStatus(end.getDerivedEc()).toString());
        facts.setCancelledBy(set(end.getReqUid()));
        facts.setFailedNode(end.getFailedNode());
        facts.setComment(end.getComment());
        facts.setAdminComment(end.getAdminComment());
        if (state == JobState.RESIZING) {
            facts.setConsumedEnergyJoules(energy(end.getTresAllocStr()));
            // Its submit and start times are already those of the next row.
            return List.of(claim(Identities.closedByResize(submitTime(end.getEndTime()), index), Phase.ENDED, facts));
        }
        var identity = Identities.row(submitTime(end.getSubmitTime()), index);
        if (isEmpty(end.getNodes())) {
            facts.setStartTime(0L);
            return List.of(claim(identity, Phase.ENDED, facts));
        }
        facts.setStartTime(positive(end.getStartTime()));
        facts.setNodeList(end.getNodes());
        // The last step's end can follow, and add the energy used.
        var allocation = new Facts();
        allocation.setAllocTres(namedTres(end.getTresAllocStr(), end.getTresNames()));
        allocation.setConsumedEnergyJoules(energy(end.getTresAllocStr()));
        return List.of(claim(identity, Phase.ENDED, facts), claim(identity, Phase.RUNNING, allocation));
    }

    private Claim suspend(DbdJobSuspend suspend) {
        boolean begins = state(suspend.getJobState() & BASE_STATE) == JobState.SUSPENDED;
        var facts = new Facts();
        facts.setState((begins ? JobState.SUSPENDED : JobState.RUNNING).name());
        facts.setAccountedState(facts.getState());
        var claim = claim(row(suspend.getSubmitTime(), suspend.getDbIndex()), Phase.RUNNING, facts);
        (begins ? claim.suspendedAt() : claim.resumedAt()).add(suspend.getSuspendTime());
        return claim;
    }

    private Claim stepStart(DbdStepStart start) {
        // Earlier releases send no state, and only steps that run.
        boolean queued =
                start.getProtocolVersion() >= V26_05 && (start.getState() & BASE_STATE) == JobState.PENDING.ordinal();
        var step = new Step();
        step.setStepId(StepId.of(start.getStepId(), start.getStepHetComp()));
        step.setStepName(start.getName());
        step.setState((queued ? JobState.PENDING : JobState.RUNNING).name());
        step.setStartTime(positive(start.getStartTime()));
        step.setNodeList(start.getNodes());
        step.setNodes(set(start.getNodeCnt()));
        step.setTasks(set(start.getTotalTasks()));
        step.setAllocTres(namedTres(start.getTresAllocStr(), start.getTresNames()));
        step.setSubmitLine(start.getSubmitLine());
        if (start.getReqCpufreqMin() != null && start.getReqCpufreqMax() != null && start.getReqCpufreqGov() != null) {
            step.setReqCpuFrequency(
                    CpuFrequency.format(start.getReqCpufreqMin(), start.getReqCpufreqMax(), start.getReqCpufreqGov()));
        }
        var claim = claim(
                rowOfStep(start.getProtocolVersion() >= V26_05, start.getJobSubmitTime(), start.getDbIndex()),
                Phase.RUNNING,
                new Facts());
        claim.steps().add(new Claim.OfStep(claim.rank(), step, true));
        return claim;
    }

    private Claim stepComplete(DbdStepComplete end) {
        var state = stepState(end);
        var step = new Step();
        step.setStepId(StepId.of(end.getStepId(), end.getStepHetComp()));
        step.setState(state.name());
        step.setEndTime(end.getEndTime());
        step.setCancelledBy(state == JobState.CANCELLED ? set(end.getReqUid()) : null);
        if (end.getExitCode() != NOT_SET) {
            var exit = ExitStatus.ofWaitStatus(end.getExitCode());
            step.setExitCode((long) exit.code());
            step.setExitSignal((long) exit.signal());
        }
        var usage = end.getUsage();
        if (usage != null) {
            step.setUserCpuMicros(usage.getUserCpuSec() * MICROS + usage.getUserCpuUsec());
            step.setSystemCpuMicros(usage.getSysCpuSec() * MICROS + usage.getSysCpuUsec());
            step.setMaxRssBytes(measured(usage, usage.getInMax(), MEMORY));
            step.setTotalRssBytes(measured(usage, usage.getInTot(), MEMORY));
            Long cpuMillis = measured(usage, usage.getInTot(), CPU);
            step.setSampledCpuSeconds(cpuMillis == null ? null : cpuMillis / 1000);
            step.setMaxVmBytes(measured(usage, usage.getInMax(), VIRTUAL_MEMORY));
            step.setDiskReadBytes(measured(usage, usage.getInTot(), DISK));
            step.setDiskWriteBytes(measured(usage, usage.getOutTot(), DISK));
            step.setGpuPercentTotal(total(usage, end.getTresNames(), Tres.GPU_UTILISATION));
            step.setGpuMemoryBytes(total(usage, end.getTresNames(), Tres.GPU_MEMORY));
        }
        step.setUsageIn(end.getUsageIn());
        step.setUsageOut(end.getUsageOut());
        step.setConsumedEnergyJoules(end.getConsumedEnergyJoules());
        step.setAverageCpuKilohertz(end.getAverageCpuKilohertz());
        var facts = new Facts();
        facts.setAllocTres(namedTres(end.getJobTresAllocStr(), end.getTresNames()));
        facts.setConsumedEnergyJoules(energy(end.getJobTresAllocStr()));
        // A step's end alone does not show that the row ran: after a requeue it can name the row that waits.
        var phase = facts.getAllocTres() == null ? Phase.PENDING : Phase.RUNNING;
        boolean mayNameALaterRow = end.getProtocolVersion() >= V26_05 || end.getStartTime() <= end.getJobSubmitTime();
        var claim = claim(rowOfStep(mayNameALaterRow, end.getJobSubmitTime(), end.getDbIndex()), phase, facts);
        claim.steps().add(new Claim.OfStep(Authority.ACCOUNTING.rank(Phase.ENDED, event), step, false));
        return claim;
    }

    private static JobState stepState(DbdStepComplete end) {
        var said = state(end.getState() & BASE_STATE);
        long status = end.getExitCode();
        long signal = status & 0x7F;
        if (said.ended()) {
            return said;
        }
        if (status == OUT_OF_MEMORY_STATUS) {
            return JobState.OUT_OF_MEMORY;
        }
        if (signal != 0 && signal != 0x7F) {
            return JobState.CANCELLED;
        }
        return status == 0 ? JobState.COMPLETED : JobState.FAILED;
    }

    /** Of a TRES whose id differs from site to site. */
    private static @Nullable Long total(DbdUsage usage, Map<String, String> names, String name) {
        for (long id : usage.getTresIds()) {
            if (!names.isEmpty() && name.equals(names.get(Long.toString(id)))) {
                return measured(usage, usage.getInTot(), id);
            }
        }
        return null;
    }

    private static @Nullable Long measured(DbdUsage usage, List<Long> values, long tresId) {
        int at = usage.getTresIds().indexOf(tresId);
        return at < 0 || at >= values.size() || values.get(at) < 0 ? null : values.get(at);
    }

    private Claim claim(Identity identity, Phase phase, Facts facts) {
        return new Claim(identity, Authority.ACCOUNTING.rank(phase, event), facts);
    }

    private static Identity row(long submit, long dbIndex) {
        return Identities.row(submitTime(submit), index(dbIndex));
    }

    /**
     * A step that a resize ends has the db_index of the row that is closed, and the submit time of the next. From 26.05
     * every step of a resized job has the db_index of its first row.
     */
    private static Identity rowOfStep(boolean mayNameALaterRow, long submit, long dbIndex) {
        return mayNameALaterRow && dbIndex != 0
                ? Identities.indexed(dbIndex, submitTime(submit))
                : row(submit, dbIndex);
    }

    private static long submitTime(long time) {
        if (orZero(time) <= 0) {
            throw new IllegalArgumentException("the message has no submit time, so it names no run");
        }
        return time;
    }

    private static JobState state(long code) {
        return JobState.ofCode(code)
                .orElseThrow(() -> new IllegalArgumentException(code + " is not the number of a job state"));
    }

    private static @Nullable Long index(long dbIndex) {
        return dbIndex == 0 ? null : dbIndex;
    }

    /** Null for "not set" and "infinite". */
    private static @Nullable Long set(long value) {
        return value >= NOT_SET ? null : value;
    }

    private static long orZero(long value) {
        return value >= NOT_SET ? 0 : value;
    }

    private static boolean isEmpty(@Nullable String text) {
        return text == null || text.isEmpty();
    }

    private static @Nullable Long energy(@Nullable String allocation) {
        return allocation == null ? null : Tres.consumedEnergy(allocation);
    }

    /** Turns the wire's 1=4,2=8192 into sacct's cpu=4,mem=8G. */
    private static @Nullable String namedTres(@Nullable String ids, Map<String, String> names) {
        return ids == null ? null : Tres.ofIds(ids, names).toString();
    }
}
