package weir.deploy.tests.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.ByteStreams;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;

/** A client that sends just what it is given, and reads only when it is told to. */
public final class RawClient implements AutoCloseable {
    private final Socket socket = new Socket();

    public RawClient(String url) throws IOException {
        var address = URI.create(url);
        socket.setReceiveBufferSize(4096);
        socket.setSoTimeout((int) TestWeir.PATIENCE.toMillis());
        socket.connect(new InetSocketAddress(address.getHost(), address.getPort()));
    }

    /** A whole request, after whose answer the server closes the connection. */
    public static String get(String target) {
        return "GET " + target + " HTTP/1.1\r\nHost: weir\r\nConnection: close\r\n\r\n";
    }

    public RawClient send(String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(UTF_8));
        return this;
    }

    /** The answer's status, or 0 if the server closes the connection without one. */
    public int status() throws IOException {
        String start = read("HTTP/1.1 200".length());
        return start.startsWith("HTTP/1.1 ") ? Integer.parseInt(start.substring("HTTP/1.1 ".length())) : 0;
    }

    /** Less if the server closes the connection first. */
    public String read(int bytes) throws IOException {
        var received = new ByteArrayOutputStream();
        try {
            ByteStreams.limit(socket.getInputStream(), bytes).transferTo(received);
        } catch (java.net.SocketException reset) {
            // A server that has not read the whole request resets the connection after its answer.
        }
        return received.toString(UTF_8);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
