package weir.deploy.cli.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The socket that Slurm's daemons offer under {@code AuthType=auth/slurm}. It signs a token for the user that the kernel
 * says has connected, and checks one, so Weir needs neither Slurm's key nor any cryptography.
 */
public record Sack(Path socket) {
    /** The scheme in the header Authorization. */
    public static final String SCHEME = "Slurm";
    /** In a 401, it offers that scheme and gives the uid for which the token must be made. */
    public static final String UID_HEADER = "X-Weir-Slurm-Uid";
    /** The beginning of a token's payload. The rest is random. */
    public static final String PAYLOAD = MungePayload.TEXT + " ";

    public static final int LONGEST_TOKEN = 60_000;

    private static final List<String> USUAL_SOCKETS =
            List.of("/run/slurm/sack.socket", "/run/slurmctld/sack.socket", "/run/slurmdbd/sack.socket");
    /** That of 23.11, the first release with the socket. The messages have not changed since. */
    private static final short PROTOCOL_VERSION = 0x2800;

    private static final int CREATE = 64_001;
    private static final int VERIFY = 64_002;

    /** The given socket or, without one, the first of Slurm's usual ones that exists. */
    public static Optional<Sack> find(Optional<Path> given) {
        return given.or(() -> USUAL_SOCKETS.stream()
                        .map(Path::of)
                        .filter(Files::exists)
                        .findFirst())
                .map(Sack::new);
    }

    /** A token of this process's user, which only a process with that uid can have checked. */
    public String create(int checkerUid, String payload) throws IOException {
        byte[] data = payload.getBytes(US_ASCII);
        return UnixCall.make(
                socket,
                request(CREATE, 8 + data.length)
                        .putInt(checkerUid)
                        .putInt(data.length)
                        .put(data),
                in -> {
                    int length = in.readInt();
                    if (length < 2 || length > LONGEST_TOKEN) {
                        throw new IOException("it gave a token of " + length + " bytes");
                    }
                    byte[] token = new byte[length];
                    in.readFully(token);
                    return new String(token, 0, length - 1, US_ASCII);
                });
    }

    /** Whether Slurm signed the token, for this process's uid or for any, and it has not expired. */
    public boolean verify(String token) throws IOException {
        byte[] text = (token + '\0').getBytes(US_ASCII);
        return UnixCall.make(
                socket, request(VERIFY, 4 + text.length).putInt(text.length).put(text), in -> {
                    try {
                        return in.readInt() == 0;
                    } catch (EOFException refused) {
                        // Newer releases refuse by closing.
                        return false;
                    }
                });
    }

    /** The length counts itself, and not the version. */
    private static ByteBuffer request(int type, int bodyLength) {
        return ByteBuffer.allocate(10 + bodyLength)
                .putShort(PROTOCOL_VERSION)
                .putInt(8 + bodyLength)
                .putInt(type);
    }
}
