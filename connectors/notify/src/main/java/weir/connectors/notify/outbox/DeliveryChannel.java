package weir.connectors.notify.outbox;

import java.util.List;
import java.util.Optional;
import weir.schemas.avro.Notice;

/** Carries notices to one kind of recipient. It tries once; the {@link OutboxWorker} decides when. */
public interface DeliveryChannel {
    /** The kind in its receipts, and the name of its consumer group. */
    String kind();

    /** Each once. Must be quick, and the same whenever it is asked. */
    List<String> recipients(Notice notice);

    /** Why nothing may go to this recipient. Must be quick. */
    Optional<String> objection(String recipient);

    /** Whether a flood for this recipient may be folded into digests. */
    boolean takesDigests(String recipient);

    /** Whether one message can serve several recipients at once. */
    boolean sharesMessages();

    SendAttempt send(String messageId, Notice notice, List<String> recipients);

    SendAttempt send(Digest digest);

    /** Nothing has been sent for a while, or the worker stops: let go of any connection. */
    void hangUp();
}
