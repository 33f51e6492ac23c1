package weir.streams.topology.ledger;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.streams.errors.StreamsException;
import org.jspecify.annotations.Nullable;
import weir.schemas.Topic;
import weir.schemas.avro.DbdFlushJobs;
import weir.schemas.avro.Event;
import weir.schemas.avro.LoggedEvent;
import weir.schemas.avro.Tick;
import weir.schemas.serde.TopicSerdes;

/** Decodes and reads events, and puts those that make no sense on {@code rejected}. */
final class EventReader {
    /** A replay must be able to wrap any event in a command. */
    private static final int MOST_BYTES = 990_000;

    private static final int LONGEST_CLUSTER_NAME = 255;

    private final String topic;
    private final Deserializer<Event> deserializer;
    private final LedgerOutput output;

    EventReader(Topic<Event> topic, TopicSerdes serdes, LedgerOutput output) {
        this.topic = topic.name();
        this.deserializer = serdes.of(topic).deserializer();
        this.output = output;
    }

    /** Returns the events that are about one job, and hands over the ticks and flushes. */
    List<HeardEvent> read(List<LoggedEvent> records, BiConsumer<LoggedEvent, Event> aboutEveryJob) {
        var events = new ArrayList<HeardEvent>(records.size());
        for (var logged : records) {
            Event event = decode(logged);
            if (event == null) {
                continue;
            }
            if (event.getBody() instanceof Tick || event.getBody() instanceof DbdFlushJobs) {
                aboutEveryJob.accept(logged, event);
                continue;
            }
            try {
                events.add(new HeardEvent(logged, event));
            } catch (RuntimeException e) {
                output.reject(logged, LedgerOutput.reasonOf(e));
            }
        }
        return events;
    }

    /** Any other failure, such as a schema registry that does not answer, stops the task, and it tries again. */
    private @Nullable Event decode(LoggedEvent logged) {
        byte[] bytes = LoggedEvents.content(logged);
        try {
            checkArgument(
                    bytes.length <= MOST_BYTES,
                    "the event has %s bytes, and the limit is %s",
                    bytes.length,
                    MOST_BYTES);
            Event event = deserializer.deserialize(topic, bytes);
            checkArgument(
                    event.getCluster().length() <= LONGEST_CLUSTER_NAME,
                    "the cluster's name has more than %s characters",
                    LONGEST_CLUSTER_NAME);
            return event;
        } catch (SerializationException | IllegalArgumentException e) {
            output.reject(logged, String.valueOf(e.getMessage()));
            return null;
        } catch (RuntimeException e) {
            throw new StreamsException("cannot read from " + topic, e);
        }
    }
}
