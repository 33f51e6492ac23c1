package weir.connectors.notify.mail;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;

/** An HTTP proxy on loopback that answers one CONNECT, with a tunnel to one server. */
final class TunnelProxy implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    private final List<String> requests = new CopyOnWriteArrayList<>();
    private final Socket server = new Socket();

    TunnelProxy(InetSocketAddress target) throws IOException {
        inBackground(() -> {
            try (Socket client = listener.accept()) {
                // The client sends nothing more until it has the answer, so the reader takes only the head.
                var head = new BufferedReader(new InputStreamReader(client.getInputStream(), ISO_8859_1));
                requests.add(
                        head.lines().takeWhile(line -> !line.isEmpty()).toList().get(0));
                server.connect(target);
                client.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(ISO_8859_1));
                inBackground(() -> client.getInputStream().transferTo(server.getOutputStream()));
                return server.getInputStream().transferTo(client.getOutputStream());
            }
        });
    }

    String url() {
        return "http://127.0.0.1:" + listener.getLocalPort();
    }

    List<String> requests() {
        return List.copyOf(requests);
    }

    @Override
    public void close() throws IOException {
        listener.close();
        server.close();
    }

    private static void inBackground(Callable<Long> work) {
        var thread = new Thread(new FutureTask<>(work));
        thread.setDaemon(true);
        thread.start();
    }
}
