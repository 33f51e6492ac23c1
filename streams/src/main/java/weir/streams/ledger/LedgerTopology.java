package weir.streams.ledger;

import java.time.Duration;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Named;
import weir.schemas.Topics;
import weir.schemas.serde.TopicSerdes;
import weir.streams.fold.Change;
import weir.streams.store.Decoder;
import weir.streams.store.Outlet;
import weir.streams.usage.UsageSteps;

/** Turns events into jobs, steps and usage. It has no side effects, so it can be wiped and replayed. */
public final class LedgerTopology {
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
        var events = Decoder.of(topics.events(), serdes);
        var changes = builder.stream(
                        topics.events().name(),
                        Consumed.with(Serdes.String(), Serdes.ByteArray()).withName("events"))
                .process(FoldEvents.supplier(events, settings, listener), Named.as("fold-events"));

        Outlet.to(
                changes,
                topics.jobs(),
                serdes,
                "jobs",
                change -> change instanceof Change.OfRun run ? KeyValue.pair(run.key(), run.after()) : null);
        Outlet.to(
                changes,
                topics.steps(),
                serdes,
                "steps",
                change -> change instanceof Change.OfStep step ? KeyValue.pair(step.key(), step.step()) : null);
        Outlet.to(
                changes,
                topics.rejected(),
                serdes,
                "rejected",
                change -> change instanceof Change.Refused refused ? KeyValue.pair(null, refused.rejected()) : null);

        UsageSteps.attach(
                changes.filter(
                        (job, change) -> change instanceof Change.OfRun || change instanceof Change.OfTick,
                        Named.as("runs-and-ticks")),
                topics,
                serdes,
                settings.retention());
        return builder.build();
    }
}
