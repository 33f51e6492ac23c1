package weir.connectors.relay;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static weir.connectors.relay.RelayCounter.SPOOLED;
import static weir.connectors.relay.RelayCounter.UNSPOOLED;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import weir.connectors.relay.dbd.AcceptedMessage;
import weir.connectors.relay.dbd.DbdNames;
import weir.connectors.relay.dbd.Message;
import weir.connectors.relay.dbd.Segment;
import weir.connectors.runtime.text.Causes;

/** Stands between the connections and the disk. Offering never waits: what does not fit in memory is counted and lost. */
final class SpoolWriter {
    private static final int QUEUE_BYTES = 6 << 20;
    private static final int SEGMENT_BYTES = 4 << 20;
    private static final int MOST_LISTINGS = 1000;

    /** All that {@code kill -9} can lose is what was offered within one of these. */
    private static final long WRITE_EVERY_MILLIS = 5;

    private static final long SEGMENT_NANOS = MILLISECONDS.toNanos(40);

    /** While the agent is away, so that a long outage does not leave millions of files. */
    private static final long BACKLOG_SEGMENT_NANOS = SECONDS.toNanos(30);

    private static final long REPORT_NANOS = SECONDS.toNanos(1);

    private final SegmentFiles files;
    private final Path dir;
    private final String name;
    private final boolean dedupe;
    private final boolean submitLines;
    private final Clock clock;
    private final RelayCounters counters;
    private final ThrottledWarnings warnings;

    // Guarded by this.
    private final Set<Integer> listingsSpooled = new HashSet<>();
    private List<byte[]> queue = new ArrayList<>();
    private int queuedBytes;
    private long stamp;
    private long sequence;
    private boolean idle;
    private boolean stopping;

    // The writing thread's own.
    private long openedAt;
    private long reportedAt;
    private Map<RelayCounter, Long> reported = Map.of();

    SpoolWriter(Relay.Settings settings, String name, Clock clock, RelayCounters counters, ThrottledWarnings warnings) {
        this.dir = settings.spool();
        this.files = new SegmentFiles(dir, name, clock);
        this.name = name;
        this.dedupe = settings.dedupe();
        this.submitLines = settings.submitLines();
        this.clock = clock;
        this.counters = counters;
        this.warnings = warnings;
    }

    synchronized void offer(String cluster, List<Message> messages) {
        // If the clock is set back, a later message must still win.
        stamp = Math.max(stamp, micros(clock.instant()));
        for (var message : messages) {
            byte[] record = Segment.encode(new AcceptedMessage(cluster, stamp, sequence++, message), submitLines);
            if (cluster.isEmpty()) {
                lose(1, "the connection names no cluster");
            } else if (queuedBytes + record.length > QUEUE_BYTES) {
                lose(1, "the disk is too slow");
            } else {
                queue.add(record);
                queuedBytes += record.length;
            }
        }
        if (idle) {
            notifyAll();
        }
    }

    /** Every sacct fetches the same lists, so each is spooled once. */
    synchronized void offerNames(String cluster, Message listing) {
        if (listingsSpooled.size() >= MOST_LISTINGS) {
            listingsSpooled.clear();
        }
        int digest = (cluster + DbdNames.Listing.of(listing)).hashCode();
        if (!cluster.isEmpty() && listingsSpooled.add(digest)) {
            offer(cluster, List.of(listing));
        }
    }

    /** Has {@link #run} write what is left and return. */
    synchronized void stop() {
        stopping = true;
        notifyAll();
    }

    void run() throws InterruptedException {
        handOver();
        report(false);
        boolean last = false;
        boolean flowing = false;
        while (!last) {
            last = awaitWork(flowing);
            var records = take();
            flowing = !records.isEmpty();
            write(records);
            long age = System.nanoTime() - openedAt;
            if (files.size() > 0
                    && (last
                            || files.size() >= SEGMENT_BYTES
                            || age >= BACKLOG_SEGMENT_NANOS
                            || (age >= SEGMENT_NANOS && files.agentKeepsUp()))) {
                handOver();
            }
            long silence = System.nanoTime() - reportedAt;
            if (last
                    || silence >= RelayReport.HEARTBEAT.toNanos()
                    || (silence >= REPORT_NANOS && !reported.equals(counters.snapshot()))) {
                report(last);
            }
        }
    }

    /** While messages flow this polls, because waking a thread for each would add to every round trip. */
    @SuppressWarnings("WaitNotInLoop") // The caller loops, and an early return does no harm.
    private synchronized boolean awaitWork(boolean flowing) throws InterruptedException {
        if (!stopping) {
            boolean young = files.size() > 0 && System.nanoTime() - openedAt < SEGMENT_NANOS;
            idle = queue.isEmpty() && !young && !flowing;
            wait(!idle ? WRITE_EVERY_MILLIS : files.size() > 0 ? 50 : 500);
            idle = false;
        }
        return stopping;
    }

    private synchronized List<byte[]> take() {
        var taken = queue;
        queue = new ArrayList<>();
        queuedBytes = 0;
        return taken;
    }

    private void write(List<byte[]> records) {
        if (records.isEmpty()) {
            return;
        }
        if (files.size() == 0) {
            openedAt = System.nanoTime();
        }
        try {
            files.append(records);
            counters.add(SPOOLED, records.size());
        } catch (IOException e) {
            lose(records.size(), Causes.of(e));
        }
    }

    private void handOver() {
        try {
            files.handOver();
        } catch (IOException e) {
            warnings.warn("spool", "Cannot hand a file over in " + dir + ": " + Causes.of(e));
        }
    }

    private void report(boolean stopped) {
        reportedAt = System.nanoTime();
        reported = counters.snapshot();
        try {
            files.write(new RelayReport(name, clock.instant(), stopped, dedupe, reported));
        } catch (IOException e) {
            warnings.warn("report", "Cannot write the relay's counts to " + dir + ": " + Causes.of(e));
        }
    }

    private synchronized void lose(int messages, String cause) {
        counters.add(UNSPOOLED, messages);
        listingsSpooled.clear();
        warnings.warn(
                "unspooled",
                "Messages are not reaching " + dir + ": " + cause
                        + ". Slurm is not affected, and the accounting poll will fill the gap.");
    }

    private static long micros(Instant time) {
        return time.getEpochSecond() * 1_000_000 + time.getNano() / 1000;
    }
}
