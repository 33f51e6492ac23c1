package weir.connectors.notify.outbox;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Where one message stands for one recipient.
 *
 * @param ahead the messages before it for the same recipient
 * @param aheadInAll the messages for anybody that go before it, as recipients take turns
 * @param notBefore the earliest next try, after a temporary refusal or for a digest
 */
public record QueuePosition(
        String outgoingId,
        String recipient,
        boolean inDigest,
        int ahead,
        long aheadInAll,
        @Nullable Instant notBefore,
        @Nullable String lastAnswer) {}
