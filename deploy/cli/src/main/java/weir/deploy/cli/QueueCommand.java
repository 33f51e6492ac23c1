package weir.deploy.cli;

import java.io.PrintStream;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.text.PlainText;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.client.ServiceException;
import weir.deploy.cli.protocol.RequestTarget;
import weir.deploy.cli.protocol.WaitDurations;

/** {@code weir queue}. */
@Command(
        description =
                "Explains why jobs wait, what would change that, and when similar jobs have started. It asks Slurm nothing.",
        sortOptions = false)
public final class QueueCommand implements Callable<Integer> {
    private static final String CLEAR_SCREEN = "\033[H\033[2J";
    private static final String LINES_ON_A_SCREEN = "5";
    private static final Duration READ_TIMEOUT = Duration.ofMinutes(2);

    @Option(names = "--me", description = "Only your own jobs. Default: all that you may see.")
    private boolean me;

    @Option(
            names = {"-j", "--job"},
            paramLabel = "JOBID",
            description = "Only this job or array.")
    private @Nullable String job;

    @Option(names = "--reason", paramLabel = "REASON", description = "Only the jobs with this reason of Slurm's.")
    private @Nullable String reason;

    @Mixin
    private FilterOptions filters;

    @Option(
            names = "--limit",
            paramLabel = "N",
            description = "At most N lines for each reason. Default: all, or 5 with --watch on a terminal.")
    private @Nullable String limit;

    @Option(names = "--watch", description = "Show it again whenever it has changed, until interrupted.")
    private boolean watch;

    @Option(names = "--interval", paramLabel = "TIME", description = "How often --watch asks. Default: 10s.")
    private String interval = "10s";

    @Option(names = "--json", description = "Print JSON; with --watch, a line for each change.")
    private boolean json;

    @Mixin
    private ServiceClient client;

    @Override
    public Integer call() throws InterruptedException {
        boolean screen = watch && !json && System.console() != null;
        RequestTarget target = filters.addTo(RequestTarget.of("/api/v1/queue"))
                .with("user", me ? System.getProperty("user.name") : null)
                .with("job", job)
                .with("reason", reason)
                .with("limit", limit == null && screen ? LINES_ON_A_SCREEN : limit)
                .with("format", json ? "json" : "text");
        if (watch) {
            watch(target, pause(), screen);
        } else {
            client.print(client.get(target));
        }
        return 0;
    }

    /** A mistake in the first request ends the command. After that, an outage only delays it. */
    private void watch(RequestTarget target, Duration pause, boolean screen) throws InterruptedException {
        PrintStream out = client.terminal().out();
        client.readTimeout(READ_TIMEOUT);
        String shown = null;
        boolean failing = false;
        while (true) {
            try {
                String answer = client.text(client.get(target));
                if (failing || !answer.equals(shown)) {
                    out.print((screen ? CLEAR_SCREEN : shown == null || json ? "" : "\n") + answer);
                }
                shown = answer;
                failing = false;
            } catch (ServiceException e) {
                if (shown == null || (e.status() / 100 == 4 && e.status() != 429)) {
                    throw e;
                }
                if (!failing) {
                    client.terminal().err().println("weir: " + PlainText.line(e.getMessage() + "; trying again"));
                }
                failing = true;
            }
            // This flushes too.
            if (out.checkError()) {
                return;
            }
            Thread.sleep(pause.toMillis());
        }
    }

    private Duration pause() {
        try {
            Duration pause = WaitDurations.parse(interval);
            if (pause.toSeconds() < 1) {
                throw Failure.usage("--interval must be at least 1s");
            }
            return pause;
        } catch (IllegalArgumentException e) {
            throw new Failure(2, "--interval: " + e.getMessage(), e);
        }
    }
}
