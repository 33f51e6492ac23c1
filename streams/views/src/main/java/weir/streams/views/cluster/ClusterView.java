package weir.streams.views.cluster;

import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.worker.TopicFollower;
import weir.schemas.avro.Sample;

/** The latest samples of every cluster, in memory. One thread writes. */
public final class ClusterView {
    /**
     * @param latest the last poll, whether or not it succeeded
     * @param lastGood null if none is known
     */
    public record Reading(Sample latest, @Nullable Sample lastGood) {
        /** The sample, unless the poll failed or has stopped. */
        public Optional<Sample> current(long now) {
            long overdue = latest.getSampleTime() + Math.max(MISSED_POLLS * latest.getIntervalSeconds(), 60);
            return Optional.of(latest).filter(sample -> sample.getFailure() == null && now <= overdue);
        }

        /** Why {@link #current} is empty. */
        public String trouble() {
            return latest.getFailure() != null ? latest.getFailure() : "the poll has stopped";
        }
    }

    private static final int MISSED_POLLS = 3;

    /** Enough to hold the last poll of several large clusters. */
    private static final long RECORDS_AT_START = 100;

    private final Map<String, Reading> readings = new ConcurrentSkipListMap<>();
    private final Samples parts = new Samples();
    private final Clock clock;

    public ClusterView(Clock clock) {
        this.clock = clock;
    }

    public List<Reading> readings() {
        return List.copyOf(readings.values());
    }

    public List<String> clusters() {
        return readings.values().stream()
                .map(reading -> reading.latest.getCluster())
                .distinct()
                .toList();
    }

    public Optional<Reading> reading(String cluster, String kind) {
        return Optional.ofNullable(readings.get(cluster + "/" + kind));
    }

    public long now() {
        return clock.instant().getEpochSecond();
    }

    public void accept(Sample part) {
        parts.join(part).ifPresent(sample -> {
            Reading before = readings.get(Samples.key(sample));
            Sample earlier = before == null ? null : before.lastGood;
            readings.put(Samples.key(sample), new Reading(sample, sample.getFailure() == null ? sample : earlier));
        });
    }

    /** Runs until interrupted. */
    public void follow(TopicLog log) {
        var from = new HashMap<>(log.endOffsets(log.topics().samples()));
        from.replaceAll((partition, end) -> Math.max(0, end - RECORDS_AT_START));
        new TopicFollower<>(
                        log,
                        log.topics().samples(),
                        from,
                        (entries, next) -> entries.stream()
                                .map(TopicRecord::value)
                                .filter(Objects::nonNull)
                                .forEach(this::accept))
                .run();
    }
}
