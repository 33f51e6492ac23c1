package weir.deploy.api.usage;

import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.time.Duration;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** Gauges that are costly to add up. A worker keeps them current, so that a scrape only reads memory. */
public final class CachedGauges implements MultiCollector {
    private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(1);

    /** Times are epoch seconds. */
    public interface Source {
        /** While it is not, there are no gauges, since a part of the data would pass for the whole. */
        boolean isLoaded();

        /** The gauges are added up again once this has changed. */
        Object version(long now);

        Result sumUp(long now) throws InterruptedException;
    }

    /** @param pause before the next time, in proportion to what this one cost */
    public record Result(MetricSnapshots gauges, Duration pause) {}

    private final Source source;
    private final InstantSource clock;
    private volatile MetricSnapshots latest = new MetricSnapshots();
    private @Nullable Object summedVersion;

    public CachedGauges(Source source, InstantSource clock) {
        this.source = source;
        this.clock = clock;
    }

    @Override
    public MetricSnapshots collect() {
        return latest;
    }

    public void run() throws InterruptedException {
        while (true) {
            Thread.sleep(Math.max(SHORTEST_PAUSE.toMillis(), refresh().toMillis()));
        }
    }

    /** Returns how long to pause. */
    Duration refresh() throws InterruptedException {
        if (!source.isLoaded()) {
            return Duration.ZERO;
        }
        long now = clock.instant().getEpochSecond();
        Object version = source.version(now);
        if (version.equals(summedVersion)) {
            return Duration.ZERO;
        }
        Result result = source.sumUp(now);
        latest = result.gauges();
        summedVersion = version;
        return result.pause();
    }
}
