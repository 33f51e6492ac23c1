package weir.streams.topology.store;

import static java.util.Objects.requireNonNull;

import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.DeserializationExceptionHandler;
import org.apache.kafka.streams.errors.ErrorHandlerContext;
import org.apache.kafka.streams.errors.ProcessingExceptionHandler;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.RejectedInput;
import weir.schemas.Topics;
import weir.schemas.serde.TopicSerdes;
import weir.streams.fold.InvalidEventException;

/**
 * Puts a damaged input on the topic {@code rejected}, so that it holds nothing up. Any other failure, such as a schema
 * registry that does not answer, stops the application, and the record is tried again.
 */
public final class RejectionHandler implements DeserializationExceptionHandler, ProcessingExceptionHandler {
    private static final String DESTINATION = "weir.rejection.destination";

    private @Nullable Destination destination;

    /** What to add to the configuration of an application. Streams makes its handlers itself, from their class. */
    public static Map<String, Object> properties(Topics topics, TopicSerdes serdes, InstantSource clock) {
        return Map.of(
                StreamsConfig.DESERIALIZATION_EXCEPTION_HANDLER_CLASS_CONFIG,
                RejectionHandler.class,
                StreamsConfig.PROCESSING_EXCEPTION_HANDLER_CLASS_CONFIG,
                RejectionHandler.class,
                DESTINATION,
                new Destination(topics, serdes, clock));
    }

    @Override
    public void configure(Map<String, ?> properties) {
        destination = (Destination) properties.get(DESTINATION);
    }

    @Override
    public DeserializationExceptionHandler.Response handleError(
            ErrorHandlerContext context, ConsumerRecord<byte[], byte[]> record, Exception cause) {
        var to = requireNonNull(destination);
        boolean damaged = cause instanceof SerializationException || cause instanceof IllegalArgumentException;
        // What a repartition topic holds is Weir's own work, perhaps a newer release's. Skipping it would lose mail or
        // usage.
        boolean input = to.topics.all().stream().anyMatch(topic -> topic.name().equals(record.topic()));
        return damaged && input
                ? DeserializationExceptionHandler.Response.resume(to.reject(context, cause))
                : DeserializationExceptionHandler.Response.fail();
    }

    @Override
    public ProcessingExceptionHandler.Response handleError(
            ErrorHandlerContext context, Record<?, ?> record, Exception cause) {
        return cause instanceof InvalidEventException
                ? ProcessingExceptionHandler.Response.resume(
                        requireNonNull(destination).reject(context, cause))
                : ProcessingExceptionHandler.Response.fail();
    }

    private record Destination(Topics topics, TopicSerdes serdes, InstantSource clock) {
        List<ProducerRecord<byte[], byte[]>> reject(ErrorHandlerContext context, Exception cause) {
            byte[] content = context.sourceRawValue();
            var rejected = RejectedInput.of(
                    context.topic() + "-" + context.partition() + "@" + context.offset(),
                    String.valueOf(cause.getMessage()),
                    content,
                    clock.millis());
            var topic = topics.rejected();
            byte[] value = serdes.of(topic).serializer().serialize(topic.name(), rejected);
            // A record from another program may have no timestamp.
            long timestamp = context.timestamp() < 0 ? clock.millis() : context.timestamp();
            return List.of(new ProducerRecord<>(topic.name(), null, timestamp, null, value));
        }
    }
}
