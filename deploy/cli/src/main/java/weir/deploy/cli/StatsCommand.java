package weir.deploy.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import weir.connectors.runtime.command.Failure;

/** {@code weir stats}: the commands about jobstats summaries. */
@Command(description = "Work with jobstats summaries.", subcommands = CompareCommand.class)
public final class StatsCommand implements Callable<Integer> {
    @Override
    public Integer call() {
        throw Failure.usage("say what to do: weir stats compare");
    }
}
