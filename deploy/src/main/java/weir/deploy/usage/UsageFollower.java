package weir.deploy.usage;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.connectors.log.Bookmark;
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
    private final Bookmark progress;

    UsageFollower(UsageTable table, Log log, Optional<Ledger> ledger) {
        this.table = table;
        this.log = log;
        this.ledger = ledger;
        progress = new Bookmark(table.positions());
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
        if (!progress.await(log.endOffsets(log.topics().usage()), OWN_PATIENCE)) {
            throw ApiException.unavailable("the usage table is still being loaded; try again in a minute");
        }
        return table;
    }

    Map<Integer, Long> positions() {
        return progress.positions();
    }

    void follow() {
        try (var reader = log.reader(log.topics().usage(), positions())) {
            while (!Thread.currentThread().isInterrupted()) {
                Map<String, @Nullable Usage> totals = new HashMap<>();
                reader.poll(5000, Duration.ofSeconds(10)).stream()
                        .filter(entry -> KEY.matcher(entry.key()).lookingAt())
                        .forEach(entry -> totals.put(entry.key(), entry.value()));
                Map<Integer, Long> reached = Map.copyOf(reader.positions());
                if (!reached.equals(positions())) {
                    table.apply(totals, reached);
                    progress.advance(reached);
                }
            }
        }
    }
}
