package weir.deploy.relay;

import java.io.EOFException;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import weir.connectors.dbd.MessageType;

/** One end of a relayed connection. One thread reads from it, and another writes to it. */
final class Peer {
    static final int BUFFER_BYTES = 16 * 1024;

    private static final int LENGTH_BYTES = 4;
    private static final int HEADER_BYTES = 6;

    private final SocketChannel channel;
    private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES).limit(0);

    Peer(SocketChannel channel) throws IOException {
        this.channel = channel;
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        channel.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    }

    /** Waits for something to read, and returns false at the end of the stream. */
    boolean hasMore() throws IOException {
        return fill(1);
    }

    int firstByte() {
        return buffer.get(buffer.position());
    }

    /** Waits for the length and type of the next frame, and returns false if what comes is not a frame. */
    boolean hasFrame() throws IOException {
        return fill(LENGTH_BYTES) && frameLength() >= 2 && fill(HEADER_BYTES);
    }

    long frameLength() {
        return Integer.toUnsignedLong(buffer.getInt(buffer.position()));
    }

    MessageType frameType() {
        return MessageType.of(Short.toUnsignedInt(buffer.getShort(buffer.position() + LENGTH_BYTES)));
    }

    /** Reads the next frame. If the stream ends inside it, what came goes to {@code other} before this throws. */
    byte[] readFrame(@Nullable Peer other) throws IOException {
        int length = buffer.getInt();
        // It grows as the bytes arrive, so a false length costs nothing.
        byte[] frame = new byte[Math.min(length, BUFFER_BYTES)];
        for (int have = 0; have < length; ) {
            if (!hasMore()) {
                if (other != null) {
                    other.write(ByteBuffer.allocate(LENGTH_BYTES).putInt(0, length));
                    other.write(ByteBuffer.wrap(frame, 0, have));
                }
                throw new EOFException();
            }
            if (have == frame.length) {
                frame = Arrays.copyOf(frame, Math.min(length, 4 * have));
            }
            int part = Math.min(buffer.remaining(), frame.length - have);
            buffer.get(frame, have, part);
            have += part;
        }
        return frame;
    }

    void writeFrame(byte[] frame) throws IOException {
        int first = Math.min(frame.length, BUFFER_BYTES - LENGTH_BYTES);
        write(ByteBuffer.allocate(LENGTH_BYTES + first)
                .putInt(frame.length)
                .put(frame, 0, first)
                .flip());
        write(ByteBuffer.wrap(frame, first, frame.length - first));
    }

    /** Passes the next frame on as it arrives, whatever its size. */
    void streamFrameTo(Peer other) throws IOException {
        if (!streamTo(other, LENGTH_BYTES + frameLength())) {
            throw new EOFException();
        }
    }

    void streamRestTo(Peer other) throws IOException {
        streamTo(other, Long.MAX_VALUE);
    }

    void endOutput() throws IOException {
        channel.shutdownOutput();
    }

    private boolean streamTo(Peer other, long length) throws IOException {
        for (long left = length; left > 0; ) {
            if (!hasMore()) {
                return false;
            }
            int part = (int) Math.min(left, buffer.remaining());
            other.write(buffer.slice(buffer.position(), part));
            buffer.position(buffer.position() + part);
            left -= part;
        }
        return true;
    }

    /** In pieces, because the JDK copies each write into a native buffer of its size, and keeps that buffer. */
    private void write(ByteBuffer bytes) throws IOException {
        int end = bytes.limit();
        while (bytes.position() < end) {
            channel.write(bytes.limit(Math.min(end, bytes.position() + BUFFER_BYTES)));
        }
    }

    private boolean fill(int wanted) throws IOException {
        while (buffer.remaining() < wanted) {
            int read = channel.read(buffer.compact());
            buffer.flip();
            if (read < 0) {
                return false;
            }
        }
        return true;
    }
}
