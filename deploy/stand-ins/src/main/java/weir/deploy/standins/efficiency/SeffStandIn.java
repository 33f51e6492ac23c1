package weir.deploy.standins.efficiency;

import java.util.List;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.Reason;
import weir.deploy.standins.call.StandIn;
import weir.schemas.Runs;
import weir.schemas.avro.Run;

/** Answers as seff for a job that has ended and, where there is no other seff, for any. */
public record SeffStandIn(JobAccess access) implements StandIn {
    private static final String USAGE = """
            Usage: seff JOBID
            Shows how well a job used its cores and memory. JOBID is like 7, 7_2 or 7+1.
            This seff asks Weir, and has no options.
            """;

    @Override
    public String name() {
        return "seff";
    }

    @Override
    public Answer answer(Invocation call) {
        List<String> arguments = call.arguments();
        if (arguments.size() != 1 || !VisibleJobs.namesOneJob(arguments.get(0))) {
            throw new HandOver(Reason.OPTION, "Weir answers as seff only for one job id");
        }
        return access.asSlurmWould(call, jobs -> {
            Run run = jobs.settled(arguments.get(0), call.cluster());
            if (run.getMemPerCpuMib() == null && run.getMemPerNodeMib() == null) {
                throw new HandOver(Reason.FIELD, "Weir does not know whether the job asked for memory per core");
            }
            if (run.getUserName() == null || run.getGroupName() == null) {
                throw new HandOver(Reason.FIELD, "Weir does not know the name of the job's user or group");
            }
            if (run.getSharesUsage() || (run.getArrayJobId() != null && run.getArrayTaskId() == null)) {
                throw new HandOver(Reason.FIELD, "the job was resized, or is an array's tasks that never started");
            }
            return Answer.of(print(run, jobs, call));
        });
    }

    @Override
    public Answer withoutRealCommand(Invocation call, Answer.HandedOver why) {
        List<String> arguments = call.arguments();
        if (arguments.size() != 1 || arguments.get(0).startsWith("-")) {
            return new Answer.Printed(USAGE, "", 1);
        }
        return access.asWeirHasThem(
                call,
                jobs -> jobs.latest(arguments.get(0), call.cluster())
                        .map(run -> new Answer.Printed(print(run, jobs, call), caveat(name(), run, why), 0))
                        .orElse(new Answer.Printed("", "Job not found.\n", 2)));
    }

    static String print(Run run, VisibleJobs jobs, Invocation call) {
        return new SeffText(
                        run, jobs.steps(run), jobs.version(), call.received().getEpochSecond())
                .print();
    }

    /** A run that has ended is as good from an old view as from a new one. */
    static String caveat(String command, Run run, Answer.HandedOver why) {
        return why.reason() == Reason.BEHIND && !Runs.ended(run)
                ? command + ": this may be out of date, because " + why.detail() + "\n"
                : "";
    }
}
