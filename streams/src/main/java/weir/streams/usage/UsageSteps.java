package weir.streams.usage;

import java.time.Duration;
import org.apache.kafka.streams.kstream.KStream;
import weir.schemas.Topics;
import weir.schemas.serde.TopicSerdes;
import weir.streams.fold.Change;

/** The ledger's steps from changes of runs to hourly totals. */
public final class UsageSteps {
    private UsageSteps() {}

    /** @param changes each a {@link Change.OfRun} or a {@link Change.OfTick}, keyed by cluster/job id */
    public static void attach(KStream<String, Change> changes, Topics topics, TopicSerdes serdes, Duration retention) {}
}
