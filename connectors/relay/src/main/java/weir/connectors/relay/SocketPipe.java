package weir.connectors.relay;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import weir.connectors.relay.dbd.MessageType;

/**
 * One direction of a relayed connection, over sockets that never block. Its owner says of each frame whether to stream
 * it or to collect it. It reads no faster than the other side takes.
 */
final class SocketPipe {
    static final int BUFFER_BYTES = 8 * 1024;

    /** The JDK copies each read and write through a native buffer of its size, and keeps that buffer. */
    private static final int LARGEST_TRANSFER = 64 * 1024;

    private static final int LENGTH_BYTES = 4;
    private static final int HEADER_BYTES = 6;
    private static final byte[] NOTHING = {};

    /** What has come of the next frame. */
    enum Next {
        TOO_LITTLE,
        FRAME,
        NOT_A_FRAME
    }

    interface Receiver {
        void take(byte[] frame) throws IOException;
    }

    private final SocketChannel from;
    private final SocketChannel to;
    private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES).limit(0);
    private final Queue<ByteBuffer> outgoing = new ArrayDeque<>(2);
    private boolean ended;
    private boolean blocked;
    private long toStream;
    private @Nullable Receiver receiver;
    private boolean passOnIfCut;
    private byte[] frame = NOTHING;
    private int frameLength;
    private int collected;

    SocketPipe(SocketChannel from, SocketChannel to) {
        this.from = from;
        this.to = to;
    }

    void read() throws IOException {
        ended = from.read(buffer.compact()) < 0;
        buffer.flip();
    }

    boolean wantsToRead() {
        return !ended && buffer.remaining() < BUFFER_BYTES;
    }

    boolean wantsToWrite() {
        return blocked;
    }

    /** In the middle of a frame, coming or going. */
    boolean isBusy() {
        return toStream > 0 || receiver != null || !outgoing.isEmpty();
    }

    /** Bytes have come about which the owner has yet to decide. */
    boolean isUndecided() {
        return buffer.hasRemaining() && !isBusy();
    }

    /** The source has ended, and all that it sent has been passed on. */
    boolean isFinished() {
        return ended && !buffer.hasRemaining() && outgoing.isEmpty() && receiver == null;
    }

    int firstByte() {
        return buffer.get(buffer.position());
    }

    Next next() {
        if (buffer.remaining() >= LENGTH_BYTES && nextLength() < 2) {
            return Next.NOT_A_FRAME;
        }
        return buffer.remaining() >= HEADER_BYTES ? Next.FRAME : ended ? Next.NOT_A_FRAME : Next.TOO_LITTLE;
    }

    long nextLength() {
        return Integer.toUnsignedLong(buffer.getInt(buffer.position()));
    }

    MessageType nextType() {
        return MessageType.of(Short.toUnsignedInt(buffer.getShort(buffer.position() + LENGTH_BYTES)));
    }

    /** Passes the next frame on as it arrives, whatever its size. */
    void streamFrame() {
        toStream = LENGTH_BYTES + nextLength();
    }

    void streamRest() {
        toStream = Long.MAX_VALUE;
    }

    /** @param passOnIfCut whether to forward what came, should the source end inside the frame */
    void collectFrame(boolean passOnIfCut, Receiver whenWhole) {
        this.passOnIfCut = passOnIfCut;
        receiver = whenWhole;
        frameLength = buffer.getInt();
        // It grows as the bytes arrive, so a false length costs nothing.
        frame = new byte[Math.min(frameLength, LARGEST_TRANSFER)];
        collected = 0;
    }

    void send(byte[] whole) {
        send(whole, whole.length, whole.length);
    }

    /** Does what can be done without waiting, and tells whether there was anything. */
    boolean advance() throws IOException {
        boolean moved = false;
        var waiting = receiver;
        if (waiting != null) {
            moved = collect(waiting);
        }
        moved |= flush();
        if (toStream > 0 && buffer.hasRemaining() && !blocked) {
            int written = write(buffer, toStream);
            toStream -= written;
            moved |= written > 0;
        }
        return moved;
    }

    /** Writes as much of what was sent as the socket takes, and tells whether it took any. */
    boolean flush() throws IOException {
        boolean moved = false;
        blocked = false;
        while (!outgoing.isEmpty() && !blocked) {
            var bytes = outgoing.element();
            moved |= write(bytes, bytes.remaining()) > 0;
            if (!bytes.hasRemaining()) {
                outgoing.remove();
            }
        }
        return moved;
    }

    private boolean collect(Receiver whenWhole) throws IOException {
        int part = Math.min(buffer.remaining(), frameLength - collected);
        if (collected + part > frame.length) {
            frame = Arrays.copyOf(frame, Math.min(frameLength, 8 * frame.length));
        }
        buffer.get(frame, collected, part);
        collected += part;
        if (part > 0 && collected < frame.length && !ended) {
            // The rest has usually come too, and would cost a select and a read for each bufferful.
            int more =
                    from.read(ByteBuffer.wrap(frame, collected, Math.min(frame.length - collected, LARGEST_TRANSFER)));
            ended = more < 0;
            collected += Math.max(0, more);
        }
        if (collected < frameLength && !ended) {
            return false;
        }
        byte[] bytes = frame;
        frame = NOTHING;
        receiver = null;
        if (collected == frameLength) {
            whenWhole.take(bytes);
        } else if (passOnIfCut) {
            send(bytes, collected, frameLength);
        }
        return true;
    }

    private void send(byte[] bytes, int count, int length) {
        int first = Math.min(count, LARGEST_TRANSFER - LENGTH_BYTES);
        outgoing.add(ByteBuffer.allocate(LENGTH_BYTES + first)
                .putInt(length)
                .put(bytes, 0, first)
                .flip());
        if (first < count) {
            outgoing.add(ByteBuffer.wrap(bytes, first, count - first));
        }
    }

    private int write(ByteBuffer bytes, long most) throws IOException {
        int limit = bytes.limit();
        int wanted = (int) Math.min(most, Math.min(bytes.remaining(), LARGEST_TRANSFER));
        int written = to.write(bytes.limit(bytes.position() + wanted));
        bytes.limit(limit);
        blocked = written < wanted;
        return written;
    }
}
