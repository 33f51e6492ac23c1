package weir.deploy.cli;

import java.util.List;
import weir.connectors.runtime.command.CommandRunner;
import weir.connectors.runtime.command.Subcommand;
import weir.connectors.runtime.command.Terminal;
import weir.deploy.cli.waiting.WaitCommand;

/** The commands that only speak HTTP to the service, and need none of its libraries. */
public final class ClientMain {
    public static final List<Subcommand> COMMANDS = List.of(
            new Subcommand("ingest", "Load captures, jobcomp records, sacct output or an export", IngestCommand.class),
            new Subcommand("backfill", "Load history from Slurm's accounting", BackfillCommand.class),
            new Subcommand("jobs", "List runs, with sacct's options", JobsCommand.class),
            new Subcommand("report", "Show a run's efficiency, with advice", ReportCommand.class),
            new Subcommand("queue", "Explain why jobs wait, and for how long", QueueCommand.class),
            new Subcommand("advise", "Say what to ask for, from many past runs", AdviseCommand.class),
            new Subcommand("waits", "Show the time in the queue by partition, QOS or size", WaitsCommand.class),
            new Subcommand("stats", "Compare stored jobstats summaries with Weir's own", StatsCommand.class),
            new Subcommand("usage", "Total the use by user, account or partition", UsageCommand.class),
            new Subcommand("efficiency", "Weigh efficiency by user, account or partition", EfficiencyCommand.class),
            new Subcommand("waste", "Total the idle GPU-, core- and GB-hours, worst first", WasteCommand.class),
            new Subcommand("statement", "Print a month's usage and billing", StatementCommand.class),
            new Subcommand("nodes", "Show when nodes were down, and which fail jobs", NodesCommand.class),
            new Subcommand("wait", "Wait until jobs start or finish", WaitCommand.class),
            new Subcommand("why", "Show every event, lookup and mail of a job", WhyCommand.class),
            new Subcommand("mail", "Preview and manage mail", MailCommand.class),
            new Subcommand("status", "Show health, lag, queues and throttles", StatusCommand.class),
            new Subcommand("replay", "Rebuild from the events, or feed a sink again", ReplayCommand.class),
            new Subcommand("export", "Write the log to a portable file", ExportCommand.class),
            new Subcommand("rejected", "List, retry or discard input that could not be read", RejectedCommand.class));

    private ClientMain() {}

    public static void main(String[] args) {
        new CommandRunner(COMMANDS).runAndExit(args);
    }

    public static int run(Terminal terminal, String... args) {
        return new CommandRunner(COMMANDS).run(terminal, args);
    }
}
