package weir.deploy.cli.protocol;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One request to a local daemon, and its reply. */
public final class UnixCall {
    private static final long TIMEOUT_SECONDS = 20;

    /** Reads the daemon's reply. */
    public interface Reply<T> {
        T read(DataInputStream in) throws IOException;
    }

    private UnixCall() {}

    public static <T> T make(Path socket, ByteBuffer request, Reply<T> reply) throws IOException {
        try (var channel = SocketChannel.open(StandardProtocolFamily.UNIX)) {
            // A Unix channel has no time-out of its own.
            var over = new CompletableFuture<Boolean>();
            var unused = over.orTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS).whenComplete((done, late) -> close(channel));
            try {
                channel.connect(UnixDomainSocketAddress.of(socket));
                Channels.newOutputStream(channel).write(request.array());
                return reply.read(new DataInputStream(Channels.newInputStream(channel)));
            } finally {
                over.complete(true);
            }
        } catch (AsynchronousCloseException e) {
            throw new IOException("no answer within " + TIMEOUT_SECONDS + " s", e);
        }
    }

    private static void close(SocketChannel channel) {
        try {
            channel.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
