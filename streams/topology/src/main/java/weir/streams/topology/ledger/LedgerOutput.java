package weir.streams.topology.ledger;

import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsException;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.RejectedInput;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.LoggedEvent;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.avro.Usage;
import weir.schemas.serde.TopicSerdes;
import weir.streams.fold.InvalidEventException;

/** Where a task that folds events writes to. Values are encoded apart from being sent, so that their size is known. */
final class LedgerOutput {
    private static final String TO_JOBS = "to-jobs";
    private static final String TO_STEPS = "to-steps";
    private static final String TO_REJECTED = "to-rejected";
    private static final String TO_FACTS = "to-cluster-facts";

    private final ProcessorContext<String, Object> context;
    private final Topics topics;
    private final TopicSerdes serdes;
    private final Function<Run, byte[]> runs;
    private final Function<Step, byte[]> steps;

    // Streams gives all children of a processor one type, but hands a named child whatever is forwarded to it.
    @SuppressWarnings("unchecked")
    LedgerOutput(ProcessorContext<String, ?> context, Topics topics, TopicSerdes serdes) {
        this.context = (ProcessorContext<String, Object>) context;
        this.topics = topics;
        this.serdes = serdes;
        runs = encoder(serdes, topics.jobs());
        steps = encoder(serdes, topics.steps());
    }

    static void attach(Topology topology, String parent, Topics topics) {
        BiConsumer<String, Topic<?>> sink = (name, topic) ->
                topology.addSink(name, topic.name(), new StringSerializer(), new ByteArraySerializer(), parent);
        sink.accept(TO_JOBS, topics.jobs());
        sink.accept(TO_STEPS, topics.steps());
        sink.accept(TO_REJECTED, topics.rejected());
        sink.accept(TO_FACTS, topics.clusterFacts());
    }

    long now() {
        return context.currentSystemTimeMs();
    }

    int partition() {
        return context.taskId().partition();
    }

    byte[] encode(Run run) {
        return LedgerStores.fitting("the run", runs.apply(run));
    }

    byte[] encode(Step step) {
        return LedgerStores.fitting("a step", steps.apply(step));
    }

    void run(String key, byte @Nullable [] run, long heard) {
        context.forward(new Record<>(key, run, heard), TO_JOBS);
    }

    void step(String key, byte @Nullable [] step, long heard) {
        context.forward(new Record<>(key, step, heard), TO_STEPS);
    }

    void usage(Record<String, Usage> record) {
        context.forward(record, LedgerTopology.TO_TOTALS);
    }

    void report(TaskReport report) {
        byte[] fact = encoder(serdes, topics.clusterFacts()).apply(report.toFact());
        context.forward(new Record<>(report.key(), fact, now()), TO_FACTS);
    }

    void reject(LoggedEvent event, String reason) {
        reject(topics.events(), event, reason);
    }

    void reject(Topic<?> topic, LoggedEvent record, String reason) {
        reject(topic.name() + "-" + partition() + "@" + record.getOffset(), reason, LoggedEvents.content(record));
    }

    /** For trouble that no single event caused. */
    void remark(String subject, String reason) {
        reject(subject, reason, new byte[0]);
    }

    /** Why input cannot be folded. A failure of Kafka or a store is not the input's fault, and is thrown again. */
    static String reasonOf(RuntimeException failure) {
        if (failure instanceof KafkaException) {
            throw failure;
        }
        boolean foreseen = failure instanceof InvalidEventException || failure instanceof IllegalArgumentException;
        return foreseen ? String.valueOf(failure.getMessage()) : "Weir cannot fold it: " + failure;
    }

    private void reject(String source, String reason, byte[] content) {
        var rejected = RejectedInput.of(source, reason, content, now());
        context.forward(new Record<>(null, encoder(serdes, topics.rejected()).apply(rejected), now()), TO_REJECTED);
    }

    private static <V extends SpecificRecord> Function<V, byte[]> encoder(TopicSerdes serdes, Topic<V> topic) {
        var serializer = serdes.of(topic).serializer();
        return value -> {
            try {
                return serializer.serialize(topic.name(), value);
            } catch (RuntimeException e) {
                // Such as an outage of the registry, which must not be taken for bad input.
                throw new StreamsException("cannot write to " + topic.name(), e);
            }
        };
    }
}
