package weir.connectors.notify.mail;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weir.connectors.notify.outbox.DigestEntry;
import weir.connectors.runtime.text.FailureCause;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Run;
import weir.schemas.slurm.ExitStatus;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.SlurmTime;

/**
 * A notice with its gaps filled: where the ledger knew nothing, the run says what Slurm told MailProg.
 *
 * @param runs the run that caused the notice, then any other heterogeneous components; never empty
 */
public record ResolvedNotice(Notice notice, List<Run> runs) {

    public static ResolvedNotice of(Notice notice) {
        var runs = new ArrayList<>(notice.getRuns());
        MailRequest request = notice.getRequest();
        if (runs.isEmpty()) {
            runs.add(blank(request));
        } else {
            runs.set(0, Run.newBuilder(runs.get(0)).build());
        }
        var resolved = new ResolvedNotice(notice, List.copyOf(runs));
        resolved.fillInJob();
        if (!request.getArraySummary()) {
            resolved.fillInAttempt();
        }
        return resolved;
    }

    public MailRequest request() {
        return notice.getRequest();
    }

    public Run run() {
        return runs.get(0);
    }

    public MailType type() {
        return request().getType();
    }

    /** Of Slurm's call, in epoch seconds. */
    public long time() {
        return Events.secondOf(request().getStamp());
    }

    public boolean isArray() {
        return request().getArraySummary();
    }

    /** Whether it tells of a run that is over. Any other notice keeps silent about an end that came since. */
    public boolean isEnd() {
        return type() == MailType.ENDED || type() == MailType.FAILED || type() == MailType.REQUEUED;
    }

    public boolean neverRan() {
        if (run().getStartTime() != null || requireNonNullElse(run().getElapsedSeconds(), 0L) > 0) {
            return false;
        }
        return run().getComplete() || "(null)".equals(request().getEnv().get("SLURM_JOB_NODELIST"));
    }

    /** The id that the user knows: 7, 7_2, or the leader's for a whole array or a heterogeneous job. */
    public String displayId() {
        Long task = run().getArrayTaskId();
        return task == null || isArray() ? Long.toString(leader()) : leader() + "_" + task;
    }

    public long leader() {
        return Runs.leader(run());
    }

    /** Slurm's name for the state that the notice tells of; null if that is not known or is not one state. */
    public @Nullable String state() {
        if (isArray()) {
            return null;
        }
        return switch (type()) {
            case ENDED, FAILED -> DigestEntry.state(notice);
            case REQUEUED -> JobState.REQUEUED.name();
            default -> request().getState();
        };
    }

    /** The run whose failure the notice tells of. Of a heterogeneous job, it is the first component that went wrong. */
    Optional<Run> failedRun() {
        if (!isEnd() || isArray()) {
            return Optional.empty();
        }
        if (type() != MailType.REQUEUED) {
            return runs.stream().filter(run -> FailureCause.of(run).isPresent()).findFirst();
        }
        // Accounting knows whether a node failure or a preemption lay behind a requeue.
        return notice.getRuns().stream()
                .limit(1)
                .filter(known -> Runs.state(known) == JobState.NODE_FAIL || Runs.state(known) == JobState.PREEMPTED)
                .map(known -> Run.newBuilder(run()).setState(known.getState()).build())
                .findFirst();
    }

    /** One of Slurm's variables, without SLURM_. */
    @Nullable
    String variable(String name) {
        String value = request().getEnv().get("SLURM_" + name);
        return value == null || value.isEmpty() || value.equals("(null)") ? null : value;
    }

    @Nullable
    Long number(String name) {
        String value = variable(name);
        return value != null && value.matches("\\d{1,11}") ? Long.valueOf(value) : null;
    }

    @Nullable
    Long duration(String name) {
        var seconds = SlurmTime.parseSeconds(requireNonNullElse(variable(name), ""));
        return seconds.isPresent() ? seconds.getAsLong() : null;
    }

    private static Run blank(MailRequest request) {
        return Run.newBuilder()
                .setRunKey(
                        new RunKey(request.getCluster(), request.getJobId(), Events.secondOf(request.getStamp()), true)
                                .toString())
                .setCluster(request.getCluster())
                .setJobId(request.getJobId())
                .setDisplayId(Long.toString(request.getJobId()))
                .setProvisional(true)
                .setState(JobState.PENDING.name())
                .build();
    }

    private void fillInJob() {
        Run run = run();
        // The call has the name as typed; slurmdbd changes quotes, and what its character set lacks.
        fill(request().getJobName(), run.getJobName(), run::setJobName);
        fill(request().getArrayJobId(), run.getArrayJobId(), run::setArrayJobId);
        fill(request().getArrayTaskId(), run.getArrayTaskId(), run::setArrayTaskId);
        fill(run.getHetJobId(), request().getHetJobId(), run::setHetJobId);
        fill(variable("JOB_USER"), run.getUserName(), run::setUserName);
        fill(run.getUid(), number("JOB_UID"), run::setUid);
        fill(run.getAccount(), variable("JOB_ACCOUNT"), run::setAccount);
        fill(run.getPartition(), variable("JOB_PARTITION"), run::setPartition);
        fill(run.getQos(), variable("JOB_QOS"), run::setQos);
        fill(run.getSluid(), variable("JOB_SLUID"), run::setSluid);
        fill(variable("JOB_COMMENT"), run.getComment(), run::setComment);
        fill(variable("JOB_WORK_DIR"), run.getWorkDir(), run::setWorkDir);
        fill(variable("JOB_STDOUT"), run.getStdOut(), run::setStdOut);
        fill(variable("JOB_STDERR"), run.getStdErr(), run::setStdErr);
        // Older releases pass no name for the standard output file, but only a batch job has an input file.
        run.setDefaultOutput(run.getStdOut() == null && (run.getDefaultOutput() || variable("JOB_STDIN") != null));
        fill(number("JOB_RESTART_COUNT"), run.getRestartCount(), run::setRestartCount);
    }

    private void fillInAttempt() {
        Run run = run();
        if (!neverRan()) {
            fill(run.getNodeList(), variable("JOB_NODELIST"), run::setNodeList);
            fill(run.getNodes(), number("JOB_NUM_NODES"), run::setNodes);
            fill(run.getStartTime(), number("JOB_START_TIME"), run::setStartTime);
            if (isEnd()) {
                fill(run.getElapsedSeconds(), duration("JOB_RUN_TIME"), run::setElapsedSeconds);
            }
        }
        if (type() == MailType.BEGAN) {
            fill(run.getStartTime(), time(), run::setStartTime);
        }
        if (!isEnd()) {
            return;
        }
        fill(run.getEndTime(), time(), run::setEndTime);
        run.setState(requireNonNullElse(state(), Runs.ended(run) ? run.getState() : JobState.COMPLETING.name()));
        if (run.getExitCode() == null) {
            ExitStatus.parse(requireNonNullElse(variable("JOB_EXIT_CODE2"), "")).ifPresent(status -> {
                run.setExitCode((long) status.code());
                run.setExitSignal((long) status.signal());
            });
        }
    }

    private static <T> void fill(@Nullable T best, @Nullable T otherwise, Consumer<T> setter) {
        T value = best != null ? best : otherwise;
        if (value != null) {
            setter.accept(value);
        }
    }
}
