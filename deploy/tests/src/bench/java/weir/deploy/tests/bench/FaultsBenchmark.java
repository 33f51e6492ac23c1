package weir.deploy.tests.bench;

import java.util.List;
import java.util.Locale;
import weir.deploy.tests.faults.FaultRun;

/** The fault run at full length. Arguments: the number of jobs (20,000) and the seed (1). */
public final class FaultsBenchmark {
    // Below what two cores can do, so that the limits are what sets the pace.
    private static final FaultRun.Rates LIMITS = new FaultRun.Rates(70, 20, 5);
    private static final int BATCH_SIZE = 25;

    private FaultsBenchmark() {}

    public static void main(String[] args) throws Exception {
        var arguments = Arguments.of("faults [JOBS [SEED]]", args);
        int jobs = arguments.number(0, 20_000);
        long seed = arguments.number(1, 1, 0);
        try (var run = new FaultRun(seed, LIMITS, BATCH_SIZE)) {
            FaultRun.Outcome outcome = run.play(jobs, List.of(FaultRun.Fault.values()), System.err::println);
            System.out.printf(
                    Locale.ROOT,
                    "%,d jobs, seed %d: no run, mail, usage or point lost or counted twice; %d mails repeated under the same Message-ID%n",
                    jobs,
                    seed,
                    outcome.repeatedMails());
            System.out.printf(
                    Locale.ROOT,
                    "busiest second, and its limit: %d of %d mails, %d of %d queries, %d of %d lookups%n",
                    outcome.busiest().mails(),
                    LIMITS.mails(),
                    outcome.busiest().queries(),
                    LIMITS.queries(),
                    outcome.busiest().lookups(),
                    LIMITS.lookups());
        }
        System.exit(0);
    }
}
