package weir.deploy.relay;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Clock;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weir.deploy.config.Causes;

/**
 * Stands between slurmctld and slurmdbd, and spools what they agree on. It holds no connection open that slurmdbd has
 * closed, because slurmctld recovers from a closed connection at once and from a silent one only after 15 minutes.
 */
public final class Relay implements AutoCloseable {
    private static final int CONNECT_MILLIS = 10_000;
    private static final int STOP_MILLIS = 5_000;

    /** For all frames that are being read at one time. A larger batch is streamed through unread. */
    private static final int FRAME_BYTES = 8 << 20;

    /**
     * @param upstream looked up anew for each connection
     * @param source the address from which to connect to slurmdbd
     */
    public record Settings(
            InetSocketAddress listen,
            InetSocketAddress upstream,
            @Nullable InetAddress source,
            Path spool,
            boolean dedupe,
            int maxConnections) {}

    private interface Task {
        void run() throws IOException, InterruptedException;
    }

    private final Settings settings;
    private final ServerSocketChannel listener;
    private final InetSocketAddress address;
    private final Conversation.Shared shared;
    private final Semaphore slots;
    private final Set<SocketChannel> sockets = ConcurrentHashMap.newKeySet();
    private final Thread acceptor;
    private final Thread writer;
    private final Thread printer;

    /** Listens and relays until closed. Nothing about the spool can keep it from starting. */
    public Relay(Settings settings, Clock clock, Consumer<String> log) throws IOException {
        this.settings = settings;
        listener = ServerSocketChannel.open();
        try {
            listener.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(settings.listen(), 4096);
        } catch (IOException e) {
            listener.close();
            throw e;
        }
        address = (InetSocketAddress) listener.getLocalAddress();
        String name = settings.listen().getAddress().getHostAddress() + ":" + address.getPort();
        var tallies = new Tallies();
        var warnings = new Warnings(clock);
        var spool = new SpoolWriter(settings.spool(), name, settings.dedupe(), clock, tallies, warnings);
        shared = new Conversation.Shared(settings.dedupe(), spool, tallies, warnings, new Semaphore(FRAME_BYTES));
        slots = new Semaphore(settings.maxConnections());
        printer = start("log", () -> warnings.printUntilInterrupted(log));
        writer = start("spool", spool::run);
        acceptor = start("accept", this::accept);
    }

    public int port() {
        return address.getPort();
    }

    public long count(Tally tally) {
        Map<Tally, Long> counts = shared.tallies().snapshot();
        return counts.getOrDefault(tally, 0L);
    }

    /** Drops the connections, whose clients will send again whatever was not answered, and empties the queue. */
    @Override
    public void close() {
        close(listener);
        acceptor.interrupt();
        try {
            acceptor.join(STOP_MILLIS);
            sockets.forEach(this::close);
            shared.spool().stop();
            writer.join(STOP_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        printer.interrupt();
    }

    private void accept() throws InterruptedException {
        while (listener.isOpen()) {
            if (!slots.tryAcquire()) {
                shared.warnings()
                        .warn(
                                "slots",
                                settings.maxConnections()
                                        + " connections are open, and others must wait. See --max-connections.");
                slots.acquire();
            }
            try {
                var client = listener.accept();
                sockets.add(client);
                shared.tallies().add(Tally.CONNECTIONS, 1);
                start("replies", () -> serve(client));
            } catch (IOException e) {
                slots.release();
                if (listener.isOpen()) {
                    shared.warnings().warn("accept", "Cannot accept a connection: " + Causes.of(e));
                    Thread.sleep(100);
                }
            }
        }
    }

    private void serve(SocketChannel client) throws IOException, InterruptedException {
        try (client;
                var upstream = SocketChannel.open()) {
            if (connect(upstream)) {
                converse(client, upstream);
            }
        } finally {
            sockets.remove(client);
            slots.release();
        }
    }

    private boolean connect(SocketChannel upstream) {
        String host = settings.upstream().getHostString();
        int port = settings.upstream().getPort();
        try {
            if (settings.source() != null) {
                upstream.bind(new InetSocketAddress(settings.source(), 0));
            }
            upstream.socket().connect(new InetSocketAddress(InetAddress.getByName(host), port), CONNECT_MILLIS);
            return true;
        } catch (IOException e) {
            shared.tallies().add(Tally.UPSTREAM_FAILURES, 1);
            shared.warnings().warn("upstream", "Cannot reach slurmdbd at " + host + ":" + port + ": " + Causes.of(e));
            return false;
        }
    }

    private void converse(SocketChannel client, SocketChannel upstream) throws IOException, InterruptedException {
        var slurmdbd = new Peer(upstream);
        var conversation = new Conversation(new Peer(client), slurmdbd, shared);
        sockets.add(upstream);
        var requests = start("requests", () -> {
            boolean ended = false;
            try {
                try {
                    conversation.carryRequests();
                } catch (EOFException endedInsideAFrame) {
                    shared.warnings().warn("cut", "A client went away in the middle of a message.");
                }
                // A reply may still be on its way.
                slurmdbd.endOutput();
                ended = true;
            } finally {
                if (!ended) {
                    close(upstream);
                }
            }
        });
        try {
            conversation.carryReplies();
        } finally {
            close(client);
            close(upstream);
            sockets.remove(upstream);
            requests.interrupt();
            requests.join();
            conversation.letGo();
        }
    }

    private void close(Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            shared.warnings().warn("close", "Cannot close a socket: " + Causes.of(e));
        }
    }

    private static Thread start(String name, Task task) {
        var thread = new Thread(
                () -> {
                    try {
                        task.run();
                    } catch (IOException | InterruptedException e) {
                        // This is how every connection ends, and Slurm logs it if it matters.
                    }
                },
                "relay-" + name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
