package weir.connectors.slurm.scheduler;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.host.ChildProcess;
import weir.connectors.slurm.SlurmPrograms;

/**
 * The keys of the poll of slurmctld.
 *
 * @param dependsOnPath the commands are looked for on PATH, and no key has turned the poll off
 */
public record SchedulerSettings(
        boolean isEnabled,
        boolean dependsOnPath,
        Optional<Path> binDir,
        Duration interval,
        Duration timeout,
        Duration vanishAfter,
        int maxEvents) {
    private static final Setting<Optional<String>> SOURCE = Setting.optionalChoice(
                    "scheduler.source",
                    List.of("cli", "none"),
                    "Whether the agent polls `squeue`, `sinfo`, `scontrol` and `sdiag`.")
            .defaultShownAs("cli if a directory is given or squeue is on the path");
    private static final Setting<Optional<Path>> BIN_DIR = Setting.path(
                    "scheduler.bin-dir", "Where those commands and `scancel` are.")
            .defaultShownAs("slurm.bin-dir, else the path");
    private static final Setting<Duration> INTERVAL =
            Setting.atLeastASecond("scheduler.interval", "60s", "The time from one poll to the next.");
    private static final Setting<Duration> TIMEOUT =
            Setting.atLeastASecond("scheduler.timeout", "30s", "How long each command may take before it is killed.");
    private static final Setting<Duration> VANISH_AFTER = Setting.duration(
            "scheduler.vanish-after",
            "15m",
            "An unfinished run is closed once `squeue` has not listed it for this long.");
    private static final Setting<Integer> MAX_EVENTS = Setting.integer(
            "scheduler.max-events",
            2000,
            "The most changes in the queue, and the most vanished runs, that one poll appends.");

    public static final List<Setting<?>> ALL = List.of(SOURCE, BIN_DIR, INTERVAL, TIMEOUT, VANISH_AFTER, MAX_EVENTS);

    public static SchedulerSettings read(Config config) {
        Optional<Path> binDir = config.get(BIN_DIR).or(() -> config.get(SlurmPrograms.BIN_DIR));
        return new SchedulerSettings(
                config.get(SOURCE)
                        .map("cli"::equals)
                        .orElseGet(() -> binDir.isPresent() || ChildProcess.exists("squeue")),
                binDir.isEmpty() && !config.get(SOURCE).equals(Optional.of("none")),
                binDir,
                config.get(INTERVAL),
                config.get(TIMEOUT),
                config.get(VANISH_AFTER),
                config.get(MAX_EVENTS));
    }

    public SlurmCommands commands() {
        return new SlurmCommands(binDir, timeout);
    }

    SchedulerPoll poll() {
        return new SchedulerPoll(commands(), interval);
    }
}
