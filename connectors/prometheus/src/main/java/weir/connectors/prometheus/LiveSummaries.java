package weir.connectors.prometheus;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.base.Strings;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.retry.Throttle;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsSummary;
import weir.schemas.stats.JobSummary;

/** Summaries of jobs that still run. However many people ask, a job costs one query a sampling period. Thread-safe. */
public final class LiveSummaries {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final int MOST_WAITING = 4;
    private static final int MOST_CACHED = 2000;
    private static final Answer BUSY =
            new Answer(null, "too many running jobs are being asked about; try again shortly");

    /** Either the figures, or why there are none. */
    public record Answer(
            @Nullable StatsSummary figures, @Nullable String problem) {
        /** The jobstats string. Null also if the exporters saw too little for one. */
        public @Nullable String summary() {
            return figures == null ? null : Strings.emptyToNull(figures.getSummary());
        }

        /** A copy of the run that has these figures. */
        public Run addedTo(Run run) {
            StatsSummary known = figures != null ? figures : new StatsSummary();
            return Run.newBuilder(run)
                    .setStatsSummary(summary())
                    .setPartialSummary(known.getPartialSummary())
                    .setStatsExporters(known.getStatsExporters())
                    .setHostEnergyJoules(known.getHostEnergyJoules())
                    .setGpuEnergyJoules(known.getGpuEnergyJoules())
                    .setGpuEnergyShared(known.getGpuEnergyShared())
                    .build();
        }
    }

    private final Summarizer summarizer;
    private final Throttle throttle;
    private final Clock clock;
    private final Cache<String, Answer> cache;
    private final Semaphore waiting = new Semaphore(MOST_WAITING);

    public LiveSummaries(Summarizer summarizer, Throttle throttle, Clock clock) {
        this.summarizer = summarizer.within(PATIENCE);
        this.throttle = throttle;
        this.clock = clock;
        this.cache = Caffeine.newBuilder()
                .maximumSize(MOST_CACHED)
                .expireAfterWrite(summarizer.settings().samplingPeriod())
                .ticker(() -> TimeUnit.MILLISECONDS.toNanos(clock.millis()))
                .build();
    }

    public Answer of(Run run, long start) {
        var span = new RunInterval(
                run, start, clock.instant().minus(summarizer.settings().delay()).getEpochSecond());
        if (summarizer.isShort(span)) {
            return new Answer(span.summary(JobSummary.SHORT), null);
        }
        Answer cached = cache.getIfPresent(run.getRunKey());
        if (cached != null) {
            return cached;
        }
        // The rest are turned away, so that a crowd cannot tie up the server's threads.
        if (!waiting.tryAcquire()) {
            return BUSY;
        }
        try {
            return cache.get(run.getRunKey(), key -> fetch(span));
        } finally {
            waiting.release();
        }
    }

    private Answer fetch(RunInterval span) {
        try {
            throttle.acquire();
            return new Answer(summarizer.one(span, throttle::acquire), null);
        } catch (PrometheusException e) {
            return new Answer(null, e.getMessage());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return BUSY;
        }
    }
}
