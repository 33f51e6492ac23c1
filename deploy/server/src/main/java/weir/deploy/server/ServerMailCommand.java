package weir.deploy.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import weir.connectors.notify.mail.Templates;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.command.Terminal;
import weir.connectors.runtime.text.Causes;
import weir.deploy.cli.MailCommand;

/** Adds {@code weir mail templates}, whose files come with the service. */
@Command(subcommands = ServerMailCommand.CopyTemplates.class)
public final class ServerMailCommand extends MailCommand {
    @Command(
            name = "templates",
            description =
                    "Copy the stock templates into a directory, to edit for mail.templates. No file is overwritten.")
    public static final class CopyTemplates implements Runnable {
        private final Terminal terminal;

        @Parameters(paramLabel = "DIR")
        Path directory;

        public CopyTemplates(Terminal terminal) {
            this.terminal = terminal;
        }

        @Override
        public void run() {
            try {
                Files.createDirectories(directory);
                for (String name : Templates.STOCK) {
                    if (!Files.exists(directory.resolve(name))) {
                        terminal.out().println(Files.writeString(directory.resolve(name), Templates.stock(name)));
                    }
                }
            } catch (IOException e) {
                throw new Failure("cannot write to " + directory + ": " + Causes.of(e), e);
            }
        }
    }
}
