package weir.streams.fold;

import static java.util.Objects.requireNonNullElse;
import static weir.streams.fold.Numbers.positive;

import org.jspecify.annotations.Nullable;
import weir.schemas.Records;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;
import weir.schemas.avro.Step;
import weir.schemas.slurm.JobState;
import weir.streams.avro.Facts;
import weir.streams.avro.Identity;
import weir.streams.avro.Phase;

/** Reads a row of Slurm's job table, with its steps and suspensions. */
final class AccountingClaims {
    private AccountingClaims() {}

    static Claim of(Event event, AccountingRow row) {
        var state = state(row);
        var phase = state != null ? Authority.phaseOf(state) : phaseByTimes(row);
        var facts = described(row);
        facts.setState(state == null ? null : state.name());
        // A waiting job's start, if it has one, is only the scheduler's estimate.
        facts.setStartTime(phase == Phase.PENDING ? null : row.getStartTime());
        if (phase == Phase.ENDED) {
            addOutcome(row, facts);
        }
        if (row.getAccountedStartTime() != null) {
            facts.setAccountedState(facts.getState());
            facts.setAccountedReason(requireNonNullElse(row.getReason(), ""));
            facts.setAccountedStartTime(row.getAccountedStartTime());
            facts.setAccountedElapsedSeconds(row.getAccountedElapsedSeconds());
            facts.setAccountedNodes(row.getAccountedNodes());
            facts.setTotalCpuMicros(row.getTotalCpuMicros());
            facts.setAccountedArrayTasks(requireNonNullElse(row.getArrayTasks(), ""));
        }
        var claim = new Claim(identity(row, facts), Authority.ACCOUNTING.rank(phase, event), facts);
        for (var suspension : row.getSuspensions()) {
            claim.suspendedAt().add(suspension.getStartTime());
            Long resumed = positive(suspension.getEndTime());
            if (resumed != null) {
                claim.resumedAt().add(resumed);
            }
        }
        for (var step : row.getSteps()) {
            var stepPhase = StepFold.ended(step) ? Phase.ENDED : Phase.RUNNING;
            claim.steps()
                    .add(new Claim.OfStep(
                            Authority.ACCOUNTING.rank(stepPhase, event), Records.copy(step, new Step()), true));
        }
        return claim;
    }

    private static @Nullable JobState state(AccountingRow row) {
        String name = row.getState();
        if (name == null || name.isEmpty()) {
            return null;
        }
        return JobState.parse(name)
                .orElseThrow(() -> new IllegalArgumentException("\"" + name + "\" is not a job state"));
    }

    private static Phase phaseByTimes(AccountingRow row) {
        if (positive(row.getEndTime()) != null) {
            return Phase.ENDED;
        }
        return positive(row.getStartTime()) != null ? Phase.RUNNING : Phase.PENDING;
    }

    private static Identity identity(AccountingRow row, Facts facts) {
        Long submit = positive(row.getSubmitTime());
        if (submit != null) {
            return Identities.row(submit, row.getDbIndex());
        }
        return Identities.started(positive(facts.getStartTime()), row.getDbIndex(), positive(facts.getEndTime()));
    }

    private static Facts described(AccountingRow row) {
        var facts = new Facts();
        facts.setSlurmVersion(row.getSlurmVersion());
        facts.setDbIndex(row.getDbIndex());
        facts.setSluid(row.getSluid());
        facts.setArrayJobId(row.getArrayJobId());
        facts.setArrayTaskId(row.getArrayTaskId());
        facts.setArrayTasks(row.getArrayTasks());
        facts.setHetJobId(row.getHetJobId());
        facts.setHetJobOffset(row.getHetJobOffset());
        facts.setRestartCount(row.getRestartCount());
        facts.setJobName(row.getJobName());
        facts.setUserName(row.getUserName());
        facts.setUid(row.getUid());
        facts.setGroupName(row.getGroupName());
        facts.setGid(row.getGid());
        facts.setAccount(row.getAccount());
        facts.setPartition(row.getPartition());
        facts.setQos(row.getQos());
        facts.setReservation(row.getReservation());
        facts.setWckey(row.getWckey());
        facts.setConstraints(row.getConstraints());
        facts.setWorkDir(row.getWorkDir());
        facts.setStdOut(row.getStdOut());
        facts.setStdErr(row.getStdErr());
        facts.setComment(row.getComment());
        facts.setAdminComment(row.getAdminComment());
        facts.setReason(row.getReason());
        facts.setEligibleTime(row.getEligibleTime());
        facts.setSuspendedSeconds(row.getSuspendedSeconds());
        facts.setTimeLimit(row.getTimeLimit());
        facts.setNodeList(row.getNodeList());
        facts.setNodes(row.getNodes());
        facts.setCpus(row.getCpus());
        facts.setAllocTres(row.getAllocTres());
        facts.setReqTres(row.getReqTres());
        facts.setReqCpus(row.getReqCpus());
        facts.setReqMem(row.getReqMem());
        facts.setMemReq(row.getMemReq());
        facts.setGpusUntracked(row.getGpusUntracked());
        facts.setPriority(row.getPriority());
        facts.setFlags(row.getFlags());
        facts.setSubmitLine(row.getSubmitLine());
        facts.setConsumedEnergyJoules(row.getConsumedEnergyJoules());
        return facts;
    }

    private static void addOutcome(AccountingRow row, Facts facts) {
        facts.setExitStatus(row.getExitStatus());
        facts.setDerivedExitStatus(row.getDerivedExitStatus());
        facts.setCancelledBy(row.getCancelledBy());
        facts.setFailedNode(row.getFailedNode());
        facts.setEndTime(row.getEndTime());
        facts.setElapsedSeconds(row.getElapsedSeconds());
        facts.setTotalCpuMicros(row.getTotalCpuMicros());
        facts.setSettledSteps(row.getSettled() ? Long.valueOf(row.getStepCount()) : null);
    }
}
