package weir.connectors.relay.dbd;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Splits a capture into frames. A DBDCAP1 file gives each frame's time, connection and direction. A bare file is just
 * the bytes of a connection, request and reply in turn.
 */
public final class CaptureFrames {
    private static final byte[] MAGIC = "DBDCAP1\n".getBytes(StandardCharsets.US_ASCII);
    private static final int LARGEST_KEPT = 64 << 20;

    public enum Kind {
        REQUEST,
        REPLY,
        OPENED,
        CLOSED
    }

    /**
     * @param offset where its record begins in the unpacked file
     * @param stamp epoch microseconds, or 0 in a bare file
     * @param bytes null if there is no frame, or if it is too large to keep
     */
    @SuppressWarnings("ArrayRecordComponent") // It is decoded, and never compared.
    public record Frame(
            long offset, long stamp, int connection, Kind kind, MessageType type, byte @Nullable [] bytes) {}

    private final DataInputStream in;
    private final boolean bare;
    private long offset;
    private boolean replyIsNext;

    public CaptureFrames(InputStream file) throws IOException {
        in = new DataInputStream(new BufferedInputStream(file));
        in.mark(MAGIC.length);
        bare = !Arrays.equals(in.readNBytes(MAGIC.length), MAGIC);
        if (bare) {
            in.reset();
        } else {
            offset = MAGIC.length;
        }
    }

    /** Whether a file that begins so is a capture of either form. */
    public static boolean recognises(byte[] head) {
        return head.length >= MAGIC.length
                && (Arrays.equals(head, 0, MAGIC.length, MAGIC, 0, MAGIC.length)
                        || (ByteBuffer.wrap(head).getShort(0) == 0
                                && ByteBuffer.wrap(head).getShort(4) == MessageType.PERSIST_INIT.code()));
    }

    /** Where the next record begins, or the one that could not be read. */
    public long offset() {
        return offset;
    }

    /**
     * Null at the end of the file.
     *
     * @throws EOFException if the file ends inside a record
     * @throws MalformedMessageException if the record makes no sense, after which no other can be found
     */
    public @Nullable Frame next() throws IOException {
        in.mark(1);
        if (in.read() < 0) {
            return null;
        }
        in.reset();
        long stamp = bare ? 0 : in.readLong();
        int connection = bare ? 0 : in.readInt();
        int kindCode = bare ? 0 : in.readUnsignedByte();
        long length = Integer.toUnsignedLong(in.readInt());
        if (kindCode >= Kind.values().length) {
            throw new MalformedMessageException("a record is of kind " + kindCode + ", and the kinds are 0 to 3");
        }
        var kind = Kind.values()[kindCode];
        boolean hasFrame = kind == Kind.REQUEST || kind == Kind.REPLY;
        if (hasFrame ? length < 2 : length != 0) {
            throw new MalformedMessageException("a record claims a frame of " + length + " bytes");
        }
        var type = hasFrame ? peekType() : MessageType.OTHER;
        byte[] bytes = null;
        if (hasFrame && length <= LARGEST_KEPT) {
            // This grows as bytes arrive, so a false length allocates nothing.
            bytes = in.readNBytes((int) length);
            if (bytes.length < length) {
                throw new EOFException();
            }
        } else {
            discard(length);
        }
        var frame = new Frame(offset, stamp, connection, bare ? turn(type) : kind, type, bytes);
        offset += (bare ? 4 : 17) + length;
        return frame;
    }

    private MessageType peekType() throws IOException {
        in.mark(2);
        int code = in.readUnsignedShort();
        in.reset();
        return MessageType.of(code);
    }

    /** Reads rather than skips, since a file lets itself be skipped past its end. */
    private void discard(long length) throws IOException {
        for (long left = length; left > 0; left -= 8192) {
            in.readFully(new byte[(int) Math.min(left, 8192)]);
        }
    }

    /** A connection's last request may have no reply, and another connection may follow it in the file. */
    private Kind turn(MessageType type) {
        boolean reply = replyIsNext && type != MessageType.PERSIST_INIT && !type.isNews() && !type.isBatchRequest();
        replyIsNext = !reply;
        return reply ? Kind.REPLY : Kind.REQUEST;
    }
}
