package weir.deploy.api.http;

import io.javalin.http.Context;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.io.ManagedSelector;
import org.eclipse.jetty.io.SocketChannelEndPoint;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.thread.Scheduler;
import org.jspecify.annotations.Nullable;

/** One client's connection, which tells {@link OpenConnections} how much of the heap it keeps in use. */
public final class Peer extends SocketChannelEndPoint {
    /** A head of nothing but the shortest headers takes this many times its size while it is parsed. */
    private static final int BYTES_PER_UNPARSED_BYTE = 32;

    private static final int BYTES_PER_CHARACTER = 6;
    private static final int BYTES_PER_HEADER = 160;
    /** Not counted, since every waiter holds this much, and waiters have a limit of their own. */
    private static final int USUAL_HEAD = 4096;

    private final OpenConnections connections;
    private boolean inRequest;
    private long unparsed;
    /** The parser never gives back the room that a head needed. */
    private long largestHead;

    private long content;
    private @Nullable Runnable whenClosed;

    Peer(
            SocketChannel channel,
            ManagedSelector selector,
            SelectionKey key,
            Scheduler scheduler,
            OpenConnections connections) {
        super(channel, selector, key, scheduler);
        this.connections = connections;
    }

    public static Peer of(Context request) {
        return of(ServletContextRequest.getServletContextRequest(request.req()));
    }

    static Peer of(Request request) {
        EndPoint end = request.getConnectionMetaData().getConnection().getEndPoint();
        return (Peer) (end instanceof EndPoint.Wrapper tls ? tls.unwrap() : end);
    }

    /** The request's head has been read. */
    synchronized void begin(Request request) {
        long head = (long) BYTES_PER_CHARACTER
                * String.valueOf(request.getHttpURI().getPathQuery()).length();
        for (HttpField header : request.getHeaders()) {
            head += BYTES_PER_HEADER
                    + (long) BYTES_PER_CHARACTER
                            * (header.getName().length()
                                    + String.valueOf(header.getValue()).length());
        }
        inRequest = true;
        unparsed = 0;
        largestHead = Math.max(largestHead, head - USUAL_HEAD);
        report();
        Request.addCompletionListener(request, failure -> end());
    }

    /** Says what the request's body or the rest of its answer takes now. */
    public synchronized void hold(long bytes) {
        content = bytes;
        report();
    }

    /** Replaces what was to be done if the connection closes during this request. */
    public synchronized void whenClosed(Runnable action) {
        whenClosed = action;
        if (!isOpen()) {
            connections.later(action);
        }
    }

    @Override
    public int fill(ByteBuffer buffer) throws IOException {
        int count = super.fill(buffer);
        if (count > 0) {
            received(count);
        }
        return count;
    }

    @Override
    public void onOpen() {
        super.onOpen();
        connections.opened(this);
    }

    @Override
    public void onClose(@Nullable Throwable cause) {
        super.onClose(cause);
        connections.closed(this);
        synchronized (this) {
            if (whenClosed != null) {
                connections.later(whenClosed);
            }
        }
    }

    private synchronized void received(int count) {
        if (!inRequest) {
            unparsed += count;
            report();
        }
    }

    private synchronized void end() {
        inRequest = false;
        content = 0;
        whenClosed = null;
        report();
    }

    private void report() {
        connections.update(this, inRequest, unparsed * BYTES_PER_UNPARSED_BYTE + largestHead + content);
    }
}
