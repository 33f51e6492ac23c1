package weir.connectors.slurm.scheduler;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import weir.connectors.runtime.status.Findings;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.SlurmTime;
import weir.streams.views.alerts.JobCanceller;

/** Cancels one run at a time with {@code scancel}, and asks {@code squeue} about it. Both are told its cluster. */
public record Scancel(SlurmCommands commands) implements JobCanceller {
    /** Id, submit time, user, state, time limit, account, partition and QOS. No field is a user's own text. */
    private static final String FORMAT = "%A|%V|%u|%T|%l|%a|%P|%q";

    private static final int FIELDS = 8;

    public Scancel(SchedulerSettings settings) {
        this(new SlurmCommands(settings.binDir(), settings.timeout()));
    }

    @Override
    public Optional<Run> current(Run run) throws IOException, InterruptedException {
        List<String> arguments = List.of(
                "--clusters=" + run.getCluster(),
                "--all",
                "--noheader",
                "--states=all",
                "--jobs=" + id(run),
                "--format=" + FORMAT);
        try {
            return commands.run(
                            "squeue",
                            arguments,
                            output -> output.lines()
                                    .map(line -> line.split("\\|", -1))
                                    .flatMap(fields -> read(run, fields).stream())
                                    .findFirst())
                    .value();
        } catch (IOException e) {
            if (String.valueOf(e.getMessage()).contains("Invalid job id")) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** With --state, a job that has just been requeued and is pending again is left alone. */
    @Override
    public void cancel(Run run) throws IOException, InterruptedException {
        commands.run("scancel", List.of("--clusters=" + run.getCluster(), "--state=RUNNING", id(run)), output -> true);
    }

    /** Checks what cancelling needs, and cancels nothing. */
    public void examine(String user, Findings findings) throws InterruptedException {
        try {
            commands.run("scancel", List.of("--version"), output -> true);
            ClusterConfig config = commands.run("scontrol", ClusterConfig.ARGUMENTS, ClusterConfig::parse)
                    .value();
            commands.run(
                    "squeue",
                    List.of("--clusters=" + config.cluster(), "--noheader", "--user=" + user),
                    output -> true);
            if (config.isSuperuser(user)
                    || commands.run("scontrol", Operators.ARGUMENTS, Operators::parse)
                            .value()
                            .contains(user)) {
                findings.ok("scancel", user + " may cancel idle jobs on " + config.cluster());
            } else {
                findings.fault(
                        "scancel",
                        user + " is no operator, and so may not cancel other users' jobs",
                        "Run " + Operators.howToAdd(user));
            }
        } catch (IOException e) {
            findings.fault(
                    "scancel",
                    String.valueOf(e.getMessage()),
                    "Make scancel and squeue work with --clusters for Weir's user, or set slurm.bin-dir.");
        }
    }

    /** The raw id of an array's last task is the array's own, and would name every task. */
    private static String id(Run run) {
        return run.getArrayJobId() != null
                ? run.getArrayJobId() + "_" + run.getArrayTaskId()
                : Long.toString(run.getJobId());
    }

    /** Slurm gives a job a new submit time when it requeues it. */
    private static Optional<Run> read(Run run, String[] fields) {
        if (fields.length != FIELDS
                || !fields[0].equals(Long.toString(run.getJobId()))
                || !fields[1].equals(String.valueOf(run.getSubmitTime()))
                || !fields[2].equals(run.getUserName())) {
            return Optional.empty();
        }
        OptionalLong limit = SlurmTime.parseSeconds(fields[4]);
        return JobState.parse(fields[3])
                .map(state -> Run.newBuilder(run)
                        .setState(state.name())
                        .setTimeLimitMinutes(limit.isPresent() ? Long.valueOf(limit.getAsLong() / 60) : null)
                        .setAccount(fields[5])
                        .setPartition(fields[6])
                        .setQos(fields[7])
                        .build());
    }
}
