package weir.deploy.tests.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Consecutive free ports, below those that the kernel gives to outgoing connections. The last port of the block stays
 * bound until {@link #close}, which keeps other test processes away from the rest.
 */
public final class PortRange implements AutoCloseable {
    public static final int SIZE = 63;

    private static final int LOWEST = 10_240;
    private static final int BLOCKS = 100;

    private final ServerSocket claim;

    private PortRange(ServerSocket claim) {
        this.claim = claim;
    }

    public static PortRange claim() {
        IOException last = new IOException();
        for (int attempt = 0; attempt < 10 * BLOCKS; attempt++) {
            int first = LOWEST + ThreadLocalRandom.current().nextInt(BLOCKS) * (SIZE + 1);
            try {
                return claim(first);
            } catch (IOException taken) {
                last = taken;
            }
        }
        throw new UncheckedIOException("no free range of ports", last);
    }

    private static PortRange claim(int first) throws IOException {
        ServerSocket claim = bind(first + SIZE);
        try {
            for (int port = first; port < first + SIZE; port++) {
                bind(port).close();
            }
        } catch (IOException e) {
            claim.close();
            throw e;
        }
        return new PortRange(claim);
    }

    private static ServerSocket bind(int port) throws IOException {
        return new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
    }

    public int port(int index) {
        return claim.getLocalPort() - SIZE + index;
    }

    @Override
    public void close() {
        try {
            claim.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
