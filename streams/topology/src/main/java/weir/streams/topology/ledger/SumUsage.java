package weir.streams.topology.ledger;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.TimestampedKeyValueStore;
import org.apache.kafka.streams.state.ValueAndTimestamp;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.InheritUsage;
import weir.schemas.avro.Usage;
import weir.schemas.serde.StateSerde;
import weir.streams.fold.usage.UsageTotals;
import weir.streams.topology.store.StateStores;
import weir.streams.topology.store.StatefulProcessor;

/**
 * Adds the corrections up to hourly totals. A total that was inherited, from an export or from release 0.1.0, may count
 * runs that had expired there. It is shown until the ledger's own total for that hour has reached it.
 */
final class SumUsage {
    private static final String TOTALS = "usage-totals";
    private static final String SUMMED = "usage-summed";
    private static final String OFFSET = "offset";
    private static final String TIME = "time";
    private static final String BEFORE_COMMIT = "sum-before-commit";

    /** The header of a record that is no correction, and the prefix under which it is stored. */
    private static final String INHERITED = "inherited/";

    private static final String INHERITED_KEY = "/" + INHERITED;
    private static final int MOST_HELD = 20_000;

    private final ProcessorContext<String, Usage> context;
    private final Duration retention;
    private final TimestampedKeyValueStore<String, Usage> totals;
    private final Map<String, Usage> pending = new HashMap<>();

    /** The last correction that was added. Kafka can forget how far a group has come, and adding twice is not harmless. */
    private final KeyValueStore<String, Long> summed;

    /** Most ledgers inherit nothing, and looking in vain is a good part of what a correction costs. */
    private boolean inherits;

    private long lastOffset;
    private long latestTime;

    private SumUsage(ProcessorContext<String, Usage> context, Duration retention) {
        this.context = context;
        this.retention = retention;
        totals = context.getStateStore(TOTALS);
        summed = context.getStateStore(SUMMED);
        lastOffset = Objects.requireNonNullElse(summed.get(OFFSET), -1L);
        latestTime = Objects.requireNonNullElse(summed.get(TIME), 0L);
        inherits = StateStores.page(totals, INHERITED_KEY, 1).stream()
                .anyMatch(first -> first.key.startsWith(INHERITED_KEY));
        BeforeCommit.run(context, BEFORE_COMMIT, this::drain);
    }

    static ProcessorSupplier<String, Usage, String, Usage> supplier(Duration retention) {
        var totals = Stores.timestampedKeyValueStoreBuilder(
                Stores.persistentTimestampedKeyValueStore(TOTALS), Serdes.String(), StateSerde.of(Usage.class));
        return StatefulProcessor.of(
                Set.of(totals, StateStores.inMemory(SUMMED, Serdes.Long()), BeforeCommit.store(BEFORE_COMMIT)),
                context -> new SumUsage(context, retention)::process);
    }

    /** The record that brings an inherited total here. */
    static Record<String, Usage> inheritance(InheritUsage command, long heard) {
        Usage usage = command.getUsage();
        var record = new Record<>(
                command.getUsageKey(), usage != null ? usage : UsageTotals.empty("", 0, null, null, null), heard);
        record.headers().add(INHERITED, new byte[] {(byte) (command.getPublished() ? 1 : 0)});
        return record;
    }

    private void process(Record<String, Usage> record) {
        var inherited = record.headers().lastHeader(INHERITED);
        if (inherited != null) {
            drain();
            inherit(record, inherited.value()[0] == 1);
            return;
        }
        long offset = context.recordMetadata().orElseThrow().offset();
        // With a later time, it is the topic that has been made anew.
        if (offset <= lastOffset && record.timestamp() <= latestTime) {
            return;
        }
        lastOffset = offset;
        latestTime = Math.max(latestTime, record.timestamp());
        pending.merge(record.key(), record.value(), UsageTotals::add);
        if (pending.size() > MOST_HELD) {
            drain();
        }
    }

    private void drain() {
        if (!pending.isEmpty()) {
            summed.put(OFFSET, lastOffset);
            summed.put(TIME, latestTime);
        }
        pending.forEach(this::correct);
        pending.clear();
    }

    /** A total that is corrected to nothing is deleted, so that no trace of the order of events remains. */
    private void correct(String key, Usage correction) {
        Usage before = get(key);
        Usage sum = before == null ? correction : UsageTotals.add(correction, before);
        Usage own = UsageTotals.isZero(sum) ? null : sum;
        if (before == null && own == null) {
            return;
        }
        put(key, own);
        Usage inherited = inherits ? get(INHERITED_KEY + key) : null;
        boolean stands = inherited != null && standsOver(inherited, own);
        if (inherited != null && !stands) {
            put(INHERITED_KEY + key, null);
        }
        context.forward(new Record<>(key, stands ? inherited : own, context.currentSystemTimeMs()));
    }

    private void inherit(Record<String, Usage> record, boolean published) {
        Usage own = get(record.key());
        boolean stands = !UsageTotals.isZero(record.value()) && standsOver(record.value(), own);
        inherits |= stands;
        put(INHERITED_KEY + record.key(), stands ? record.value() : null);
        if (!published) {
            context.forward(new Record<>(record.key(), stands ? record.value() : own, record.timestamp()));
        }
    }

    /** Within the retention no run is missing, so there the ledger's own total is right even if it is lower. */
    private boolean standsOver(Usage inherited, @Nullable Usage own) {
        return own == null
                || (inherited.getHour() < (context.currentSystemTimeMs() - retention.toMillis()) / 1000
                        && (own.getRunSeconds() < inherited.getRunSeconds()
                                || own.getRunsStarted() < inherited.getRunsStarted()));
    }

    private @Nullable Usage get(String key) {
        return ValueAndTimestamp.getValueOrNull(totals.get(key));
    }

    private void put(String key, @Nullable Usage usage) {
        totals.put(key, ValueAndTimestamp.make(usage, context.currentSystemTimeMs()));
    }
}
