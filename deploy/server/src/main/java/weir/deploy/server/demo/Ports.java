package weir.deploy.server.demo;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import weir.connectors.runtime.command.Failure;

/** Finds loopback ports, so that the demo can run beside a real Weir. */
final class Ports {
    // Below the range from which Linux gives out ports for outgoing connections.
    private static final int LOWEST = 10_000;
    private static final int HIGHEST = 15_000;
    private static final int TRIES = 200;

    private Ports() {}

    /** The first of so many free ports in a row. */
    static int freeRange(int count) {
        for (int tried = 0; tried < TRIES; tried++) {
            int first = ThreadLocalRandom.current().nextInt(LOWEST, HIGHEST);
            if (IntStream.range(first, first + count).allMatch(Ports::isFree)) {
                return first;
            }
        }
        throw new Failure("found no free port on loopback between " + LOWEST + " and " + HIGHEST);
    }

    static boolean isFree(int port) {
        try (var socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException taken) {
            return false;
        }
    }
}
