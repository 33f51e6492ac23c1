package weir.deploy.api.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weir.deploy.cli.protocol.UnixCall;

/** Has {@code munged} decode a credential, in version 4 of its messages, which takes no process. */
record MungeSocket(Path path) {
    private static final Path USUAL = Path.of("/run/munge/munge.socket.2");
    private static final int MAGIC = 0x00606D4B;
    private static final byte VERSION = 4;
    private static final byte DECODE = 4;
    private static final byte DECODED = 5;
    private static final int HEADER_BYTES = 11;
    private static final int LONGEST_REPLY = 1 << 16;

    /** @param refusal null if the credential is sound */
    record Decoded(@Nullable String refusal, long uid, String payload) {}

    /** The given socket or, without one, the usual one if it exists. */
    static Optional<MungeSocket> find(Optional<Path> given) {
        return given.or(() -> Optional.of(USUAL).filter(Files::exists)).map(MungeSocket::new);
    }

    Decoded decode(String credential) throws IOException {
        byte[] text = (credential + '\0').getBytes(US_ASCII);
        ByteBuffer request = ByteBuffer.allocate(HEADER_BYTES + Integer.BYTES + text.length)
                .putInt(MAGIC)
                .put(VERSION)
                .put(DECODE)
                .put((byte) 0) // No retry, for which munged would take a credential twice.
                .putInt(Integer.BYTES + text.length)
                .putInt(text.length)
                .put(text);
        return UnixCall.make(path, request, in -> read(body(in)));
    }

    private static DataInputStream body(DataInputStream in) throws IOException {
        var header = new DataInputStream(new ByteArrayInputStream(in.readNBytes(HEADER_BYTES)));
        if (header.readInt() != MAGIC || header.readByte() != VERSION || header.readByte() != DECODED) {
            throw new IOException("its reply is not one of munged's");
        }
        header.skipNBytes(1);
        return new DataInputStream(new ByteArrayInputStream(in.readNBytes(length(header))));
    }

    private static Decoded read(DataInputStream in) throws IOException {
        int error = in.readUnsignedByte();
        String reason = new String(in.readNBytes(in.readUnsignedByte()), US_ASCII).trim();
        if (error != 0) {
            return new Decoded(reason, -1, "");
        }
        in.skipNBytes(3); // The cipher, MAC and compression.
        in.skipNBytes(in.readUnsignedByte()); // The realm.
        in.skipNBytes(4); // The time to live.
        in.skipNBytes(in.readUnsignedByte()); // The address.
        in.skipNBytes(8); // When it was encoded and decoded.
        long uid = Integer.toUnsignedLong(in.readInt());
        in.skipNBytes(12); // The gid, and who may decode it.
        return new Decoded(null, uid, new String(in.readNBytes(length(in)), US_ASCII));
    }

    private static int length(DataInputStream in) throws IOException {
        int length = in.readInt();
        if (length < 0 || length > LONGEST_REPLY) {
            throw new IOException("its reply has an impossible length");
        }
        return length;
    }
}
