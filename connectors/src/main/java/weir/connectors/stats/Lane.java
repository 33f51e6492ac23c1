package weir.connectors.stats;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.connectors.log.Entry;
import weir.connectors.log.Tray;
import weir.schemas.avro.StatsRequest;

/** The batches that wait their turn from one topic of requests. */
final class Lane implements AutoCloseable {
    private static final int MOST_TAKEN = 500;
    private static final Duration LONGEST_HOLD = Duration.ofSeconds(2);

    private record Held(Request request, String summary, Instant since) {}

    record Request(Entry<StatsRequest> entry, Span span) {}

    /**
     * @param perJob one run, to be asked about with plain queries
     * @param retry one run that had been put off
     */
    record Batch(List<Request> requests, boolean perJob, boolean retry) {}

    private final Tray<StatsRequest> tray;
    private final Summarizer summarizer;
    private final Function<Entry<StatsRequest>, @Nullable Span> needsQuery;
    private final Deque<Batch> batches = new ArrayDeque<>();
    private final List<Held> held = new ArrayList<>();

    /** @param needsQuery gives null for an entry that it has settled without Prometheus */
    Lane(Tray<StatsRequest> tray, Summarizer summarizer, Function<Entry<StatsRequest>, @Nullable Span> needsQuery) {
        this.tray = tray;
        this.summarizer = summarizer;
        this.needsQuery = needsQuery;
    }

    Tray<StatsRequest> tray() {
        return tray;
    }

    /** Whether a batch waits, after looking for new requests if none did. */
    boolean hasNew(Duration wait) {
        if (batches.isEmpty()) {
            var entries = tray.take(MOST_TAKEN, wait);
            dropIfRevoked();
            summarizer
                    .batches(requests(entries), Request::span)
                    .forEach(batch -> batches.add(new Batch(batch, false, false)));
        }
        return !batches.isEmpty();
    }

    /** The same for a run that was put off. */
    boolean hasDue() {
        if (batches.isEmpty()) {
            requests(tray.takeDue(1)).forEach(due -> batches.add(new Batch(List.of(due), true, true)));
        }
        return !batches.isEmpty();
    }

    Batch next() {
        return batches.removeFirst();
    }

    /** Puts a batch at the head of the lane. */
    void push(Batch batch) {
        batches.addFirst(batch);
    }

    /** A burst's summaries go out together. One batch at a time, each would cost both topologies several transactions. */
    void hold(Request request, String summary, Instant now) {
        held.add(new Held(request, summary, now));
    }

    boolean shouldRelease(Instant now) {
        return batches.isEmpty()
                || (!held.isEmpty() && now.isAfter(held.get(0).since().plus(LONGEST_HOLD)));
    }

    void release(BiConsumer<Span, String> answer) {
        for (var each : held) {
            answer.accept(each.request().span(), each.summary());
            tray.done(each.request().entry());
        }
        held.clear();
    }

    void idle(Duration duration) {
        tray.idle(duration);
        dropIfRevoked();
    }

    @Override
    public void close() {
        tray.close();
    }

    private void dropIfRevoked() {
        if (tray.wasRevoked()) {
            batches.clear();
            held.clear();
        }
    }

    private List<Request> requests(List<Entry<StatsRequest>> entries) {
        var requests = new ArrayList<Request>();
        for (var entry : entries) {
            Span span = needsQuery.apply(entry);
            if (span == null) {
                tray.done(entry);
            } else {
                requests.add(new Request(entry, span));
            }
        }
        return requests;
    }
}
