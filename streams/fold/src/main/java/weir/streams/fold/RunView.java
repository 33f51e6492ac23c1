package weir.streams.fold;

import static weir.streams.fold.Numbers.positive;

import java.util.List;
import org.jspecify.annotations.Nullable;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.ExitStatus;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Sluid;
import weir.schemas.slurm.Tres;
import weir.schemas.stats.JobSummary;
import weir.streams.avro.Facts;
import weir.streams.avro.Fragment;
import weir.streams.avro.Phase;
import weir.streams.avro.StepTotals;

/** Works out the published record of a run from its merged facts. */
final class RunView {
    private final RunFragments attempt;
    private final Facts facts;
    private final StepTotals steps;
    private final Run run = new Run();

    private RunView(RunFragments attempt, StepTotals steps) {
        this.attempt = attempt;
        this.facts = attempt.facts();
        this.steps = steps;
    }

    /**
     * @param followsResize the run carries on a resized one, whose steps end under it without ever being listed
     * @param flushes the times at which slurmctld started cold and lost its jobs, ascending
     */
    static Run of(RunKey key, RunFragments attempt, StepTotals steps, boolean followsResize, List<Long> flushes) {
        var view = new RunView(attempt, steps);
        view.identify(key);
        view.describe();
        view.addOutcome(flushes);
        view.addTimes();
        view.addResources();
        view.run.setComplete(Runs.state(view.run).ended() && view.isFullyKnown(followsResize));
        view.addUsage();
        view.addStatistics();
        view.addAccountingsOwnRow();
        return view.run;
    }

    private void identify(RunKey key) {
        run.setRunKey(key.toString());
        run.setCluster(key.cluster());
        run.setJobId(key.jobId());
        run.setProvisional(key.provisional());
        run.setImported(attempt.fragments().stream().noneMatch(Fragment::getLive));
        run.setRelayed(facts.getWireStarted() != null || facts.getWireEnded() != null);
        Long dbIndex = facts.getDbIndex();
        run.setDbIndex(dbIndex == null ? null : Long.toUnsignedString(dbIndex));
        String sluid = text(facts.getSluid());
        run.setSluid(sluid == null && dbIndex != null && Sluid.isSluid(dbIndex) ? Sluid.format(dbIndex) : sluid);
        run.setRestartCount(facts.getRestartCount());
        run.setArrayJobId(positive(facts.getArrayJobId()));
        run.setHetJobId(positive(facts.getHetJobId()));
        String id = Long.toString(key.jobId());
        if (run.getArrayJobId() != null && facts.getArrayTaskId() != null) {
            run.setArrayTaskId(facts.getArrayTaskId());
            id = run.getArrayJobId() + "_" + run.getArrayTaskId();
        } else if (run.getArrayJobId() != null && text(facts.getArrayTasks()) != null) {
            run.setArrayTasks(facts.getArrayTasks());
            id = run.getArrayJobId() + "_[" + run.getArrayTasks() + "]";
        } else if (run.getHetJobId() != null && facts.getHetJobOffset() != null) {
            run.setHetJobOffset(facts.getHetJobOffset());
            id = run.getHetJobId() + "+" + run.getHetJobOffset();
        }
        run.setDisplayId(id);
        run.setArrayTasksQueued(facts.getArrayTasksQueued());
    }

    private void describe() {
        run.setSlurmVersion(facts.getSlurmVersion());
        run.setUid(facts.getUid());
        run.setGid(facts.getGid());
        run.setJobName(text(facts.getJobName()));
        run.setUserName(text(facts.getUserName()));
        run.setGroupName(text(facts.getGroupName()));
        run.setAccount(text(facts.getAccount()));
        run.setPartition(text(facts.getPartition()));
        run.setQos(text(facts.getQos()));
        run.setReservation(text(facts.getReservation()));
        run.setWckey(text(facts.getWckey()));
        run.setConstraints(text(facts.getConstraints()));
        run.setWorkDir(text(facts.getWorkDir()));
        run.setStdOut(text(facts.getStdOut()));
        run.setStdErr(text(facts.getStdErr()));
        run.setDefaultOutput(run.getStdOut() == null && Boolean.TRUE.equals(facts.getDefaultOutput()));
        run.setComment(text(facts.getComment()));
        run.setAdminComment(text(facts.getAdminComment()));
        run.setReason(text(facts.getReason()));
        run.setPriority(facts.getPriority());
        run.setFlags(text(facts.getFlags()));
        run.setSubmitLine(facts.getSubmitLine());
        Long energy = facts.getConsumedEnergyJoules();
        run.setConsumedEnergyJoules(energy == null || energy < 0 ? null : energy);
    }

    /** An end that has overtaken the job's record leaves the row undescribed. */
    private void addAccountingsOwnRow() {
        if (facts.getAccountedStartTime() != null) {
            run.setAccountedState(facts.getAccountedState());
            run.setAccountedReason(text(facts.getAccountedReason()));
            run.setAccountedStartTime(facts.getAccountedStartTime());
            run.setAccountedNodes(facts.getAccountedNodes());
            run.setAccountedArrayTasks(text(facts.getAccountedArrayTasks()));
            boolean lacksSpans = "SUSPENDED".equals(run.getAccountedState()) && run.getSuspensions() == null;
            run.setAccountedElapsedSeconds(lacksSpans ? facts.getAccountedElapsedSeconds() : null);
        }
    }

    private void addOutcome(List<Long> flushes) {
        var said = facts.getState() == null ? JobState.PENDING : JobState.valueOf(facts.getState());
        // The state may come from an earlier phase, if the source of the latest gave none.
        var state = switch (attempt.phase()) {
            case PENDING -> JobState.PENDING;
            case RUNNING -> said == JobState.SUSPENDED ? said : JobState.RUNNING;
            case ENDED -> said.ended() ? said : JobState.COMPLETING;
        };
        run.setState(state.name());
        if (attempt.phase() != Phase.ENDED) {
            flushes.stream()
                    .filter(flush -> flush > attempt.since())
                    .findFirst()
                    .ifPresent(flush -> {
                        run.setState(JobState.CANCELLED.name());
                        run.setEndTime(flush);
                    });
            return;
        }
        run.setEndTime(attempt.end());
        if (facts.getExitStatus() != null) {
            ExitStatus.parse(facts.getExitStatus()).ifPresent(exit -> {
                run.setExitCode(exitCode(exit, state));
                run.setExitSignal((long) exit.signal());
            });
        }
        run.setDerivedExitCode(text(facts.getDerivedExitStatus()));
        run.setCancelledBy(state == JobState.CANCELLED ? facts.getCancelledBy() : null);
        run.setFailedNode(text(facts.getFailedNode()));
    }

    /** Undoes what sacct does up to 25.05, where another source gave the whole code. */
    private long exitCode(ExitStatus exit, JobState state) {
        Long high = facts.getHighExitCode();
        boolean failed = exit.signal() == 0 && (exit.code() > 0 || state == JobState.FAILED);
        return high != null && failed && high % 128 == exit.code() ? high : exit.code();
    }

    private void addTimes() {
        Long start = attempt.phase() == Phase.PENDING ? null : attempt.start();
        Long end = run.getEndTime();
        run.setSubmitTime(attempt.provisional() ? null : Long.valueOf(attempt.since()));
        run.setEligibleTime(positive(facts.getEligibleTime()));
        run.setStartTime(start);

        var spans = Suspensions.of(attempt.fragments(), Runs.state(run) == JobState.SUSPENDED, end);
        run.setSuspensions(Runs.formatSuspensions(spans));
        Long total = facts.getSuspendedSeconds();
        long suspended = spans.isEmpty() && total != null ? total : Suspensions.closedSeconds(spans);
        if (start != null && end != null) {
            // slurmdbd's total can be nonsense after a repeated message.
            suspended = Math.min(suspended, Math.max(0, end - start));
            Long elapsed = facts.getElapsedSeconds();
            if (spans.isEmpty() && total == null && elapsed != null) {
                // A file without the column Suspended: what Elapsed lacks of the span was spent suspended.
                suspended = Math.max(0, end - start - elapsed);
                run.setElapsedSeconds(elapsed);
            } else {
                run.setElapsedSeconds(Math.max(0, end - start - suspended));
            }
        } else if (Runs.ended(run)) {
            run.setElapsedSeconds(attempt.neverRan() ? Long.valueOf(0) : facts.getElapsedSeconds());
        }
        run.setSuspendedSeconds(suspended);

        Long minutes = Numbers.parse(facts.getTimeLimit());
        run.setTimeLimitMinutes(positive(minutes));
        run.setTimeLimitText(minutes == null ? text(facts.getTimeLimit()) : null);
    }

    private void addResources() {
        run.setReqTres(text(facts.getReqTres()));
        run.setReqCpus(facts.getReqCpus());
        run.setReqMem(text(facts.getReqMem()));
        Long memReq = facts.getMemReq();
        // The top bit says that it is per CPU, and the values next to -1 that it is not set.
        if (memReq != null && (memReq & Long.MAX_VALUE) <= Integer.MAX_VALUE) {
            run.setMemPerCpuMib(memReq < 0 ? memReq & Long.MAX_VALUE : null);
            run.setMemPerNodeMib(memReq < 0 ? null : memReq);
        }
        if (attempt.phase() == Phase.PENDING || attempt.neverRan()) {
            return;
        }
        var allocated = Tres.parse(facts.getAllocTres());
        run.setAllocTres(text(facts.getAllocTres()));
        run.setNodeList(text(facts.getNodeList()));
        run.setNodes(allocated.nodes() != null ? allocated.nodes() : positive(facts.getNodes()));
        run.setCpus(allocated.cpus() != null ? allocated.cpus() : positive(facts.getCpus()));
        run.setMemoryBytes(positive(allocated.memoryBytes()));
        boolean gpusUnlisted = allocated.counts().isEmpty()
                || allocated.hasPartOfGpu()
                || Boolean.TRUE.equals(facts.getGpusUntracked());
        run.setGpus(allocated.gpus() == 0 && gpusUnlisted ? null : Long.valueOf(allocated.gpus()));
    }

    private boolean isFullyKnown(boolean followsResize) {
        Long settledSteps = facts.getSettledSteps();
        if (settledSteps != null && steps.getListed() >= settledSteps) {
            return true;
        }
        if (facts.getWireEnded() == null || facts.getWireStarted() == null) {
            return false;
        }
        boolean stepsEnded = attempt.resized() || (steps.getOpen() == 0 && (followsResize || steps.getUnlisted() == 0));
        return attempt.neverRan() || (facts.getWireStarted() && stepsEnded);
    }

    private void addUsage() {
        run.setStepCount(steps.getListed());
        FailedSteps.describe(steps, run);
        GpuPeaks.describe(steps, run);
        if (steps.getWithCpu() > 0) {
            run.setTotalCpuMicros(steps.getTotalCpuMicros() + lostByRounding());
        } else if (steps.getListed() == 0) {
            // sacct -X prints a TotalCPU of zero because it did not read the steps.
            run.setTotalCpuMicros(positive(facts.getTotalCpuMicros()));
        }
        if (steps.getUncountedCpuMicros() > 0) {
            run.setCpuUsedMicros(steps.getTotalCpuMicros() + steps.getUncountedCpuMicros());
        }
        if (steps.getWithCpuSplit() > 0) {
            run.setUserCpuMicros(steps.getUserCpuMicros());
            run.setSystemCpuMicros(steps.getSystemCpuMicros());
        }
        run.setMaxRssBytes(steps.getMaxRss() < 0 ? null : Long.valueOf(steps.getMaxRss()));
        run.setMemoryUsedBytes(Seff.memoryUsed(steps, facts.getSlurmVersion()));
        if (!Runs.ended(run) || attempt.neverRan()) {
            return;
        }
        run.setTimeEfficiency(Seff.timeEfficiency(run));
        // While a step's usage is still on its way, a percentage would be too low.
        if (run.getComplete() || steps.getOpen() == 0) {
            run.setCpuEfficiency(Seff.cpuEfficiency(run));
            run.setMemoryEfficiency(Seff.memoryEfficiency(run, facts.getSlurmVersion()));
        }
    }

    /** sacct prints each step's CPU time cut short, to seconds at worst, but adds up the exact times for the job's line. */
    private long lostByRounding() {
        Long ofJobLine = facts.getAccountedStartTime() == null ? null : facts.getTotalCpuMicros();
        long lost = ofJobLine == null ? 0 : ofJobLine - steps.getTotalCpuMicros();
        return lost > 0 && lost < steps.getWithCpu() * 1_000_000 ? lost : 0;
    }

    private void addStatistics() {
        String own = facts.getStatsSummary();
        String comment = facts.getAdminComment();
        boolean commentSaysMore = (own == null || JobSummary.NONE.equals(own))
                && JobSummary.decode(comment).isPresent();
        if (commentSaysMore) {
            run.setStatsSummary(comment);
        } else {
            run.setPartialSummary(facts.getPartialSummary());
            run.setStatsExporters(facts.getStatsExporters());
            String stored = own == null && JobSummary.isSound(comment) ? comment : own;
            // JS1:None would deny the samples that the partial summary holds.
            run.setStatsSummary(run.getPartialSummary() != null && JobSummary.NONE.equals(stored) ? null : stored);
        }
        run.setHostEnergyJoules(facts.getHostEnergyJoules());
        run.setGpuEnergyJoules(facts.getGpuEnergyJoules());
        run.setGpuEnergyShared(facts.getGpuEnergyShared());
        JobSummary.of(run).ifPresent(summary -> {
            run.setStatsCpuEfficiency(summary.cpuPercent());
            run.setStatsMemoryEfficiency(summary.memoryPercent());
            run.setGpuEfficiency(summary.gpuPercent());
            run.setGpuMemoryEfficiency(summary.gpuMemoryPercent());
        });
    }

    private static @Nullable String text(@Nullable String value) {
        return value == null || value.isEmpty() ? null : value;
    }
}
