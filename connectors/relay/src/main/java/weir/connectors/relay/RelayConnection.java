package weir.connectors.relay;

import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.List;

/** A client's socket and the one to slurmdbd that serves it. Any IOException means that both must be closed. */
final class RelayConnection {
    /** For slurmdbd to accept the connection, and for a reply that a client is not waiting for. */
    private static final int PATIENCE_SECONDS = 10;

    private final SocketChannel client;
    private final SocketChannel upstream;
    private final SocketPipe requests;
    private final SocketPipe replies;
    private final DbdSession conversation;
    private boolean connected;
    private int secondsStuck;

    RelayConnection(SocketChannel client, SocketChannel upstream, DbdSession.Shared shared) {
        this.client = client;
        this.upstream = upstream;
        requests = new SocketPipe(client, upstream);
        replies = new SocketPipe(upstream, client);
        conversation = new DbdSession(requests, replies, shared);
    }

    /** The socket to slurmdbd may still be connecting. */
    void register(Selector selector) throws IOException {
        for (var socket : List.of(client, upstream)) {
            socket.configureBlocking(false);
            socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
            socket.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
        }
        connected = upstream.isConnected();
        client.register(selector, isConnected() ? OP_READ : 0, this);
        upstream.register(selector, isConnected() ? OP_READ : OP_CONNECT, this);
    }

    /** Whether slurmdbd ever accepted the connection. */
    boolean isConnected() {
        return connected;
    }

    /** Returns false once slurmdbd has closed its end and all that it sent has been passed on. */
    boolean handle(SelectionKey key) throws IOException {
        if (key.isConnectable() && !upstream.finishConnect()) {
            return true;
        }
        connected = true;
        secondsStuck = 0;
        if (key.isReadable()) {
            (key.channel().equals(client) ? requests : replies).read();
        }
        return advance(key.selector());
    }

    /** To be called once a second. Returns as {@link #handle} does. */
    boolean tick(Selector selector) throws IOException {
        if ((isConnected() && !conversation.isOutOfTurn()) || ++secondsStuck < PATIENCE_SECONDS) {
            return true;
        }
        if (!isConnected()) {
            throw new SocketTimeoutException("no answer in " + PATIENCE_SECONDS + " seconds");
        }
        conversation.turnOpaque();
        return advance(selector);
    }

    void close() throws IOException {
        conversation.letGo();
        try (client) {
            upstream.close();
        }
    }

    private boolean advance(Selector selector) throws IOException {
        conversation.advance();
        if (requests.isFinished()) {
            // A reply may still be on its way.
            upstream.shutdownOutput();
        }
        client.keyFor(selector).interestOps(interest(requests, replies));
        upstream.keyFor(selector).interestOps(interest(replies, requests));
        return !replies.isFinished();
    }

    private static int interest(SocketPipe in, SocketPipe out) {
        return (in.wantsToRead() ? OP_READ : 0) | (out.wantsToWrite() ? OP_WRITE : 0);
    }
}
