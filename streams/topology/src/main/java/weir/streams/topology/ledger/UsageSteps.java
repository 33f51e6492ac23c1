package weir.streams.topology.ledger;

import java.time.Duration;
import java.util.Set;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;
import weir.schemas.Topics;
import weir.schemas.avro.Usage;
import weir.schemas.serde.StateSerde;
import weir.schemas.serde.TopicSerdes;
import weir.streams.fold.usage.UsageTotals;
import weir.streams.topology.store.StatefulProcessor;

/** The ledger's steps from changes of runs to hourly totals. */
public final class UsageSteps {
    public static final String FIRST_NODE = "slice-by-hour";

    /** An event that was heard longer ago than this is being replayed. */
    private static final Duration FRESH = Duration.ofDays(1);

    private UsageSteps() {}

    public static void attach(
            KStream<String, UsageInput> changes, Topics topics, TopicSerdes serdes, Duration retention) {
        changes.process(SliceByHour.supplier(), Named.as(FIRST_NODE))
                .groupByKey(Grouped.with("usage-corrections", Serdes.String(), StateSerde.of(Usage.class)))
                .reduce(
                        UsageSteps::sum,
                        Named.as("sum-usage"),
                        Materialized.<String, Usage, KeyValueStore<Bytes, byte[]>>as("usage-totals")
                                .withKeySerde(Serdes.String())
                                .withValueSerde(StateSerde.of(Usage.class)))
                .toStream(Named.as("usage-updates"))
                .process(unlessFrozen(retention), Named.as("keep-frozen-hours"))
                .to(
                        topics.usage().name(),
                        Produced.with(Serdes.String(), serdes.of(topics.usage()))
                                .withName("usage"));
    }

    /** A total that is corrected to nothing is deleted, so that no trace of the order of events remains. */
    private static @Nullable Usage sum(Usage total, Usage correction) {
        // Streams still needs the old total, so the sum goes into a new record.
        var sum = UsageTotals.empty(
                total.getCluster(), total.getHour(), total.getUserName(), total.getAccount(), total.getPartition());
        UsageTotals.add(UsageTotals.add(sum, total), correction);
        return UsageTotals.isZero(sum) ? null : sum;
    }

    /** Of an hour beyond the horizon a replay finds only some runs, so what was published for it stands. */
    private static StatefulProcessor<Usage, Usage> unlessFrozen(Duration retention) {
        return StatefulProcessor.of(Set.of(), context -> (Record<String, Usage> total) -> {
            long now = context.currentSystemTimeMs();
            boolean replayed = total.timestamp() < now - FRESH.toMillis();
            if (!replayed || UsageTotals.hourOf(total.key()) * 1000 >= now - retention.toMillis()) {
                context.forward(total);
            }
        });
    }
}
