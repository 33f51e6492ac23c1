package weir.deploy.cli.waiting;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.command.Terminal;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.client.ServiceException;
import weir.deploy.cli.protocol.Goal;
import weir.deploy.cli.protocol.RequestTarget;
import weir.deploy.cli.protocol.WaitDurations;
import weir.deploy.cli.protocol.WaitOutcome;
import weir.schemas.JobRef;

/** {@code weir wait}. It sleeps in a read until the service has news, and outlasts the service's restarts. */
@Command(
        description = "Waits until jobs start or finish, without polling Slurm. A requeue is not an end.",
        footer =
                "%nExit 0: reached (finished means COMPLETED). 1: a job ended some other way. 2: wrong usage or an unknown job. 124: timed out.",
        sortOptions = false)
public final class WaitCommand implements Callable<Integer> {
    /** Three of the service's heartbeats. */
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(90);
    /** The service keeps the time-out, and its answer needs a moment to arrive. */
    private static final Duration ALLOWANCE = Duration.ofSeconds(5);

    private final Terminal terminal;

    @Parameters(
            arity = "1..*",
            paramLabel = "JOBID",
            description = "Such as 7 (a job or a whole array), 7_2, 7_[1-5] or 7+1.")
    private List<String> jobs = new ArrayList<>();

    @Option(
            names = "--until",
            paramLabel = "started|finished",
            description = "Default: finished. With started, the node list is printed.")
    private String until = "finished";

    @Option(names = "--timeout", paramLabel = "DURATION", description = "Such as 90s or 2h. Default: none.")
    private @Nullable String timeout;

    @Option(
            names = {"-M", "--cluster"},
            paramLabel = "NAME",
            description = "Default: the cluster that used the id last.")
    private @Nullable String cluster;

    @Option(
            names = "--grace",
            paramLabel = "DURATION",
            description =
                    "How long to give a job that neither Weir nor Slurm knows. Default: the service's wait.grace.")
    private @Nullable String grace;

    @Option(
            names = "--retry-delays",
            paramLabel = "DELAYS",
            description = "Between connections, such as 1s,5s,30s; the last repeats. Default: doubling up to 15s.")
    private @Nullable String retryDelays;

    @Mixin
    private ServiceClient service;

    public WaitCommand(Terminal terminal) {
        this.terminal = terminal;
        service = new ServiceClient(terminal);
    }

    @Override
    public Integer call() throws InterruptedException {
        // Everything is checked here first, or a mistake would wait unnoticed for as long as the service is away.
        jobs.replaceAll(this::withoutCluster);
        jobs.forEach(job -> read("", job, JobRef::parseList));
        Goal goal = read("", until, Goal::parse);
        Duration limit = timeout == null ? null : read("--timeout: ", timeout, WaitDurations::parse);
        if (grace != null) {
            read("--grace: ", grace, WaitDurations::parse);
        }
        IntFunction<Duration> delays = retryDelays == null
                ? RetryDelays.exponential(new Random())
                : read("--retry-delays: ", retryDelays, RetryDelays::parse);

        WaitOutcome outcome = await(goal, limit, delays);
        if (outcome == WaitOutcome.TIMEOUT) {
            terminal.err()
                    .println("weir: timed out after " + timeout
                            + (timeout != null && timeout.matches("\\d+") ? "s" : ""));
        }
        return outcome.exitCode();
    }

    private WaitOutcome await(Goal goal, @Nullable Duration limit, IntFunction<Duration> delays)
            throws InterruptedException {
        var printer = new WaitPrinter(terminal, goal);
        long began = System.nanoTime();
        int failures = 0;
        while (true) {
            Duration left = left(limit, began);
            service.readTimeout(left == null ? LONGEST_SILENCE : shorter(left.plus(ALLOWANCE), LONGEST_SILENCE));
            String trouble = "the service closed the connection";
            try (var events = new BufferedReader(new InputStreamReader(service.get(target(goal, left)), UTF_8))) {
                failures = 0;
                Optional<WaitOutcome> outcome = printer.follow(events);
                if (outcome.isPresent()) {
                    return outcome.get();
                }
            } catch (IOException e) {
                trouble = "lost the connection to " + service.url();
            } catch (ServiceException e) {
                if (e.status() != 0 && e.status() != 429 && e.status() < 500) {
                    throw e;
                }
                trouble = String.valueOf(e.getMessage());
            }
            if (++failures == 1) {
                terminal.err().println("weir: " + trouble + "; trying again");
            }
            Duration delay = delays.apply(failures);
            left = left(limit, began);
            Thread.sleep((left == null ? delay : shorter(delay, left)).toMillis());
            if (left != null && left.compareTo(delay) <= 0) {
                return WaitOutcome.TIMEOUT;
            }
        }
    }

    private RequestTarget target(Goal goal, @Nullable Duration left) {
        return RequestTarget.of("/api/v1/wait/events")
                .with("jobs", jobs)
                .with("until", goal)
                .with("cluster", cluster)
                .with("grace", grace)
                .with("timeout", left == null ? null : left.toMillis() + "ms");
    }

    /** sbatch --parsable prints 7;cluster where there are several. */
    private String withoutCluster(String job) {
        int semicolon = job.indexOf(';');
        if (semicolon < 0) {
            return job;
        }
        String named = job.substring(semicolon + 1);
        if (cluster != null && !cluster.equals(named)) {
            throw Failure.usage(
                    "the jobs are of the clusters " + cluster + " and " + named + "; wait for one cluster at a time");
        }
        cluster = named;
        return job.substring(0, semicolon);
    }

    private static <T> T read(String option, String text, Function<String, T> parser) {
        try {
            return parser.apply(text);
        } catch (IllegalArgumentException e) {
            throw Failure.usage(option + e.getMessage());
        }
    }

    private static @Nullable Duration left(@Nullable Duration limit, long began) {
        return limit == null ? null : limit.minus(shorter(limit, Duration.ofNanos(System.nanoTime() - began)));
    }

    private static Duration shorter(Duration one, Duration other) {
        return one.compareTo(other) < 0 ? one : other;
    }
}
