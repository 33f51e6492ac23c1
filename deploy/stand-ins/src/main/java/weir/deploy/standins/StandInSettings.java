package weir.deploy.standins;

import java.time.Duration;
import java.util.List;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.Setting;

/** The keys of the stand-ins for Slurm's commands. */
public record StandInSettings(boolean trial, Duration patience, Duration maxAge) {
    private static final Setting<Boolean> TRIAL = Setting.flag(
            "stand-ins.trial",
            false,
            "Users get the real commands' output, and Weir records whether its own would have differed.");
    private static final Setting<Duration> PATIENCE = Setting.aboveZero(
            "stand-ins.patience",
            "2s",
            "How long a call may wait for Weir's view to be current. Keep it below the stand-ins' `WEIR_PATIENCE`.");
    private static final Setting<Duration> MAX_AGE = Setting.aboveZero(
            "stand-ins.max-age",
            "5s",
            "Without the relay, how old the last poll of accounting may be for `sacct`, `seff` and `jobstats` to be answered.");

    public static final List<Setting<?>> ALL = List.of(TRIAL, PATIENCE, MAX_AGE);

    public static StandInSettings read(Config config) {
        return new StandInSettings(config.get(TRIAL), config.get(PATIENCE), config.get(MAX_AGE));
    }
}
