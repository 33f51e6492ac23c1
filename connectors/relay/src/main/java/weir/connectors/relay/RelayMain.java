package weir.connectors.relay;

import java.util.List;
import weir.connectors.runtime.command.CommandRunner;
import weir.connectors.runtime.command.Subcommand;

/** Starts {@code weir relay} without the service's libraries. */
public final class RelayMain {
    public static final Subcommand COMMAND = new Subcommand(
            "relay", "Relay slurmctld's connection to slurmdbd, and spool what passes", RelayCommand.class);

    private RelayMain() {}

    public static void main(String[] args) {
        new CommandRunner(List.of(COMMAND)).runAndExit(args);
    }
}
