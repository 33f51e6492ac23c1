package weir.connectors.relay;

import static weir.connectors.relay.RelayCounter.ANSWERED;
import static weir.connectors.relay.RelayCounter.FORWARDED;
import static weir.connectors.relay.RelayCounter.OPAQUE_CONNECTIONS;
import static weir.connectors.relay.RelayCounter.UNREAD;

import java.io.IOException;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weir.connectors.relay.SocketPipe.Next;
import weir.connectors.relay.dbd.DbdExchange;
import weir.connectors.relay.dbd.Handshake;
import weir.connectors.relay.dbd.MalformedMessageException;
import weir.connectors.relay.dbd.Message;
import weir.connectors.relay.dbd.MessageType;
import weir.connectors.relay.dbd.Release;
import weir.connectors.relay.dbd.RepeatFilter;

/**
 * One client's talk with slurmdbd, in which requests and replies take turns. Once the turns or the framing are in doubt
 * it becomes opaque for good, and only bytes are copied.
 */
final class DbdSession {
    /** About 15,000 waiting tasks. */
    private static final long FILTER_BYTES = 8 << 20;

    private static final int LARGEST_REPLY = 1 << 20;

    /** What to do with the reply that is due, once its length and type have come or clearly never will. */
    private interface Expectation {
        void meet(boolean isFrame) throws IOException;
    }

    /**
     * What all conversations share.
     *
     * @param memory one permit for each byte of the large frames that are being held
     */
    record Shared(
            boolean dedupe, SpoolWriter spool, RelayCounters counters, ThrottledWarnings warnings, Semaphore memory) {}

    private final SocketPipe requests;
    private final SocketPipe replies;
    private final Shared shared;
    private final RepeatFilter filter = new RepeatFilter(FILTER_BYTES);
    private @Nullable Expectation due;
    private @Nullable Release release;
    private String cluster = "";
    private boolean opaque;
    private int heldBytes;

    DbdSession(SocketPipe requests, SocketPipe replies, Shared shared) {
        this.requests = requests;
        this.replies = replies;
        this.shared = shared;
    }

    /** Does all that can be done without waiting. */
    void advance() throws IOException {
        boolean moved = true;
        while (moved) {
            moved = requests.isUndecided() && decideRequest();
            moved |= requests.advance();
            moved |= replies.isUndecided() && decideReply();
            moved |= replies.advance();
            if (heldBytes > 0 && due == null && !requests.isBusy() && !replies.isBusy()) {
                letGo();
            }
        }
    }

    /** The client has sent more before its reply came, which Slurm's own clients never do. */
    boolean isOutOfTurn() {
        return due != null && requests.isUndecided();
    }

    /** Stops reading, from the next frame in each direction. A reply that is due is still dealt with. */
    void turnOpaque() {
        if (!opaque) {
            opaque = true;
            shared.counters().add(OPAQUE_CONNECTIONS, 1);
        }
    }

    /** Gives back the memory that the current exchange holds. */
    void letGo() {
        shared.memory().release(heldBytes);
        heldBytes = 0;
    }

    private boolean decideRequest() {
        if (opaque) {
            requests.streamRest();
            return true;
        }
        if (due != null || replies.isBusy()) {
            return false;
        }
        var known = release;
        // TLS shows in its first byte, which in an opening frame would mean a length of many megabytes.
        var next = known == null && requests.firstByte() != 0 ? Next.NOT_A_FRAME : requests.next();
        if (next == Next.TOO_LITTLE) {
            return false;
        }
        boolean opening = next == Next.FRAME && requests.nextType() == MessageType.PERSIST_INIT;
        if (known == null && opening && requests.nextLength() <= Handshake.LARGEST_FRAME) {
            requests.collectFrame(true, this::open);
        } else if (known != null && next == Next.FRAME && !opening) {
            request(known);
        } else {
            shared.warnings().warn("opening", "A connection is not in Slurm's plain protocol. It is passed on unread.");
            turnOpaque();
        }
        return true;
    }

    private boolean decideReply() throws IOException {
        var expectation = due;
        if (expectation == null) {
            // With a request half way in, what follows could be taken for the answer to messages that are held back.
            if (!opaque && requests.isBusy()) {
                throw new IOException("slurmdbd spoke out of turn");
            }
            turnOpaque();
            replies.streamRest();
            return true;
        }
        var next = release == null && replies.firstByte() != 0 ? Next.NOT_A_FRAME : replies.next();
        if (next == Next.TOO_LITTLE) {
            return false;
        }
        due = null;
        expectation.meet(next == Next.FRAME);
        return true;
    }

    private void open(byte[] opening) {
        requests.send(opening);
        due = isFrame -> {
            if (isFrame && replies.nextLength() <= Handshake.LARGEST_FRAME) {
                replies.collectFrame(true, reply -> opened(opening, reply));
            } else {
                turnOpaque();
            }
        };
    }

    private void opened(byte[] opening, byte[] reply) {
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
        replies.send(reply);
    }

    private void request(Release known) {
        var type = requests.nextType();
        boolean watched = type.isNews() || type.isBatchRequest();
        if (watched && hold(requests.nextLength())) {
            requests.collectFrame(true, frame -> exchange(frame, known));
            return;
        }
        if (watched) {
            unread("a " + type + " of " + requests.nextLength() + " bytes is too large to read");
        }
        filter.passed(type);
        due = isFrame -> otherReply(isFrame, known);
        requests.streamFrame();
    }

    private void exchange(byte[] frame, Release known) throws IOException {
        if (!shared.dedupe()) {
            // Nothing will be held back, so slurmdbd can work on it while it is read.
            requests.send(frame);
            requests.flush();
        }
        DbdExchange exchange;
        try {
            exchange = new DbdExchange(frame, known, message -> shared.dedupe() && filter.isRepeat(message));
        } catch (MalformedMessageException e) {
            unread(e.getMessage());
            filter.forgetAll();
            due = isFrame -> otherReply(isFrame, known);
            if (shared.dedupe()) {
                requests.send(frame);
            }
            return;
        }
        exchange.faults().forEach(this::unread);
        if (shared.dedupe()) {
            byte[] forward = exchange.forward();
            if (forward == null) {
                deliver(exchange.answerAlone());
                return;
            }
            requests.send(forward);
        }
        shared.counters().add(FORWARDED, exchange.forwardedCount());
        due = isFrame -> {
            if (isFrame && replies.nextLength() <= LARGEST_REPLY) {
                replies.collectFrame(!exchange.isShortened(), reply -> finish(exchange, reply));
            } else {
                unreadReply(exchange, "slurmdbd's reply is not a frame of a likely size");
                turnOpaque();
            }
        };
    }

    private void finish(DbdExchange exchange, byte[] reply) throws IOException {
        try {
            if (exchange.isShortened()) {
                deliver(exchange.finish(reply));
            } else {
                // It goes on unchanged whatever it says, so the client need not wait while it is read.
                deliver(reply, () -> exchange.finish(reply));
            }
        } catch (MalformedMessageException e) {
            unreadReply(exchange, e.getMessage());
        }
    }

    private void unreadReply(DbdExchange exchange, @Nullable String reason) throws IOException {
        unread(reason);
        filter.forgetAll();
        if (exchange.isShortened()) {
            // The client finds the connection closed, and sends the whole batch again.
            throw new IOException("the reply to a shortened batch cannot be put back in order");
        }
    }

    private void deliver(DbdExchange.Outcome outcome) throws IOException {
        shared.counters().add(ANSWERED, outcome.answered());
        deliver(outcome.reply(), () -> outcome);
    }

    private void deliver(byte[] reply, Supplier<DbdExchange.Outcome> reading) throws IOException {
        replies.send(reply);
        try {
            replies.flush();
        } finally {
            // Only now, so that the client does not wait for it.
            var outcome = reading.get();
            if (!outcome.whole()) {
                filter.forgetAll();
            }
            shared.spool().offer(cluster, outcome.accepted());
        }
    }

    /** The names of TRES and QOS are taken from whichever client asks for them. */
    private void otherReply(boolean isFrame, Release known) {
        if (!isFrame) {
            turnOpaque();
        } else if (replies.nextType().listsNames()
                && replies.nextLength() <= LARGEST_REPLY
                && hold(replies.nextLength())) {
            replies.collectFrame(true, reply -> learnNames(reply, known));
        } else {
            replies.streamFrame();
        }
    }

    private void learnNames(byte[] reply, Release known) {
        try {
            shared.spool().offerNames(cluster, Message.decode(reply, known));
        } catch (MalformedMessageException e) {
            shared.warnings().warn("names", "A list of names was passed on unread: " + e.getMessage());
        }
        replies.send(reply);
    }

    /** Whether there is memory for a frame of this size. */
    private boolean hold(long bytes) {
        if (bytes <= SocketPipe.BUFFER_BYTES) {
            return true;
        }
        if (bytes > Integer.MAX_VALUE || !shared.memory().tryAcquire((int) bytes)) {
            return false;
        }
        heldBytes += (int) bytes;
        return true;
    }

    private void unread(@Nullable String reason) {
        shared.counters().add(UNREAD, 1);
        shared.warnings().warn("unread", "A message was passed on unread: " + reason);
    }
}
