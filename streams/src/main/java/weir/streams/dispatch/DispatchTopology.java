package weir.streams.dispatch;

import java.util.List;
import java.util.Set;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsRequest;
import weir.schemas.serde.StateSerde;
import weir.schemas.serde.TopicSerdes;
import weir.streams.avro.GroupItem;
import weir.streams.store.Decoder;
import weir.streams.store.Outlet;
import weir.streams.store.Stage;
import weir.streams.store.Unreadable;

/** Decides what to fetch, write back and send. It is never reset, so a replay of the ledger repeats none of that. */
public final class DispatchTopology {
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

    public static Topology build(Topics topics, TopicSerdes serdes, DispatchSettings settings, Listener listener) {
        var builder = new StreamsBuilder();
        var window = new Window(settings.window());
        var runs = Decoder.of(topics.jobs(), serdes);
        var requests = Decoder.of(topics.mailRequests(), serdes);

        var perRun = bytes(builder, topics.jobs(), "jobs")
                .process(SettleRuns.supplier(runs, settings, window, listener), Named.as("settle-runs"));
        var perRequest = bytes(builder, topics.mailRequests(), "mail-requests")
                .process(
                        Stage.<byte[], Order>of(Set.of(), context -> record -> address(context, requests, record)),
                        Named.as("find-leader"));
        var perJob = perRun.merge(perRequest, Named.as("per-job"));

        // One mail can span many job ids, so they must meet in one partition.
        var perMail = perJob.<String, GroupItem>flatMap(
                        (key, order) -> order instanceof Order.Regroup regroup
                                ? List.of(KeyValue.pair(regroup.group(), regroup.item()))
                                : List.of(),
                        Named.as("pick-group-items"))
                .repartition(Repartitioned.with(Serdes.String(), StateSerde.of(GroupItem.class))
                        .withName("by-leader"))
                .process(ComposeNotices.supplier(settings, window, listener), Named.as("compose-notices"));

        Outlet.to(perRun, topics.statsRequests(), serdes, "stats-requests", order -> statsRequest(order, false));
        Outlet.to(perRun, topics.statsBacklog(), serdes, "stats-backlog", order -> statsRequest(order, true));
        Outlet.to(
                perJob,
                topics.rejected(),
                serdes,
                "rejected",
                order -> order instanceof Order.Reject reject ? KeyValue.pair(null, reject.rejected()) : null);
        toWorkers(perRun, topics, serdes, "run");
        toWorkers(perMail, topics, serdes, "mail");
        return builder.build();
    }

    private static KStream<String, byte[]> bytes(StreamsBuilder builder, Topic<?> topic, String name) {
        return builder.stream(
                topic.name(), Consumed.with(Serdes.String(), Serdes.ByteArray()).withName(name));
    }

    private static void toWorkers(KStream<String, Order> orders, Topics topics, TopicSerdes serdes, String name) {
        Outlet.to(
                orders,
                topics.accountingRequests(),
                serdes,
                name + "-lookups",
                order -> order instanceof Order.LookUp ask ? KeyValue.pair(ask.key(), ask.lookup()) : null);
        Outlet.to(
                orders,
                topics.outbox(),
                serdes,
                name + "-outbox",
                order -> order instanceof Order.Send send
                        ? KeyValue.pair(send.outgoing().getId(), send.outgoing())
                        : null);
    }

    private static @Nullable KeyValue<String, StatsRequest> statsRequest(Order order, boolean imported) {
        return order instanceof Order.FetchStatistics fetch && fetch.run().getImported() == imported
                ? KeyValue.pair(fetch.run().getRunKey(), new StatsRequest(fetch.run()))
                : null;
    }

    private static void address(
            ProcessorContext<String, Order> context, Decoder<MailRequest> requests, Record<String, byte[]> record) {
        if (record.value() == null) {
            return;
        }
        Order order;
        try {
            var request = requests.decode(record);
            long leader = Runs.leader(request.getJobId(), request.getArrayJobId(), request.getHetJobId());
            order = new Order.Regroup(RunKey.job(request.getCluster(), leader), new GroupItem(null, null, request));
        } catch (RuntimeException damage) {
            order = new Order.Reject(Unreadable.reject(context, damage, record.value()));
        }
        context.forward(record.withValue(order));
    }
}
