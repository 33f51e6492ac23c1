package weir.streams.store;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.streams.processor.api.ProcessingContext;
import weir.schemas.avro.Rejected;

/** Sets aside a record that a topology cannot read, so that it holds nothing up. */
public final class Unreadable {
    private static final int MOST_BYTES = 256 * 1024;

    private Unreadable() {}

    /** Only damage is set aside. A schema registry that does not answer is an outage, and the record is tried again. */
    public static Rejected reject(ProcessingContext context, RuntimeException cause, byte[] content) {
        if (!(cause instanceof SerializationException || cause instanceof IllegalArgumentException)) {
            throw cause;
        }
        String source = context.recordMetadata()
                .map(record -> record.topic() + "-" + record.partition() + "@" + record.offset())
                .orElse("unknown");
        return new Rejected(
                context.currentSystemTimeMs() / 1000,
                source,
                String.valueOf(cause.getMessage()),
                ByteBuffer.wrap(Arrays.copyOf(content, Math.min(content.length, MOST_BYTES))));
    }
}
