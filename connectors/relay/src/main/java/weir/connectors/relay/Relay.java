package weir.connectors.relay;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Clock;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Causes;

/**
 * Stands between slurmctld and slurmdbd, and spools what they agree on. It holds no connection open that slurmdbd has
 * closed, because slurmctld recovers from a closed connection at once and from a silent one only after 15 minutes.
 */
public final class Relay implements AutoCloseable {
    private static final long TICK_MILLIS = 1_000;
    private static final int STOP_MILLIS = 5_000;

    /** For all frames that are being read at one time. A larger batch is streamed through unread. */
    private static final int FRAME_BYTES = 8 << 20;

    /**
     * @param upstreams slurmdbd and any backup, looked up anew for each connection and tried in this order
     * @param source the address from which to connect to slurmdbd
     */
    public record Settings(
            InetSocketAddress listen,
            List<InetSocketAddress> upstreams,
            @Nullable InetAddress source,
            Path spool,
            boolean dedupe,
            int maxConnections,
            boolean submitLines) {}

    private interface Task {
        void run() throws IOException, InterruptedException;
    }

    private interface Step {
        boolean goesOn() throws IOException;
    }

    private final Settings settings;
    private final ServerSocketChannel listener;
    private final InetSocketAddress address;
    private final DbdSession.Shared shared;
    private final Semaphore slots;
    private final Selector selector;
    private final Queue<RelayConnection> arrivals = new ConcurrentLinkedQueue<>();
    private final Set<RelayConnection> links = new HashSet<>();
    private final Thread carrier;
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
        selector = Selector.open();
        address = (InetSocketAddress) listener.getLocalAddress();
        String name = settings.listen().getAddress().getHostAddress() + ":" + address.getPort();
        var counters = new RelayCounters();
        var warnings = new ThrottledWarnings(clock);
        var spool = new SpoolWriter(settings, name, clock, counters, warnings);
        shared = new DbdSession.Shared(settings.dedupe(), spool, counters, warnings, new Semaphore(FRAME_BYTES));
        slots = new Semaphore(settings.maxConnections());
        printer = start("log", () -> warnings.printUntilInterrupted(log));
        writer = start("spool", spool::run);
        carrier = start("carry", this::carry);
        acceptor = start("accept", this::accept);
    }

    public int port() {
        return address.getPort();
    }

    public long count(RelayCounter counter) {
        return shared.counters().snapshot().getOrDefault(counter, 0L);
    }

    /** Returns only if the relay has broken down or been closed. */
    public void awaitEnd() throws InterruptedException {
        carrier.join();
    }

    /** Drops the connections, whose clients will send again whatever was not answered, and empties the queue. */
    @Override
    public void close() {
        close(listener);
        try {
            for (var thread : List.of(acceptor, carrier)) {
                thread.interrupt();
                thread.join(STOP_MILLIS);
            }
            shared.spool().stop();
            writer.join(STOP_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        printer.interrupt();
    }

    /** On a thread of its own, because looking up a name can block. */
    private void accept() throws InterruptedException {
        while (listener.isOpen()) {
            if (!slots.tryAcquire()) {
                warn("slots", settings.maxConnections() + " connections are open, and others must wait");
                slots.acquire();
            }
            try {
                connect(listener.accept());
            } catch (IOException e) {
                slots.release();
                if (listener.isOpen()) {
                    warn("accept", "Cannot accept a connection: " + Causes.of(e));
                    Thread.sleep(100);
                }
            }
        }
    }

    private void connect(SocketChannel client) {
        shared.counters().add(RelayCounter.CONNECTIONS, 1);
        var addresses = settings.upstreams().stream()
                .map(named -> new InetSocketAddress(named.getHostString(), named.getPort()))
                .toList();
        arrivals.add(new RelayConnection(client, addresses, settings.source(), shared));
        selector.wakeup();
    }

    /** One thread carries every connection, since a thread for each would cost more memory than all the rest. */
    private void carry() throws IOException {
        try (selector) {
            long lastTick = System.nanoTime();
            while (!Thread.currentThread().isInterrupted()) {
                selector.select(this::handle, TICK_MILLIS);
                while (!arrivals.isEmpty()) {
                    var link = arrivals.remove();
                    links.add(link);
                    attempt(link, () -> link.open(selector));
                }
                if (System.nanoTime() - lastTick >= TICK_MILLIS * 1_000_000) {
                    lastTick = System.nanoTime();
                    List.copyOf(links).forEach(link -> attempt(link, () -> link.tick(selector)));
                }
            }
        } finally {
            links.addAll(arrivals);
            links.forEach(this::end);
        }
    }

    private void handle(SelectionKey key) {
        if (key.isValid()) {
            var link = (RelayConnection) key.attachment();
            attempt(link, () -> link.handle(key));
        }
    }

    private void attempt(RelayConnection link, Step step) {
        try {
            if (step.goesOn()) {
                return;
            }
            end(link);
        } catch (IOException e) {
            // A reset is how many connections end, and Slurm logs it if it matters.
            end(link);
        } catch (RuntimeException e) {
            warn("fault", "A connection was closed by a fault in the relay: " + e);
            end(link);
        }
        links.remove(link);
    }

    private void end(RelayConnection link) {
        close(link::close);
        slots.release();
    }

    private void close(Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            warn("close", "Cannot close a socket: " + Causes.of(e));
        }
    }

    private void warn(String kind, String line) {
        shared.warnings().warn(kind, line);
    }

    private static Thread start(String name, Task task) {
        var thread = new Thread(
                () -> {
                    try {
                        task.run();
                    } catch (InterruptedException stopped) {
                        Thread.currentThread().interrupt();
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                "relay-" + name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
