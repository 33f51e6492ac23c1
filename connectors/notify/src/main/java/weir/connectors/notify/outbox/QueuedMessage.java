package weir.connectors.notify.outbox;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Outgoing;

/** One message waiting for one recipient. */
abstract sealed class QueuedMessage {
    final RecipientQueue queue;
    int attempts;
    /** The temporary refusals that may have been its own fault. */
    int deferrals;
    /** How many messages the route had accepted when it last refused this one as it would any; -1 if it never has. */
    long acceptedWhenHeld = -1;

    @Nullable
    Instant firstDeferred;

    private QueuedMessage(RecipientQueue queue) {
        this.queue = queue;
    }

    abstract List<Long> offsets();

    abstract long bytes();

    abstract DeliveryChannel.Draft write(DeliveryChannel channel);

    /** A notice of its own. It is held encoded, which is several times smaller and has a known size. */
    static final class Single extends QueuedMessage {
        private static final long OVERHEAD = 300;

        final String outgoingId;
        /** The messages of all the notice's recipients, this one included. */
        final List<Single> siblings;

        final long offset;

        private final ByteBuffer encoded;

        Single(RecipientQueue queue, long offset, Outgoing outgoing, List<Single> siblings) {
            super(queue);
            this.offset = offset;
            this.outgoingId = outgoing.getId();
            this.siblings = siblings;
            try {
                this.encoded = siblings.isEmpty() ? outgoing.toByteBuffer() : siblings.get(0).encoded;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        Outgoing outgoing() {
            try {
                return Outgoing.fromByteBuffer(encoded.duplicate());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        DeliveryChannel.Draft write(DeliveryChannel channel) {
            return channel.write(
                    MessageIds.ofOutgoing(outgoingId), (Notice) outgoing().getBody());
        }

        @Override
        List<Long> offsets() {
            return List.of(offset);
        }

        @Override
        long bytes() {
            return OVERHEAD + encoded.capacity();
        }
    }

    /** A digest in the making. Once its members' receipts are recorded it takes no more, because they name it. */
    static final class PendingDigest extends QueuedMessage {
        static final int BYTES_PER_ENTRY = 600;

        final String messageId;
        final List<DigestEntry> entries = new ArrayList<>();
        final Instant opened;
        Instant lastAdded;
        boolean recorded;

        private final List<Long> offsets = new ArrayList<>();

        PendingDigest(RecipientQueue queue, String messageId, Instant now) {
            super(queue);
            this.messageId = messageId;
            this.opened = now;
            this.lastAdded = now;
        }

        void add(long offset, DigestEntry member, Instant now) {
            offsets.add(offset);
            entries.add(member);
            lastAdded = now;
        }

        Digest digest() {
            return new Digest(messageId, queue.recipient, List.copyOf(entries));
        }

        @Override
        DeliveryChannel.Draft write(DeliveryChannel channel) {
            return channel.write(digest());
        }

        @Override
        List<Long> offsets() {
            return offsets;
        }

        @Override
        long bytes() {
            return (long) BYTES_PER_ENTRY * entries.size();
        }
    }
}
