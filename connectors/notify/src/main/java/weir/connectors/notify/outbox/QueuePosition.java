package weir.connectors.notify.outbox;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Where one message stands for one recipient.
 *
 * @param ahead the messages before it for the same recipient
 * @param notBefore the earliest next try, after a temporary refusal or for a digest
 */
public record QueuePosition(
        String outgoingId,
        String recipient,
        boolean inDigest,
        int ahead,
        @Nullable Instant notBefore,
        @Nullable String lastAnswer) {}
