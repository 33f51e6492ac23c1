package weir.streams.topology.ledger;

import java.time.Duration;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Named;
import weir.schemas.Topics;
import weir.schemas.serde.TopicSerdes;

/** Turns events into jobs, steps and usage. It has no side effects, so it can be wiped and replayed. */
public final class LedgerTopology {
    private static final String FOLD = "fold-events";

    /**
     * @param retention how long a finished run is kept after Weir last heard of it
     * @param replayUntil the stamp of the tick that ends a replay, or 0. Before that tick nothing is published, so that
     *     no reader sees a finished job go back to running.
     */
    public record Settings(Duration retention, long replayUntil) {}

    /** Hears what the ledger did. A transaction that is tried again is heard again. */
    public interface Listener {
        void folded(String kind, boolean changedSomething);
    }

    private LedgerTopology() {}

    public static Topology build(Topics topics, TopicSerdes serdes, Settings settings, Listener listener) {
        var builder = new StreamsBuilder();
        var changes = builder.stream(
                        topics.events().name(),
                        Consumed.with(Serdes.String(), serdes.of(topics.events()))
                                .withName("events"))
                .process(FoldEvents.supplier(settings, listener), Named.as(FOLD));
        UsageSteps.attach(changes, topics, serdes, settings.retention());

        var topology = builder.build();
        FoldEvents.TO_JOBS.attach(topology, FOLD, topics.jobs(), serdes);
        FoldEvents.TO_STEPS.attach(topology, FOLD, topics.steps(), serdes);
        return topology;
    }
}
