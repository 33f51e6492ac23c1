package weir.deploy.server.service;

import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import org.apache.kafka.common.utils.internals.Exit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.command.HangUpSignal;
import weir.connectors.runtime.command.Installation;
import weir.connectors.runtime.command.StopSignal;
import weir.connectors.runtime.command.Terminal;
import weir.connectors.runtime.host.DataDirectory;
import weir.connectors.runtime.logging.Logging;
import weir.connectors.runtime.retry.Retry;
import weir.connectors.runtime.time.SteadyClock;

/** Runs the service until it is told to stop. */
@Command(name = "run", description = "Run the service. SIGTERM stops it cleanly, and SIGHUP reloads its configuration.")
public final class RunCommand implements Callable<Integer> {
    private static final Logger log = LoggerFactory.getLogger(RunCommand.class);
    private static final Duration LONGEST_LEAD = Duration.ofMinutes(2);

    @Mixin
    private ConfigOptions options;

    @Option(
            names = "--roles",
            paramLabel = "ROLE",
            split = ",",
            arity = "1..*",
            description = "Any of agent, processor, workers and api. Default: all.")
    private List<String> roles = new ArrayList<>();

    public RunCommand(Terminal terminal) {
        options = new ConfigOptions(terminal);
    }

    @Override
    public Integer call() {
        var reloads = new Semaphore(0);
        boolean canReload = HangUpSignal.handle(reloads::release);
        Configuration config = load();
        Logging.setLevels(config.service().logLevel(), config.service().kafkaLogLevel());
        if (!canReload) {
            log.info("SIGHUP is ignored here, as under nohup, so it cannot reload the configuration");
        }
        explainHalts(config.service().dataDir());
        try (var signal = StopSignal.interruptThisThread()) {
            try {
                while (true) {
                    config = serve(config, reloads);
                }
            } catch (InterruptedException e) {
                log.info("Stopped");
            } catch (RuntimeException e) {
                if (!signal.hasCome()) {
                    throw e;
                }
            }
        }
        return 0;
    }

    private Configuration load() {
        return roles.isEmpty() ? options.load() : options.load("roles=" + String.join(",", roles));
    }

    /** Returns the configuration in force if the service must start again, because nothing in it could follow the host's clock so far back. */
    private Configuration serve(Configuration config, Semaphore reloads) throws InterruptedException {
        var clock = SteadyClock.ofHost();

        try (Service service = Service.start(config, clock)) {
            service.reloadOn(reloads, this::load);
            Retry.until(
                    () -> {
                        followStepBack(service, clock);
                        return service.monitoring().waitingFor().isEmpty();
                    },
                    ChronoUnit.FOREVER.getDuration());
            log.info(
                    "Weir {} is ready at {}, with its data in {}",
                    Installation.version(),
                    service.url(),
                    service.dataDir());
            watch(service, clock);
            log.warn(
                    "The host's clock was set back by {} s. Weir starts again to follow it",
                    clock.lead().toSeconds());
            return service.config();
        }
    }

    /** Throws when the signal comes, or the disk is full. */
    private static void watch(Service service, SteadyClock clock) throws InterruptedException {
        long reserve = service.config().service().diskReserve();

        while (clock.lead().compareTo(LONGEST_LEAD) < 0) {
            Thread.sleep(250);
            followStepBack(service, clock);

            try {
                DataDirectory.requireRoom(service.dataDir(), reserve);
            } catch (Failure full) {
                // Whatever fails from here on has this one cause.
                Logging.setLevels("off", "off");
                throw full;
            }
        }
    }

    private static void followStepBack(Service service, SteadyClock clock) {
        if (clock.takeStepBack()) {
            service.renewKafkaClients();
        }
    }

    /** The broker halts the process when it cannot write, and would leave only its stack traces as a reason. */
    private static void explainHalts(Path dataDir) {
        Exit.setHaltProcedure((code, message) -> {
            boolean full = dataDir.toFile().getUsableSpace() < (1 << 20);
            System.err.println("weir: the embedded broker cannot write to " + dataDir
                    + (full ? ": the disk is full. Free some space" : ". Check the disk") + " and start Weir again");
            Runtime.getRuntime().halt(1);
        });
    }
}
