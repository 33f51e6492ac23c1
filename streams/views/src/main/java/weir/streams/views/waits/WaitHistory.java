package weir.streams.views.waits;

import static java.util.Objects.requireNonNullElse;

import com.google.common.hash.Hashing;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Tres;
import weir.streams.views.index.TimeRange;

/** How long past jobs waited, by their kind, to tell when a waiting one is likely to start. It names no job and no user. */
public final class WaitHistory {
    /** With fewer jobs there is no range. */
    public static final int FEWEST_JOBS = 20;
    /** With fewer, a wider class of jobs gives a more reliable range. */
    private static final int FEWEST_JOBS_OF_NARROW_CLASS = 50;

    private static final long[] MOST_MINUTES = {60, 360, 1440, Long.MAX_VALUE};

    /** A class of similar jobs. A field that is null plays no part in it. */
    private record Kind(
            String cluster,
            String partition,
            @Nullable String reason,
            @Nullable SizeClass cpus,
            @Nullable SizeClass gpus,
            @Nullable String qos,
            @Nullable Integer limit) {
        String words() {
            if (reason != null) {
                return "partition and reason";
            }
            return qos == null
                    ? "partition and size"
                    : limit == null ? "partition, size and QOS" : "partition, size, QOS and time limit";
        }
    }

    private record Wait(List<Kind> kinds, long seconds, boolean started, long hash) {}

    /**
     * @param range null if there is too little history
     * @param tooFew why there is no range; else null
     */
    public record Forecast(
            @Nullable StartRange range, @Nullable String tooFew) {}

    private final Map<Kind, WaitCounts> byKind = new HashMap<>();
    private long runsRead;

    private WaitHistory() {}

    /** Learns from the runs that became eligible in the period. */
    public static WaitHistory of(Iterator<Run> runs, TimeRange period, long now) {
        var history = new WaitHistory();
        var arrays = new HashMap<String, Wait>();
        runs.forEachRemaining(run -> {
            history.runsRead++;
            Wait wait = waitOf(run, period, now);
            if (wait != null && run.getArrayJobId() == null) {
                history.add(wait);
            } else if (wait != null) {
                // The waits of an array's tasks are not independent, so only one counts: that with the lowest hash.
                arrays.merge(
                        RunKey.job(run.getCluster(), Runs.leader(run)),
                        wait,
                        (one, other) -> one.hash() <= other.hash() ? one : other);
            }
        });
        arrays.values().forEach(history::add);
        return history;
    }

    long runsRead() {
        return runsRead;
    }

    /** A job that names several partitions starts in whichever has room first. */
    public Forecast forecast(Run run, long waited) {
        List<List<Kind>> partitions = Arrays.stream(
                        requireNonNullElse(run.getPartition(), "").split(",", -1))
                .map(partition -> kinds(run, partition))
                .toList();
        Optional<StartRange> soonest = partitions.stream()
                .flatMap(kinds -> range(kinds, waited).stream())
                .min(Comparator.comparingLong(range -> requireNonNullElse(range.median(), Long.MAX_VALUE)));
        if (soonest.isPresent()) {
            return new Forecast(soonest.get(), null);
        }
        boolean known =
                partitions.stream().anyMatch(kinds -> startedAfter(kinds.get(kinds.size() - 1), -1) >= FEWEST_JOBS);
        return new Forecast(
                null,
                known ? "too little history: few similar jobs waited this long" : "too little history of similar jobs");
    }

    private Optional<StartRange> range(List<Kind> kinds, long waited) {
        for (Kind kind : kinds) {
            WaitCounts counts = byKind.get(kind);
            int needed = kind.equals(kinds.get(kinds.size() - 1)) ? FEWEST_JOBS : FEWEST_JOBS_OF_NARROW_CLASS;
            if (counts != null && counts.startedAfter(waited) >= needed) {
                return Optional.of(counts.after(waited, kind.words()));
            }
        }
        return Optional.empty();
    }

    private long startedAfter(Kind kind, long waited) {
        WaitCounts counts = byKind.get(kind);
        return counts == null ? 0 : counts.startedAfter(waited);
    }

    private void add(Wait wait) {
        wait.kinds()
                .forEach(kind ->
                        byKind.computeIfAbsent(kind, absent -> new WaitCounts()).add(wait.seconds(), wait.started()));
    }

    private static @Nullable Wait waitOf(Run run, TimeRange period, long now) {
        Long since = WaitTotals.waitingSince(run);
        Long start = run.getStartTime();
        if (since == null
                || since < period.start()
                || since >= Math.min(now, period.end())
                || run.getReservation() != null) {
            return null;
        }
        if (start == null) {
            QueueReason.Outlook outlook = QueueReason.of(run.getReason()).outlook();
            boolean competed = outlook == QueueReason.Outlook.TURN || outlook == QueueReason.Outlook.PASSING;
            if (!competed || run.getEligibleTime() == null || (Runs.ended(run) && run.getEndTime() == null)) {
                return null;
            }
        }
        long until = start != null ? start : requireNonNullElse(run.getEndTime(), now);
        return new Wait(
                kinds(run, requireNonNullElse(run.getPartition(), "")),
                Math.max(0, until - since),
                start != null,
                Hashing.murmur3_32_fixed().hashLong(run.getJobId()).asInt());
    }

    /** The narrowest first. They go by what was asked for, since a waiting job has been given nothing. */
    private static List<Kind> kinds(Run run, String partition) {
        String cluster = run.getCluster();
        String reason = run.getReason();
        if (reason != null && QueueReason.of(reason).outlook() == QueueReason.Outlook.PASSING) {
            return List.of(new Kind(cluster, partition, QueueReason.word(reason), null, null, null, null));
        }
        Tres asked = Tres.parse(run.getReqTres() != null ? run.getReqTres() : run.getAllocTres());
        SizeClass cpus = SizeClass.ofCpus(
                run.getReqCpus() != null ? run.getReqCpus() : asked.cpus() != null ? asked.cpus() : run.getCpus());
        SizeClass gpus = SizeClass.ofGpus(asked.gpus());
        String qos = requireNonNullElse(run.getQos(), "");
        int limit = 0;
        while (requireNonNullElse(run.getTimeLimitMinutes(), Long.MAX_VALUE) > MOST_MINUTES[limit]) {
            limit++;
        }
        return List.of(
                new Kind(cluster, partition, null, cpus, gpus, qos, limit),
                new Kind(cluster, partition, null, cpus, gpus, qos, null),
                new Kind(cluster, partition, null, cpus, gpus, null, null));
    }
}
