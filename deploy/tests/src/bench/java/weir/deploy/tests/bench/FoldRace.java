package weir.deploy.tests.bench;

import static org.awaitility.Awaitility.await;

import java.lang.management.ManagementFactory;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.state.Stores;
import weir.connectors.runtime.log.KafkaCalls;
import weir.deploy.server.service.Service;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Event;
import weir.schemas.serde.StateSerde;
import weir.streams.topology.ledger.LedgerTopology;
import weir.streams.topology.processor.StreamsApp;

/** Times one Streams application at a time over records that are already in Kafka, from its first record to its last. */
final class FoldRace {
    private static final Duration PATIENCE = Duration.ofHours(1);
    private static final int RECORDS_PER_KEY = 8;

    private final Service service;
    private long bareRecords;
    private double threadMicros;

    FoldRace(Service service) {
        this.service = service;
        service.ledger().noteFirstStart();
        KafkaCalls.await(service.log()
                .admin()
                .createTopics(List.of(new NewTopic("bare-in", 4, (short) 1), new NewTopic("bare-out", 4, (short) 1)))
                .all());
    }

    /** Events a second of the real ledger. It goes on from where it last stopped. */
    double ledger(ToLongFunction<Consumer<Event>> source) {
        long events = source.applyAsLong(service.log()::append);

        return rate(
                service.log().topics().prefix() + "ledger",
                events,
                seen -> LedgerTopology.build(
                        service.log().topics(),
                        service.log().serdes(),
                        Duration.ofDays(400),
                        (kind, changed) -> seen.run()));
    }

    /** Records a second of the least that an exactly-once fold can do: decode a flat record, merge it into RocksDB, and publish. */
    double bare(long records) {
        var serde = StateSerde.of(Delivery.class);
        var settings = service.log().properties();
        settings.putAll(Map.of("max.in.flight.requests.per.connection", 1, "batch.size", 128 * 1024));
        try (var producer = new KafkaProducer<>(settings, Serdes.String().serializer(), serde.serializer())) {
            for (long end = bareRecords + records; bareRecords < end; bareRecords++) {
                // Each key comes again after a thousand others, as a job's events do.
                long key = bareRecords / (1000 * RECORDS_PER_KEY) * 1000 + bareRecords % 1000;
                var record = Delivery.newBuilder()
                        .setMessageId("m" + key)
                        .setOutgoingId("o" + bareRecords)
                        .setKind("mail")
                        .setCluster(Workload.CLUSTER)
                        .setJobId(key)
                        .setOutcome("sent")
                        .setDeliveredTime(bareRecords)
                        .setRecipient("user" + key % 500)
                        .build();
                producer.send(new ProducerRecord<>("bare-in", Workload.CLUSTER + "/" + key, record));
            }
        }
        return rate("bare", records, seen -> {
            var builder = new StreamsBuilder();
            builder.stream("bare-in", Consumed.with(Serdes.String(), serde))
                    .peek((key, record) -> seen.run())
                    .groupByKey(Grouped.with(Serdes.String(), serde))
                    .reduce(
                            (old, record) -> {
                                record.setAttempts(old.getAttempts() + 1);
                                return record;
                            },
                            Materialized.<String, Delivery>as(Stores.persistentKeyValueStore("merged"))
                                    .withCachingDisabled())
                    .toStream()
                    .to("bare-out", Produced.with(Serdes.String(), serde));
            return builder.build();
        });
    }

    /** The CPU time of the stream thread for each record of the last race. Unlike a rate, it holds on a busy machine. */
    double threadMicros() {
        return threadMicros;
    }

    private double rate(String applicationId, long records, Function<Runnable, Topology> topology) {
        service.log().flush();
        var count = new AtomicLong();
        var first = new AtomicLong();
        var last = new AtomicLong();
        var cpu = new AtomicLong();
        Runnable seen = () -> {
            long number = count.incrementAndGet();
            if (number == 1 || number == records) {
                cpu.set(ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - cpu.get());
                (number == 1 ? first : last).set(System.nanoTime());
            }
        };
        var streams = new KafkaStreams(
                topology.apply(seen),
                StreamsApp.properties(
                        applicationId,
                        service.config().processor(),
                        service.log(),
                        1,
                        service.dataDir().resolve("state"),
                        Clock.systemUTC()));
        streams.start();
        await().atMost(PATIENCE).until(() -> last.get() != 0);
        streams.close(CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
        threadMicros = cpu.get() / 1e3 / records;
        return records / ((last.get() - first.get()) / 1e9);
    }
}
