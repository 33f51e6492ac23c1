package weir.streams.topology.ledger;

import java.time.Duration;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.TimestampExtractor;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.Usage;
import weir.schemas.serde.StateSerde;
import weir.schemas.serde.TopicSerdes;

/** Turns events into jobs, steps and usage. It has no side effects, so its events can be folded again. */
public final class LedgerTopology {
    private static final String FOLD = "fold-events";
    private static final String CORRECTIONS = "usage-corrections";

    /** The node that Streams puts in front of the repartition topic. */
    static final String TO_TOTALS = CORRECTIONS + "-repartition-filter";

    /** Hears what the ledger did. A transaction that is tried again is heard again. */
    public interface Listener {
        void folded(String kind, boolean changedSomething);
    }

    private LedgerTopology() {}

    /** @param retention how long a finished run is kept after Weir last heard of it */
    public static Topology build(Topics topics, TopicSerdes serdes, Duration retention, Listener listener) {
        var builder = new StreamsBuilder();
        undecoded(builder, topics.events(), "events")
                .merge(undecoded(builder, topics.ledgerCommands(), "commands"), Named.as("input"))
                .process(FoldEvents.supplier(topics, serdes, retention, listener), Named.as(FOLD))
                .repartition(Repartitioned.with(Serdes.String(), StateSerde.of(Usage.class))
                        .withName(CORRECTIONS))
                .process(SumUsage.supplier(retention), Named.as("sum-usage"))
                .to(
                        topics.usage().name(),
                        Produced.with(Serdes.String(), serdes.of(topics.usage()))
                                .withName("usage"));
        var topology = builder.build();
        LedgerOutput.attach(topology, FOLD, topics);
        return topology;
    }

    private static KStream<String, byte[]> undecoded(StreamsBuilder builder, Topic<?> topic, String name) {
        // A record from another program may have no timestamp, and Streams would stop at it.
        TimestampExtractor timeOrZero = (record, latest) -> Math.max(0, record.timestamp());
        return builder.stream(
                topic.name(),
                Consumed.with(Serdes.String(), Serdes.ByteArray())
                        .withTimestampExtractor(timeOrZero)
                        .withName(name));
    }
}
