package weir.connectors.notify.outbox;

import java.util.List;
import java.util.Optional;
import weir.schemas.avro.Notice;

/**
 * Carries notices to one kind of recipient. It tries once; the {@link OutboxWorker} decides when. Each of its
 * connections is used by one thread, and all else by any.
 */
public interface DeliveryChannel {
    /** A message that is written, and can go by any connection. */
    interface Draft {
        SendAttempt send(int connection, List<String> recipients);
    }

    /** The kind in its receipts, and the name of its consumer group. */
    String kind();

    /** Each once. Must be quick, and the same whenever it is asked. */
    List<String> recipients(Notice notice);

    /** Why nothing may go to this recipient. Must be quick. */
    Optional<String> objection(String recipient);

    /** Whether a flood for this recipient may be folded into digests. */
    boolean takesDigests(String recipient);

    /** Whether all recipients are behind one server. Then one message can serve several, and an outage holds up all. */
    boolean hasOneServer();

    /** How many messages may be in flight. Connections are numbered from 0. */
    int connections();

    Draft write(String messageId, Notice notice);

    Draft write(Digest digest);

    /** Nothing has gone by this connection for a while, or the worker stops. */
    default void hangUp(int connection) {}

    /** Of a channel with a server for each recipient, why one of them takes nothing. */
    default Optional<String> outage() {
        return Optional.empty();
    }

    /** Another instance sends now, so what this one knows of outages is out of date. */
    default void standBy() {}

    /** A reload has put another channel in this one's place, and nothing is in flight. */
    default void replacedBy(DeliveryChannel next) {}
}
