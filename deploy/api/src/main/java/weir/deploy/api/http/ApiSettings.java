package weir.deploy.api.http;

import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.Setting;
import weir.schemas.slurm.TimeSpelling;

/** The keys of single routes and pages. */
public record ApiSettings(
        Duration waitGrace,
        Duration requeueGrace,
        int maxWaiters,
        int searchRecords,
        ZoneId pageZone,
        int maxNames,
        int maxNodes) {
    private static final Setting<Duration> WAIT_GRACE = Setting.duration(
            "wait.grace", "25s", "How long `weir wait` waits for a job that neither Weir nor Slurm knows.");
    private static final Setting<Duration> REQUEUE_GRACE = Setting.duration(
            "wait.requeue-grace",
            "45s",
            "How long after a preemption or a node failure `weir wait` waits for the job's requeue. Keep it above Slurm's KillWait.");
    private static final Setting<Integer> MAX_WAITERS = Setting.integer(
            "wait.max-waiters",
            20_000,
            1,
            1_000_000,
            "The most clients that may wait at once. Further ones are told to try again later. Each holds a socket.");
    private static final Setting<Integer> SEARCH_RECORDS = Setting.integer(
            "why.search-records",
            200_000,
            1,
            Integer.MAX_VALUE,
            "How many records of each topic `weir why` reads at each of four places: after a job's submission, start and end, and at the topic's end.");
    private static final Setting<Optional<ZoneId>> TIME_ZONE = Setting.optional(
                    "page.time-zone", "time zone", TimeSpelling::zone, "The zone in which the page shows times.")
            .defaultShownAs("the host's");
    private static final Setting<Integer> MAX_NAMES = Setting.integer(
            "metrics.max-names",
            50,
            1,
            10_000,
            "How many users, accounts and pending reasons get their own Prometheus series. The rest share `(others)`.");
    private static final Setting<Integer> MAX_NODES =
            Setting.integer("metrics.max-nodes", 1000, "A cluster with more nodes gets no Prometheus series per node.");

    public static final List<Setting<?>> ALL =
            List.of(WAIT_GRACE, REQUEUE_GRACE, MAX_WAITERS, SEARCH_RECORDS, TIME_ZONE, MAX_NAMES, MAX_NODES);

    public static ApiSettings read(Config config) {
        return new ApiSettings(
                config.get(WAIT_GRACE),
                config.get(REQUEUE_GRACE),
                config.get(MAX_WAITERS),
                config.get(SEARCH_RECORDS),
                config.get(TIME_ZONE).orElseGet(ZoneId::systemDefault),
                config.get(MAX_NAMES),
                config.get(MAX_NODES));
    }
}
