package weir.deploy.server.manual;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import weir.connectors.runtime.command.Installation;
import weir.connectors.runtime.command.Subcommand;
import weir.connectors.runtime.command.Terminal;
import weir.deploy.server.Main;

/** Writes the man pages and the shell completion from the commands' own help, so that neither can fall behind. */
public final class Manual {
    private static final String CLOSING = """
            .SH EXIT STATUS
            0 for success, 1 for failure, 2 for wrong usage or configuration.
            .SH ENVIRONMENT
            .TP
            .B WEIR_URL
            The service that commands talk to.
            .TP
            .B WEIR_TOKEN_FILE
            Holds the admin token, for commands that change something.
            .TP
            .B WEIR_CONFIG
            The configuration file, /etc/weir/weir.yaml when packaged.
            .TP
            .B JAVA_HOME, WEIR_JAVA_OPTS, WEIR_EXTRA_JARS
            The Java to use, more options for it, and more class path.
            .SH SEE ALSO
            \\fBweir-hook\\fR(8), and the manual in /usr/share/doc/weir
            """;

    private Manual() {}

    /** The one argument is a package's {@code share} directory. */
    public static void main(String[] args) throws IOException {
        Path man = Files.createDirectories(Path.of(args[0], "man", "man1"));
        var all = new CommandLine(CommandSpec.create().name("weir"));
        var overview = new StringBuilder(heading("weir", "mail, metrics and queries from Slurm's job events"))
                .append(".SH SYNOPSIS\nweir COMMAND [OPTION]...\n.SH COMMANDS\n");
        for (Subcommand command : Main.COMMANDS) {
            String name = "weir-" + command.word();
            CommandLine parser = command.parser(Terminal.system());
            Files.writeString(
                    man.resolve(name + ".1"),
                    heading(name, command.summary()) + describe(parser, "") + ".SH SEE ALSO\n\\fBweir\\fR(1)\n");
            overview.append(".TP\n\\fB").append(name).append("\\fR(1)\n").append(text(command.summary()));
            all.addSubcommand(command.word(), parser.setCommandName(command.word()));
        }
        Files.writeString(man.resolve("weir.1"), overview.append(CLOSING));
        Path completions = Files.createDirectories(Path.of(args[0], "bash-completion", "completions"));
        Files.writeString(completions.resolve("weir"), AutoComplete.bash("weir", all));
    }

    private static String heading(String name, String summary) {
        return ".TH %s 1 \"\" \"Weir %s\"\n.SH NAME\n%s \\- %s"
                .formatted(name.toUpperCase(Locale.ROOT), Installation.version(), name, text(summary));
    }

    private static String describe(CommandLine parser, String prefix) {
        CommandSpec spec = parser.getCommandSpec();
        var help = new CommandLine.Help(spec, CommandLine.Help.defaultColorScheme(CommandLine.Help.Ansi.OFF));
        var page = new StringBuilder(".SH " + prefix + "SYNOPSIS\n.nf\n" + text(help.synopsis(0)) + ".fi\n");
        page.append(".SH ")
                .append(prefix)
                .append("DESCRIPTION\n")
                .append(text(help.description().replaceAll("(?m)^ +", "")));
        page.append(".SH ").append(prefix).append("OPTIONS\n");
        for (ArgSpec argument : spec.args()) {
            if (!argument.hidden()) {
                page.append(".TP\n")
                        .append(text(label(argument)))
                        .append(text(String.join(" ", argument.description())));
            }
        }
        if (!help.footer().isBlank()) {
            page.append(".PP\n.nf\n").append(text(help.footer())).append(".fi\n");
        }
        parser.getSubcommands()
                .forEach((word, subcommand) ->
                        page.append(describe(subcommand, prefix + word.toUpperCase(Locale.ROOT) + ": ")));
        return page.toString();
    }

    private static String label(ArgSpec argument) {
        if (argument instanceof OptionSpec option) {
            return String.join(", ", option.names()) + (option.arity().max() > 0 ? " " + option.paramLabel() : "");
        }
        return argument.paramLabel();
    }

    /** Lines that roff prints as they are. */
    private static String text(String plain) {
        return plain.strip().replace("\\", "\\e").replace("-", "\\-").replaceAll("(?m)^", "\\\\&") + "\n";
    }
}
