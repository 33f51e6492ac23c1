package weir.deploy.server.demo;

import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.command.Installation;
import weir.connectors.runtime.command.Terminal;
import weir.connectors.runtime.retry.Retry;
import weir.deploy.cli.ClientMain;
import weir.deploy.server.demo.madeup.MadeUpSite;
import weir.deploy.server.service.Service;
import weir.streams.views.index.IndexFollower;

/** Loads the made-up cluster's history, and says what there is to try. */
record DemoTour(Service service, MadeUpSite site, Terminal terminal) {
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    void give() {
        PrintStream out = terminal.out();
        out.printf("%n== A made-up cluster%n%n");
        out.printf(
                "Weir now also follows the cluster \"%s\". Its nodes, jobs and figures are all invented, and you%n",
                MadeUpSite.CLUSTER);
        out.printf(
                "are one of its users. Jobs come and go while you watch. Loading its last %d days...%n",
                MadeUpSite.HISTORY.toDays());
        out.flush();
        String url = service.url().toString();
        String token = service.dataDir().resolve(Installation.TOKEN_FILE).toString();
        long job = site.wastefulJob();
        load(url, token, job);

        out.printf("%nWeir stays up until Ctrl-C. Open %s/ or try:%n%n", url);
        out.printf("  export WEIR_URL=%s WEIR_TOKEN_FILE=\"%s\"%n", url, token);
        suggest("weir queue", "why jobs wait, and for how long");
        suggest("weir report " + job, "one of your jobs, which left a GPU idle");
        suggest("weir advise -u " + site.visitor(), "what you should ask for next time");
        suggest("weir waste -S now-7days", "who left GPUs, cores and memory idle");
        suggest("weir nodes " + MadeUpSite.FAILING_NODE + " -S now-7days", "the node that keeps failing");
        suggest("weir report " + site.jobThatLostItsNode(), "a job that it took down");
        suggest("weir why 10 -M " + DemoRecording.CLUSTER, "every event and mail of a recorded array");
        suggest("weir status", "Weir's own health");
        if (site.hasCommands()) {
            Path standIns = Path.of(System.getProperty("weir.home", "deploy"), "stand-ins")
                    .toAbsolutePath();
            out.printf("%nThe stand-ins for Slurm's commands need curl:%n%n");
            // The cluster that this file names would win over WEIR_CLUSTER.
            if (terminal.variable("SLURM_CONF").isPresent()) {
                out.printf("  unset SLURM_CONF%n");
            }
            out.printf("  export WEIR_CLUSTER=%s PATH=\"%s:$PATH\"%n", MadeUpSite.CLUSTER, standIns);
            suggest("squeue | cat", "without the pipe, it would run the real squeue");
            suggest("sacct", "your jobs of today");
            suggest("seff " + job, "or jobstats -n " + job);
        } else {
            out.printf(
                    "%nThe temporary directory allows no program to run, so the made-up squeue and sinfo are missing.%n");
            out.printf("For those and the stand-ins, name another with WEIR_JAVA_OPTS=-Djava.io.tmpdir=DIRECTORY.%n");
        }
        out.printf(
                "%nAll mails, with the warnings about idle GPUs, are in %s%n",
                service.dataDir().resolve("mail"));
        out.flush();
    }

    /** Statistics come after the runs, and this job's among the last. */
    private void load(String url, String token, long job) {
        String since = "now-" + (MadeUpSite.HISTORY.toDays() + 1) + "days";
        if (ClientMain.run(terminal, "backfill", "--url", url, "--token-file", token, "--since", since) != 0) {
            throw new Failure("weir backfill failed");
        }
        terminal.out().flush();
        IndexFollower follower = service.index().orElseThrow();
        if (!Retry.until(
                () -> follower.index().attempts(job).stream().anyMatch(run -> run.getStatsSummary() != null),
                PATIENCE)) {
            terminal.err()
                    .println("The statistics of these jobs have not come yet; 'weir status' shows how far they are.");
        }
    }

    private void suggest(String command, String purpose) {
        terminal.out().printf("  %-30s # %s%n", command, purpose);
    }
}
