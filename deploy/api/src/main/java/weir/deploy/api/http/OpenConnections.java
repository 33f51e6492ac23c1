package weir.deploy.api.http;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.schemas.slurm.Size;

/**
 * Bounds the sockets and the memory that clients keep in use by being slow. At a limit it closes a connection instead of
 * refusing the next, or those who came first and stalled would shut everyone else out.
 */
final class OpenConnections {
    private static final Logger log = LoggerFactory.getLogger(OpenConnections.class);
    private static final long STALLED_NANOS = Duration.ofSeconds(2).toNanos();
    private static final long BETWEEN_WARNINGS_NANOS = Duration.ofMinutes(1).toNanos();

    /** @param idle those with no request under way */
    record Limits(long open, int idle, long heldBytes) {
        /** A quarter of the descriptors is left for the broker and the stores. */
        static Limits ofThisProcess() {
            long files = ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
                    ? unix.getMaxFileDescriptorCount()
                    : -1;
            return new Limits(files > 0 ? files / 4 * 3 : Long.MAX_VALUE, 10_000, 128 * Size.MIB);
        }
    }

    /** @param since when it last made progress, by System.nanoTime */
    private record Holding(long bytes, long since) {}

    private final Limits limits;
    private final Executor executor;
    // Each is in the order in which its connections entered that state.
    private final Set<Peer> idle = new LinkedHashSet<>();
    private final Set<Peer> busy = new LinkedHashSet<>();
    private final Map<Peer, Holding> holdings = new HashMap<>();
    private long heldBytes;
    private long warnedAt = System.nanoTime() - BETWEEN_WARNINGS_NANOS;

    OpenConnections(Limits limits, Executor executor) {
        this.limits = limits;
        this.executor = executor;
    }

    synchronized void opened(Peer peer) {
        if (idle.size() >= limits.idle()) {
            evict(idle.iterator().next(), limits.idle() + " idle connections");
        } else if (idle.size() + busy.size() >= limits.open()) {
            // The newest few may not have had the time to send their request.
            boolean fewIdle = idle.size() < limits.open() / 10;
            evict((fewIdle ? busy : idle).iterator().next(), limits.open() + " open connections");
        }
        idle.add(peer);
    }

    synchronized void update(Peer peer, boolean inRequest, long bytes) {
        if (!idle.contains(peer) && !busy.contains(peer)) {
            return;
        }
        (inRequest ? idle : busy).remove(peer);
        (inRequest ? busy : idle).add(peer);
        release(peer);
        if (bytes > 0) {
            holdings.put(peer, new Holding(bytes, System.nanoTime()));
            heldBytes += bytes;
        }
        while (heldBytes > limits.heldBytes()) {
            evict(heaviest(), Size.readable(limits.heldBytes()) + " held for slow clients");
        }
    }

    synchronized void closed(Peer peer) {
        idle.remove(peer);
        busy.remove(peer);
        release(peer);
    }

    /** On another thread, since the caller may hold the locks of a different connection. */
    void later(Runnable action) {
        try {
            executor.execute(action);
        } catch (RejectedExecutionException e) {
            log.debug("The server is stopping, which closes every connection", e);
        }
    }

    /** The connection that holds the most, preferring those that have stalled. */
    private Peer heaviest() {
        long now = System.nanoTime();
        Comparator<Holding> order = Comparator.comparing((Holding each) -> now - each.since() > STALLED_NANOS)
                .thenComparingLong(Holding::bytes);
        return Collections.max(holdings.entrySet(), Map.Entry.comparingByValue(order))
                .getKey();
    }

    private void release(Peer peer) {
        Holding former = holdings.remove(peer);
        heldBytes -= former == null ? 0 : former.bytes();
    }

    private void evict(Peer peer, String limit) {
        closed(peer);
        if (System.nanoTime() - warnedAt >= BETWEEN_WARNINGS_NANOS) {
            warnedAt = System.nanoTime();
            log.warn(
                    "Closing connections, the first from {}, to keep to the limit of {}",
                    peer.getRemoteSocketAddress(),
                    limit);
        }
        later(peer::close);
    }
}
