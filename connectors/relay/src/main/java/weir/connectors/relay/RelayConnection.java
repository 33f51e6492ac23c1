package weir.connectors.relay;

import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Causes;

/** A client's socket and the one to slurmdbd that serves it. Any IOException means that both must be closed. */
final class RelayConnection {
    /** For slurmdbd to accept the connection, and for a reply that a client is not waiting for. */
    private static final int PATIENCE_SECONDS = 10;

    /** For slurmdbd to accept the connection while there is a backup to try. Slurm's own TCPTimeout is 2 s. */
    private static final int PATIENCE_BEFORE_BACKUP_SECONDS = 3;

    /** An attempt to reach one slurmdbd, and then the connection to it. */
    private record Link(
            InetSocketAddress address,
            SocketChannel upstream,
            SocketPipe requests,
            SocketPipe replies,
            DbdSession conversation) {}

    private final SocketChannel client;
    private final Queue<InetSocketAddress> untried;
    private final @Nullable InetAddress source;
    private final DbdSession.Shared shared;
    private @Nullable Link link;
    private boolean connected;
    private int secondsStuck;

    /** @param upstreams tried in this order; one whose name was not found counts as down */
    RelayConnection(
            SocketChannel client,
            List<InetSocketAddress> upstreams,
            @Nullable InetAddress source,
            DbdSession.Shared shared) {
        this.client = client;
        this.untried = new ArrayDeque<>(upstreams);
        this.source = source;
        this.shared = shared;
    }

    /** Begins to connect. The client is not read until a slurmdbd has accepted. Returns as {@link #handle} does. */
    boolean open(Selector selector) throws IOException {
        configure(client).register(selector, 0, this);
        return dialNext(selector);
    }

    /** Returns false if no slurmdbd can be reached, or once it has closed its end and all that it sent is passed on. */
    boolean handle(SelectionKey key) throws IOException {
        var current = requireNonNull(link);
        try {
            if (key.isConnectable() && !current.upstream().finishConnect()) {
                return true;
            }
        } catch (IOException e) {
            return giveUp(current.address(), Causes.of(e), key.selector());
        }
        connected = true;
        secondsStuck = 0;
        if (key.isReadable()) {
            (key.channel().equals(client) ? current.requests() : current.replies()).read();
        }
        return advance(key.selector());
    }

    /** To be called once a second. Returns as {@link #handle} does. */
    boolean tick(Selector selector) throws IOException {
        var current = requireNonNull(link);
        int patience = connected || untried.isEmpty() ? PATIENCE_SECONDS : PATIENCE_BEFORE_BACKUP_SECONDS;
        if ((connected && !current.conversation().isOutOfTurn()) || ++secondsStuck < patience) {
            return true;
        }
        if (!connected) {
            return giveUp(current.address(), "no answer in " + patience + " seconds", selector);
        }
        current.conversation().turnOpaque();
        return advance(selector);
    }

    void close() throws IOException {
        try (client) {
            hangUp();
        }
    }

    private boolean dialNext(Selector selector) throws IOException {
        var address = untried.remove();
        if (address.isUnresolved()) {
            return giveUp(address, "no host has that name", selector);
        }
        secondsStuck = 0;
        try {
            var upstream = SocketChannel.open();
            var requests = new SocketPipe(client, upstream);
            var replies = new SocketPipe(upstream, client);
            link = new Link(address, upstream, requests, replies, new DbdSession(requests, replies, shared));
            if (source != null) {
                upstream.bind(new InetSocketAddress(source, 0));
            }
            configure(upstream).register(selector, OP_CONNECT, this);
            connected = upstream.connect(address);
        } catch (IOException e) {
            return giveUp(address, Causes.of(e), selector);
        }
        return !connected || advance(selector);
    }

    private boolean giveUp(InetSocketAddress address, String cause, Selector selector) throws IOException {
        hangUp();
        String name = address.getHostString() + ":" + address.getPort();
        shared.warnings()
                .warn(
                        "upstream " + name,
                        "Cannot reach slurmdbd at " + name + ": " + cause
                                + (untried.isEmpty() ? "" : "; trying its backup"));
        if (untried.isEmpty()) {
            shared.counters().add(RelayCounter.UPSTREAM_FAILURES, 1);
            return false;
        }
        return dialNext(selector);
    }

    private void hangUp() throws IOException {
        var current = link;
        link = null;
        if (current != null) {
            current.conversation().letGo();
            current.upstream().close();
        }
    }

    private static SocketChannel configure(SocketChannel socket) throws IOException {
        socket.configureBlocking(false);
        return socket.setOption(StandardSocketOptions.TCP_NODELAY, true)
                .setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    }

    private boolean advance(Selector selector) throws IOException {
        var current = requireNonNull(link);
        current.conversation().advance();
        if (current.requests().isFinished()) {
            // A reply may still be on its way.
            current.upstream().shutdownOutput();
        }
        client.keyFor(selector).interestOps(interest(current.requests(), current.replies()));
        current.upstream().keyFor(selector).interestOps(interest(current.replies(), current.requests()));
        return !current.replies().isFinished();
    }

    private static int interest(SocketPipe in, SocketPipe out) {
        return (in.wantsToRead() ? OP_READ : 0) | (out.wantsToWrite() ? OP_WRITE : 0);
    }
}
