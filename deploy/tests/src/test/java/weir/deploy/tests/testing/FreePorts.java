package weir.deploy.tests.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.security.SecureRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Ports for servers that tests start. They lie below the range that the kernel hands to outgoing connections. */
public final class FreePorts {
    /** One for the unit tests, four for the integration tests and three for those on Debian 13. */
    private static final int JVMS = 8;

    private static final int JVM = Integer.getInteger("weir.otherForks", 0) + Integer.getInteger("weir.fork", 0);
    private static final int COUNT = 15_000 / JVMS;

    /** Above the labs' ports, and apart from those of the other JVMs that run tests. */
    private static final int FIRST = 17_000 + JVM % JVMS * COUNT;

    private static final AtomicInteger NEXT = new AtomicInteger(new SecureRandom().nextInt(COUNT));

    private FreePorts() {}

    public static int one() {
        return run(1);
    }

    /** The first of so many free ports in a row. */
    public static int run(int length) {
        while (true) {
            int first = FIRST + NEXT.getAndAdd(length) % COUNT;
            if (IntStream.range(first, first + length).allMatch(FreePorts::isFree)) {
                return first;
            }
        }
    }

    private static boolean isFree(int port) {
        try (var socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException e) {
            return false;
        }
    }
}
