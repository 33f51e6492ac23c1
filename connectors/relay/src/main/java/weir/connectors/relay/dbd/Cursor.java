package weir.connectors.relay.dbd;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;

/** Reads Slurm's packed values from part of an array. Every length and count is checked against the bytes left. */
final class Cursor {
    private static final long NO_LIST = 0xFFFFFFFEL;

    private final byte[] bytes;
    private final int limit;
    private int position;

    Cursor(byte[] bytes) {
        this(bytes, 0, bytes.length);
    }

    Cursor(byte[] bytes, int position, int limit) {
        this.bytes = bytes;
        this.position = position;
        this.limit = limit;
    }

    byte[] bytes() {
        return bytes;
    }

    int position() {
        return position;
    }

    int remaining() {
        return limit - position;
    }

    void skip(long length) {
        if (length > limit - position) {
            throw tooLong(length);
        }
        position += (int) length;
    }

    /** Apart from {@link #skip}, so that the relay's quick compiler finds that short enough to inline. */
    private MalformedMessageException tooLong(long length) {
        return new MalformedMessageException(
                "byte " + position + " begins a value of " + length + " bytes, and " + remaining() + " are left");
    }

    long unsigned(int width) {
        skip(width);
        return unsigned(bytes, position - width, width);
    }

    /** The caller must know that the number is there. */
    static long unsigned(byte[] bytes, int at, int width) {
        return switch (width) {
            case 1 -> bytes[at] & 0xFF;
            case 2 -> (bytes[at] & 0xFF) << 8 | (bytes[at + 1] & 0xFF);
            case 4 -> int32(bytes, at) & 0xFFFFFFFFL;
            case 8 -> (long) int32(bytes, at) << 32 | (int32(bytes, at + 4) & 0xFFFFFFFFL);
            default -> throw new IllegalArgumentException("no number has " + width + " bytes");
        };
    }

    private static int int32(byte[] bytes, int at) {
        return bytes[at] << 24 | (bytes[at + 1] & 0xFF) << 16 | (bytes[at + 2] & 0xFF) << 8 | (bytes[at + 3] & 0xFF);
    }

    int u16() {
        return (int) unsigned(2);
    }

    long u32() {
        skip(4);
        return int32(bytes, position - 4) & 0xFFFFFFFFL;
    }

    /** The length of a list whose items take at least so many bytes each. A null list counts as empty. */
    int count(int itemBytes) {
        long count = u32();
        if (count == NO_LIST) {
            return 0;
        }
        if (count * itemBytes > remaining()) {
            throw new MalformedMessageException("a list claims " + count + " items in " + remaining() + " bytes");
        }
        return (int) count;
    }

    /** Passes over a string, and returns its length with the closing NUL. */
    int skipText() {
        long length = u32();
        skip(length);
        if (length > 0 && bytes[position - 1] != 0) {
            throw new MalformedMessageException("the string that ends at byte " + position + " has no closing NUL");
        }
        return (int) length;
    }

    @Nullable
    String text() {
        int length = skipText();
        return length == 0 ? null : new String(bytes, position - length, length - 1, UTF_8);
    }

    Cursor blob() {
        long length = u32();
        int from = position;
        skip(length);
        return new Cursor(bytes, from, position);
    }

    void expectEnd() {
        if (remaining() > 0) {
            throw new MalformedMessageException(remaining() + " bytes follow the last field");
        }
    }
}
