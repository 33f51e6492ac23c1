package weir.deploy.service;

import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.deploy.cli.Installation;
import weir.deploy.cli.StopSignal;
import weir.deploy.cli.Terminal;
import weir.deploy.config.Config;

/** Runs the service until it is told to stop. */
@Command(name = "run", description = "Run the service. SIGTERM stops it cleanly.")
public final class RunCommand implements Callable<Integer> {
    private static final Logger log = LoggerFactory.getLogger(RunCommand.class);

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
        Config config = roles.isEmpty() ? options.load() : options.load("roles=" + String.join(",", roles));
        Logging.setLevels(config.get(ServiceSettings.LOG_LEVEL), config.get(ServiceSettings.KAFKA_LOG_LEVEL));
        try (var signal = StopSignal.interruptThisThread()) {
            try (Service service = Service.start(config, Clock.systemDefaultZone())) {
                service.awaitReady();
                log.info(
                        "Weir {} is ready at {}, with its data in {}",
                        Installation.version(),
                        service.http().url(),
                        service.dataDir());
                signal.await();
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
}
