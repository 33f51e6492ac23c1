package weir.streams.topology.processor;

import java.time.Duration;
import java.util.List;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.Setting;

/** The keys of the ledger and the dispatcher. */
public record ProcessorSettings(Duration window, Duration mailDeadline, Duration tick, int threads, int standbys) {
    private static final Setting<Duration> WINDOW = Setting.duration(
            "stats.window",
            "5s",
            "How long ended jobs gather before accounting and Prometheus are asked about them together.");
    private static final Setting<Duration> MAIL_DEADLINE = Setting.duration(
            "mail.deadline", "2m", "How long a mail waits for its figures. Then it goes, and says what is missing.");
    private static final Setting<Duration> TICK =
            Setting.duration("usage.tick", "5m", "How often running jobs are charged for the time that has passed.");
    private static final Setting<Integer> THREADS =
            Setting.integer("processor.threads", 1, 1, 64, "Threads for each of the ledger and the dispatcher.");
    private static final Setting<Integer> STANDBYS = Setting.integer(
            "processor.standbys",
            1,
            0,
            8,
            "Other instances that keep a warm copy of each piece of state, where there are any.");

    public static final List<Setting<?>> ALL = List.of(WINDOW, MAIL_DEADLINE, TICK, THREADS, STANDBYS);

    public static ProcessorSettings read(Config config) {
        return new ProcessorSettings(
                config.get(WINDOW),
                config.get(MAIL_DEADLINE),
                config.get(TICK),
                config.get(THREADS),
                config.get(STANDBYS));
    }
}
