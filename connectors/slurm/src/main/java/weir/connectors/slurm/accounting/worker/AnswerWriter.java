package weir.connectors.slurm.accounting.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.hash.Hashing;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.slurm.accounting.JobWithSteps;

/** Appends what accounting said. It remembers recent rows, so that the poll does not fill the log with repeats. */
public final class AnswerWriter {
    private static final int REMEMBERED = 100_000;

    private record Row(String cluster, long jobId, @Nullable Long submitTime) {}

    private record Written(long fingerprint, boolean complete) {}

    private final TopicLog log;
    private final Cache<Row, Written> written =
            Caffeine.newBuilder().maximumSize(REMEMBERED).build();
    private final Cache<Row, Written> writtenOfWatched =
            Caffeine.newBuilder().maximumSize(REMEMBERED).build();
    private final AtomicLong polledNews = new AtomicLong();

    public AnswerWriter(TopicLog log) {
        this.log = log;
    }

    void lookedUp(JobWithSteps job, Instant asked) {
        job.events(asked, false).forEach(log::append);
        written.put(row(job), fingerprint(job));
    }

    /** A run that came with a load stays history, so that its statistics wait too and it is not counted as live. */
    void lookedUpForBacklog(JobWithSteps job, Instant asked) {
        job.events(asked, true).forEach(log::append);
    }

    void polled(JobWithSteps job, Instant asked) {
        var before = written.getIfPresent(row(job));
        // sacct's poll leaves out the steps, and so knows less of an ended run than a lookup did.
        boolean knowsLess = before != null && before.complete() && !job.row().getSettled();
        if (!knowsLess && !fingerprint(job).equals(before)) {
            polledNews.incrementAndGet();
            lookedUp(job, asked);
        }
    }

    /** For {@link WatchedRuns}. These rows are remembered apart, since sacct's poll gives the same row without its steps. */
    void watched(JobWithSteps job, Instant asked) {
        Written now = fingerprint(job);
        if (!now.equals(writtenOfWatched.asMap().put(row(job), now))) {
            job.events(asked, false).forEach(log::append);
        }
    }

    /** Returns once all is safe in Kafka. */
    void flush() {
        try {
            log.flush();
        } catch (RuntimeException e) {
            written.invalidateAll();
            writtenOfWatched.invalidateAll();
            throw e;
        }
    }

    long polledNews() {
        return polledNews.get();
    }

    private static Row row(JobWithSteps job) {
        return new Row(job.cluster(), job.jobId(), job.row().getSubmitTime());
    }

    private static Written fingerprint(JobWithSteps job) {
        long fingerprint = Hashing.farmHashFingerprint64()
                .hashString(job.row().toString(), UTF_8)
                .asLong();
        return new Written(fingerprint, job.ended() && job.row().getSettled());
    }
}
