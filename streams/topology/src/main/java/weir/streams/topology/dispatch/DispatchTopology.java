package weir.streams.topology.dispatch;

import java.util.List;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.jspecify.annotations.Nullable;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Run;
import weir.schemas.serde.StateSerde;
import weir.schemas.serde.TopicSerdes;
import weir.streams.avro.GroupItem;

/** Decides what to fetch, write back and send. It is never reset, so a replay of the ledger repeats none of that. */
public final class DispatchTopology {
    private static final String SETTLE = "settle-runs";
    private static final String COMPOSE = "compose-notices";

    /** Hears what the dispatcher did. A transaction that is tried again is heard again. */
    public interface Listener {
        /** Once for each run that was heard as it happened, when its figures are in or no longer expected. */
        void finished(Run run);

        /** Once for each such run, when its statistics are in. */
        void summarised(Run run);

        /** How many runs or mails wait in one task. */
        void waiting(String what, String task, int count);
    }

    private DispatchTopology() {}

    /** Also the name of its consumer group. */
    public static String applicationId(Topics topics) {
        return topics.prefix() + "dispatcher";
    }

    /** One that knows only the runs that it holds. */
    public static Topology build(Topics topics, TopicSerdes serdes, DispatchSettings settings, Listener listener) {
        return build(topics, serdes, settings, PastRuns.NONE, listener);
    }

    public static Topology build(
            Topics topics, TopicSerdes serdes, DispatchSettings settings, PastRuns past, Listener listener) {
        var builder = new StreamsBuilder();
        var window = new BatchWindow(settings.window());

        var runs = source(builder, topics.jobs(), serdes, "jobs")
                .process(SettleRuns.supplier(settings, window, listener), Named.as(SETTLE));
        var requests = source(builder, topics.mailRequests(), serdes, "mail-requests")
                .flatMap((key, request) -> byLeader(request), Named.as("find-leader"));
        // One mail can span many job ids, so they must meet in one partition.
        runs.merge(requests, Named.as(SettleRuns.TO_GROUPS))
                .repartition(Repartitioned.with(Serdes.String(), StateSerde.of(GroupItem.class))
                        .withName("by-leader"))
                .process(
                        ComposeNotices.supplier(settings, window, past, new NoticeWriter(topics, serdes), listener),
                        Named.as(COMPOSE));

        var topology = builder.build();
        SettleRuns.TO_LOOKUPS.attach(topology, SETTLE, topics.accountingRequests(), serdes);
        SettleRuns.TO_STATS.attach(topology, SETTLE, topics.statsRequests(), serdes);
        SettleRuns.TO_STATS_BACKLOG.attach(topology, SETTLE, topics.statsBacklog(), serdes);
        SettleRuns.TO_OUTBOX.attach(topology, SETTLE, topics.outbox(), serdes);
        ComposeNotices.TO_LOOKUPS.attach(topology, COMPOSE, topics.accountingRequests(), serdes);
        NoticeWriter.TO_OUTBOX.attach(topology, COMPOSE, topics.outbox(), serdes);
        NoticeWriter.TO_REJECTED.attach(topology, COMPOSE, topics.rejected(), serdes);
        return topology;
    }

    private static <V extends SpecificRecord> KStream<String, V> source(
            StreamsBuilder builder, Topic<V> topic, TopicSerdes serdes, String name) {
        return builder.stream(topic.name(), CheckedInput.of(topic, serdes).withName(name));
    }

    private static List<KeyValue<String, GroupItem>> byLeader(@Nullable MailRequest request) {
        if (request == null) {
            return List.of();
        }
        long leader = Runs.leader(request.getJobId(), request.getArrayJobId(), request.getHetJobId());
        return List.of(KeyValue.pair(RunKey.job(request.getCluster(), leader), new GroupItem(null, null, request)));
    }
}
