package weir.connectors.runtime.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import picocli.CommandLine;

/**
 * One of the commands of {@code weir}. Its parser is built only when it is asked for, to keep the start short.
 *
 * @param word what the user types
 * @param type the class with picocli's annotations
 */
public record Subcommand(String word, String summary, Class<?> type) {
    /** The command's parser, with {@code --help} and the terminal wired in. */
    public CommandLine parser(Terminal terminal) {
        var parser = new CommandLine(type, new Factory(terminal));
        parser.setCommandName("weir " + word);
        // A job's name or a file's may well begin with @.
        parser.setExpandAtFiles(false);
        parser.setCaseInsensitiveEnumValuesAllowed(true);
        parser.setOut(new PrintWriter(new OutputStreamWriter(terminal.out(), UTF_8)));
        parser.setErr(new PrintWriter(new OutputStreamWriter(terminal.err(), UTF_8), true));
        addHelp(parser);
        return parser;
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
