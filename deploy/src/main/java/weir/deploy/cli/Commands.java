package weir.deploy.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.Optional;
import picocli.CommandLine;

/** Every command, by the name of its class, so that running one loads none of the others. */
public enum Commands {
    DEMO("demo.DemoCommand", "Play a recorded cluster through the whole pipeline"),
    RUN("service.RunCommand", "Run the service"),
    RELAY("relay.RelayCommand", "Relay slurmctld's connection to slurmdbd, and spool what passes"),
    INGEST("ingest.IngestCommand", "Load captures, jobcomp records, sacct output or an export"),
    BACKFILL("accounting.BackfillCommand", "Load history from Slurm's accounting"),
    JOBS("query.JobsCommand", "List runs, with sacct's options"),
    REPORT("report.ReportCommand", "Show a run's efficiency, with advice"),
    STATS("stats.StatsCommand", "Compare stored jobstats summaries with Weir's own"),
    USAGE("usage.UsageCommand", "Total the use by user, account or partition"),
    EFFICIENCY("usage.EfficiencyCommand", "Weigh efficiency by user, account or partition"),
    WAIT("waiting.WaitCommand", "Wait until jobs start or finish"),
    WHY("why.WhyCommand", "Show every event, lookup and mail of a job"),
    MAIL("mail.MailCommand", "Preview and manage mail"),
    STATUS("status.StatusCommand", "Show lag, queues and throttles"),
    DOCTOR("doctor.DoctorCommand", "Check the set-up, and say how to mend each fault"),
    REPLAY("replay.ReplayCommand", "Rebuild from the events, or feed a sink again"),
    EXPORT("export.ExportCommand", "Write the log to a portable file"),
    REJECTED("rejected.RejectedCommand", "List, retry or discard input that could not be read"),
    CLIENT_CONFIG("kafka.ClientConfigCommand", "Print the settings for a Kafka client");

    private final String className;
    private final String summary;

    Commands(String className, String summary) {
        this.className = className;
        this.summary = summary;
    }

    static Optional<Commands> named(String word) {
        for (Commands command : values()) {
            if (command.word().equals(word)) {
                return Optional.of(command);
            }
        }
        return Optional.empty();
    }

    /** What the user types. */
    public String word() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public String summary() {
        return summary;
    }

    /** The command's parser, with {@code --help} and the terminal wired in. */
    public CommandLine parser(Terminal terminal) {
        var parser = new CommandLine(load(), new Factory(terminal));
        parser.setCommandName("weir " + word());
        // A job's name or a file's may well begin with @.
        parser.setExpandAtFiles(false);
        parser.setCaseInsensitiveEnumValuesAllowed(true);
        parser.setOut(new PrintWriter(new OutputStreamWriter(terminal.out(), UTF_8)));
        parser.setErr(new PrintWriter(new OutputStreamWriter(terminal.err(), UTF_8), true));
        addHelp(parser);
        return parser;
    }

    private Class<?> load() {
        try {
            return Class.forName("weir.deploy.".concat(className));
        } catch (ClassNotFoundException e) {
            throw new Failure("this build lacks the class " + className, e);
        }
    }

    private static void addHelp(CommandLine parser) {
        CommandLine.Model.CommandSpec spec = parser.getCommandSpec();
        if (spec.findOption("--help") == null) {
            String[] names = spec.findOption('h') == null ? new String[] {"-h", "--help"} : new String[] {"--help"};
            spec.addOption(CommandLine.Model.OptionSpec.builder(names)
                    .usageHelp(true)
                    .description("Show this help.")
                    .build());
        }
        for (CommandLine subcommand : parser.getSubcommands().values()) {
            addHelp(subcommand);
        }
    }

    private record Factory(Terminal terminal) implements CommandLine.IFactory {
        @Override
        public <K> K create(Class<K> type) throws Exception {
            try {
                return type.getConstructor(Terminal.class).newInstance(terminal);
            } catch (NoSuchMethodException e) {
                return CommandLine.defaultFactory().create(type);
            }
        }
    }
}
