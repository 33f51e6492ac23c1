package weir.deploy.relay;

import static java.util.concurrent.TimeUnit.SECONDS;
import static weir.deploy.relay.Tally.ANSWERED;
import static weir.deploy.relay.Tally.FORWARDED;
import static weir.deploy.relay.Tally.OPAQUE_CONNECTIONS;
import static weir.deploy.relay.Tally.UNREAD;

import java.io.IOException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import weir.connectors.dbd.Exchange;
import weir.connectors.dbd.Handshake;
import weir.connectors.dbd.MalformedMessageException;
import weir.connectors.dbd.Message;
import weir.connectors.dbd.MessageType;
import weir.connectors.dbd.Release;
import weir.connectors.dbd.RepeatFilter;

/**
 * One client's connection to slurmdbd. One thread carries requests and another replies, and they take turns, as the
 * protocol does. Once anything is not understood the conversation turns opaque for good, and only bytes are copied.
 */
final class Conversation {
    /** About 15,000 waiting tasks. */
    private static final long FILTER_BYTES = 8 << 20;

    private static final int LARGEST_REPLY = 1 << 20;

    /** Slurm's clients wait for each reply. If another client does not and the reply is slow, it is not held up. */
    private static final long TURN_SECONDS = 10;

    /** What to do with the reply that is due. */
    private interface ReplyHandler {
        void handle() throws IOException;
    }

    /**
     * What all conversations share.
     *
     * @param memory one permit for each byte of the large frames that are being held
     */
    record Shared(boolean dedupe, SpoolWriter spool, Tallies tallies, Warnings warnings, Semaphore memory) {}

    private final Peer client;
    private final Peer upstream;
    private final Shared shared;
    private final RepeatFilter filter = new RepeatFilter(FILTER_BYTES);
    private final AtomicBoolean opaque = new AtomicBoolean();
    private final AtomicInteger heldBytes = new AtomicInteger();

    /** Taken for a request and given back after its reply. It guards the filter, the release and the cluster. */
    private final Semaphore turn = new Semaphore(1);

    private volatile @Nullable ReplyHandler due;
    private @Nullable Release release;
    private String cluster = "";

    Conversation(Peer client, Peer upstream, Shared shared) {
        this.client = client;
        this.upstream = upstream;
        this.shared = shared;
    }

    /** Returns when the client has nothing more to send. */
    void carryRequests() throws IOException, InterruptedException {
        while (client.hasMore() && !opaque.get() && turn.tryAcquire(TURN_SECONDS, SECONDS)) {
            if (opaque.get() || !request()) {
                break;
            }
        }
        if (client.hasMore()) {
            turnOpaque();
            client.streamRestTo(upstream);
        }
    }

    /** Returns when slurmdbd has closed the connection. */
    void carryReplies() throws IOException {
        while (upstream.hasMore()) {
            var handler = due;
            if (handler == null) {
                // With a request half way through, this could be taken for the answer to messages that were held back.
                if (!opaque.get() && !turn.tryAcquire()) {
                    throw new IOException("slurmdbd spoke out of turn");
                }
                turnOpaque();
                turn.release();
                upstream.streamRestTo(client);
                return;
            }
            due = null;
            handler.handle();
            letGo();
            turn.release();
        }
    }

    /** Gives back the memory that the current exchange holds. */
    void letGo() {
        int bytes = heldBytes.getAndSet(0);
        if (bytes > 0) {
            shared.memory().release(bytes);
        }
    }

    /** Returns false, with nothing consumed, if what comes next is not understood. */
    private boolean request() throws IOException {
        var known = release;
        if (known == null) {
            return opening();
        }
        if (!client.hasFrame() || client.frameType() == MessageType.PERSIST_INIT) {
            return false;
        }
        var type = client.frameType();
        boolean watched = type.isNews() || type.isBatchRequest();
        if (watched && hold(client.frameLength())) {
            exchange(client.readFrame(upstream), known);
            return true;
        }
        if (watched) {
            unread("a " + type + " of " + client.frameLength() + " bytes is too large to read");
        }
        filter.passed(type);
        due = () -> otherReply(known);
        client.streamFrameTo(upstream);
        return true;
    }

    private boolean opening() throws IOException {
        // TLS shows in its first byte, which in a frame would mean a length of many megabytes.
        if (client.firstByte() != 0
                || !client.hasFrame()
                || client.frameType() != MessageType.PERSIST_INIT
                || client.frameLength() > Handshake.LARGEST_FRAME) {
            shared.warnings().warn("opening", "A connection is not in Slurm's plain protocol. It is passed on unread.");
            return false;
        }
        byte[] opening = client.readFrame(upstream);
        due = () -> openingReply(opening);
        upstream.writeFrame(opening);
        return true;
    }

    private void openingReply(byte[] opening) throws IOException {
        if (upstream.firstByte() != 0 || !upstream.hasFrame() || upstream.frameLength() > Handshake.LARGEST_FRAME) {
            turnOpaque();
            return;
        }
        byte[] reply = upstream.readFrame(client);
        try {
            cluster = Handshake.cluster(opening);
            Handshake.version(reply)
                    .ifPresent(version -> release = Release.of(version)
                            .orElseThrow(() -> new MalformedMessageException(Release.unknown(version))));
        } catch (MalformedMessageException e) {
            shared.warnings().warn("version", "A connection is passed on unread: " + e.getMessage());
        }
        if (release == null) {
            turnOpaque();
        }
        client.writeFrame(reply);
    }

    private void exchange(byte[] frame, Release known) throws IOException {
        Exchange exchange;
        try {
            exchange = new Exchange(frame, known, message -> shared.dedupe() && filter.isRepeat(message));
        } catch (MalformedMessageException e) {
            unread(e.getMessage());
            filter.forgetAll();
            due = () -> otherReply(known);
            upstream.writeFrame(frame);
            return;
        }
        exchange.faults().forEach(this::unread);
        byte[] forward = exchange.forward();
        if (forward == null) {
            deliver(exchange.answerAlone());
            letGo();
            turn.release();
        } else {
            shared.tallies().add(FORWARDED, exchange.forwardedCount());
            due = () -> reply(exchange);
            upstream.writeFrame(forward);
        }
    }

    private void reply(Exchange exchange) throws IOException {
        if (!upstream.hasFrame() || upstream.frameLength() > LARGEST_REPLY) {
            unreadReply(exchange, "slurmdbd's reply is not a frame of a likely size");
            turnOpaque();
            return;
        }
        // Half a reply is of no use to the client, which finds the connection closed and sends the request again.
        byte[] reply = upstream.readFrame(exchange.isShortened() ? null : client);
        try {
            deliver(exchange.finish(reply));
        } catch (MalformedMessageException e) {
            unreadReply(exchange, e.getMessage());
            client.writeFrame(reply);
        }
    }

    private void unreadReply(Exchange exchange, @Nullable String reason) throws IOException {
        unread(reason);
        filter.forgetAll();
        if (exchange.isShortened()) {
            throw new IOException("the reply to a shortened batch cannot be put back in order");
        }
    }

    private void deliver(Exchange.Outcome outcome) throws IOException {
        if (!outcome.whole()) {
            filter.forgetAll();
        }
        shared.tallies().add(ANSWERED, outcome.answered());
        shared.spool().offer(cluster, outcome.accepted());
        client.writeFrame(outcome.reply());
    }

    /** The names of TRES and QOS are taken from whichever client asks for them. */
    private void otherReply(Release known) throws IOException {
        if (!upstream.hasFrame()) {
            turnOpaque();
        } else if (upstream.frameType().listsNames()
                && upstream.frameLength() <= LARGEST_REPLY
                && hold(upstream.frameLength())) {
            byte[] reply = upstream.readFrame(client);
            try {
                shared.spool().offerNames(cluster, Message.decode(reply, known));
            } catch (MalformedMessageException e) {
                shared.warnings().warn("names", "A list of names was passed on unread: " + e.getMessage());
            }
            client.writeFrame(reply);
        } else {
            upstream.streamFrameTo(client);
        }
    }

    /** Whether there is memory for a frame of this size. */
    private boolean hold(long bytes) {
        if (bytes <= Peer.BUFFER_BYTES) {
            return true;
        }
        if (bytes > Integer.MAX_VALUE || !shared.memory().tryAcquire((int) bytes)) {
            return false;
        }
        heldBytes.addAndGet((int) bytes);
        return true;
    }

    private void unread(@Nullable String reason) {
        shared.tallies().add(UNREAD, 1);
        shared.warnings().warn("unread", "A message was passed on unread: " + reason);
    }

    private void turnOpaque() {
        if (!opaque.getAndSet(true)) {
            shared.tallies().add(OPAQUE_CONNECTIONS, 1);
        }
    }
}
