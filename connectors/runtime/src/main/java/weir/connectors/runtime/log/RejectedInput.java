package weir.connectors.runtime.log;

import com.google.common.base.Ascii;
import java.nio.ByteBuffer;
import weir.schemas.avro.Rejected;

/** Makes the records of the topic {@code rejected}, which must fit in Kafka whatever was refused. */
public final class RejectedInput {
    private static final int MOST_BYTES = 900_000;
    private static final int LONGEST_REASON = 2000;

    private RejectedInput() {}

    /** @param now in epoch milliseconds */
    public static Rejected of(String source, String reason, byte[] content, long now) {
        String why = Ascii.truncate(reason, LONGEST_REASON, "...");
        if (content.length > MOST_BYTES) {
            why += " (only the first " + MOST_BYTES + " of " + content.length + " bytes are kept)";
        }
        return new Rejected(now / 1000, source, why, ByteBuffer.wrap(content, 0, Math.min(content.length, MOST_BYTES)));
    }
}
