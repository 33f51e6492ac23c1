package weir.deploy.usage;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.connectors.log.Log;
import weir.deploy.http.ApiException;
import weir.deploy.processor.Ledger;
import weir.schemas.avro.Usage;
import weir.streams.usage.UsageTable;

/** Keeps the table in step with the topic {@code usage}. */
public final class UsageFollower {
    /** A ledger that is behind or stopped delays a query this long, and the answer is then as of its last commit. */
    private static final Duration LEDGER_PATIENCE = Duration.ofSeconds(5);

    private static final Duration OWN_PATIENCE = Duration.ofSeconds(30);

    /** The topic is public, so something other than the ledger may have written to it. */
    private static final Pattern KEY = Pattern.compile("[^/]*/\\d{1,18}/");

    private final UsageTable table;
    private final Log log;
    private final Optional<Ledger> ledger;
    private Map<Integer, Long> positions;

    UsageFollower(UsageTable table, Log log, Optional<Ledger> ledger) {
        this.table = table;
        this.log = log;
        this.ledger = ledger;
        positions = table.positions();
    }

    /** The table as it stands, without asking Kafka. */
    public UsageTable table() {
        return table;
    }

    /** The table, once it shows what was ingested before this call. */
    UsageTable caughtUp() throws InterruptedException {
        if (ledger.isPresent()) {
            ledger.get().awaitFolded(LEDGER_PATIENCE);
        }
        if (!await(log.endOffsets(log.topics().usage()))) {
            throw ApiException.unavailable("the usage table is still being loaded; try again in a minute");
        }
        return table;
    }

    synchronized Map<Integer, Long> positions() {
        return positions;
    }

    void follow() {
        try (var reader = log.reader(log.topics().usage(), positions())) {
            while (!Thread.currentThread().isInterrupted()) {
                Map<String, @Nullable Usage> totals = new HashMap<>();
                reader.poll(5000, Duration.ofMillis(250)).stream()
                        .filter(entry -> KEY.matcher(entry.key()).lookingAt())
                        .forEach(entry -> totals.put(entry.key(), entry.value()));
                Map<Integer, Long> reached = Map.copyOf(reader.positions());
                if (!reached.equals(positions())) {
                    table.apply(totals, reached);
                    advance(reached);
                }
            }
        }
    }

    private synchronized void advance(Map<Integer, Long> reached) {
        positions = reached;
        notifyAll();
    }

    private synchronized boolean await(Map<Integer, Long> ends) throws InterruptedException {
        long deadline = System.nanoTime() + OWN_PATIENCE.toNanos();
        while (ends.entrySet().stream().anyMatch(end -> positions.getOrDefault(end.getKey(), 0L) < end.getValue())) {
            long millis = (deadline - System.nanoTime()) / 1_000_000;
            if (millis <= 0) {
                return false;
            }
            wait(millis);
        }
        return true;
    }
}
