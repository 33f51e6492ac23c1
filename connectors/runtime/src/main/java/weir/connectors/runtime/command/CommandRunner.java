package weir.connectors.runtime.command;

import java.io.IOException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.ExecutionException;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.config.Spelling;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.Secrets;

/** Runs the command that the first argument names. Exit 0 is success, 1 failure, 2 wrong usage or configuration. */
public final class CommandRunner {
    private final List<Subcommand> commands;

    /** @param commands in the order of the help */
    public CommandRunner(List<Subcommand> commands) {
        this.commands = List.copyOf(commands);
    }

    public void runAndExit(String[] args) {
        // Each of these spares picocli a search for classes that no command uses.
        System.setProperty("picocli.disable.closures", "true");
        System.setProperty("picocli.converters.excludes", "java.sql.*");
        Terminal terminal = Terminal.system();
        System.setOut(terminal.out());
        System.setErr(terminal.err());
        System.exit(run(terminal, args));
    }

    public int run(Terminal terminal, String... args) {
        try {
            return dispatch(terminal, args);
        } catch (RuntimeException e) {
            terminal.out().flush();
            return explain(e instanceof ExecutionException && e.getCause() != null ? e.getCause() : e, terminal.err());
        } finally {
            terminal.out().flush();
        }
    }

    private int dispatch(Terminal terminal, String[] args) {
        if (args.length == 0) {
            printCommands(terminal.err());
            return 2;
        }
        switch (args[0]) {
            case "help", "--help", "-h" -> {
                if (args.length > 1) {
                    return dispatch(terminal, new String[] {args[1], "--help"});
                }
                printCommands(terminal.out());
                return 0;
            }
            case "version", "--version", "-V" -> {
                terminal.out().println("weir " + Installation.version());
                return 0;
            }
            default -> {
                return execute(named(args[0]).parser(terminal), Arrays.copyOfRange(args, 1, args.length));
            }
        }
    }

    private static int execute(CommandLine parser, String[] args) {
        try {
            return parser.getExecutionStrategy().execute(parser.parseArgs(args));
        } finally {
            parser.getOut().flush();
            parser.getErr().flush();
        }
    }

    private static int explain(Throwable failure, PrintStream err) {
        String message = Secrets.mask(String.valueOf(failure.getMessage()));
        if (failure instanceof ParameterException usage) {
            err.println("weir: " + message);
            if (usage instanceof UnmatchedArgumentException unmatched
                    && !unmatched.getSuggestions().isEmpty()) {
                err.println("Did you mean " + String.join(" or ", unmatched.getSuggestions()) + "?");
            }
            err.println("Try '" + usage.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
            return 2;
        }
        if (failure instanceof ConfigException || failure instanceof Failure) {
            err.println("weir: " + message);
            return failure instanceof Failure known ? known.exitCode() : 2;
        }
        if (failure instanceof IOException || failure instanceof UncheckedIOException) {
            String cause = Secrets.mask(Causes.of(failure));
            err.println("weir: " + (message.contains(cause) ? message : message + ": " + cause));
            return 1;
        }
        var trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        err.print("weir: unexpected failure: " + Secrets.mask(trace.toString()));
        return 1;
    }

    private Subcommand named(String word) {
        for (Subcommand command : commands) {
            if (command.word().equals(word)) {
                return command;
            }
        }
        String advice = Spelling.nearest(
                        word, commands.stream().map(Subcommand::word).toList())
                .map(nearest -> "did you mean " + nearest + "?")
                .orElse("try 'weir --help'");
        throw Failure.usage("unknown command \"" + word + "\"; " + advice);
    }

    private void printCommands(PrintStream out) {
        out.println(
                "Usage: weir COMMAND [OPTION]...\n\nWeir hears each of Slurm's job events once, and serves mail, metrics and queries from them.\n");
        for (Subcommand command : commands) {
            out.printf("  %-14s %s%n", command.word(), command.summary());
        }
        out.println("\n'weir COMMAND --help' describes one command.");
    }
}
