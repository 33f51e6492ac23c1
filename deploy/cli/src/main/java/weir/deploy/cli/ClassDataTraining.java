package weir.deploy.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import weir.connectors.runtime.command.Terminal;

/**
 * Runs the common client commands once, so that the launcher can have Java archive the classes they load. They talk to
 * a socket of this process, never to a service.
 */
public final class ClassDataTraining {
    private static final String ANSWER =
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n2\r\n{}\r\n0\r\n\r\n";
    private static final List<String> COMMANDS =
            List.of("jobs -u ada", "report 1", "usage", "efficiency", "why 1", "status", "jobs --help", "wait --help");

    private ClassDataTraining() {}

    public static void main(String[] args) throws IOException {
        try (var server = new ServerSocket(0, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}))) {
            var answering = new Thread(() -> answer(server));
            answering.setDaemon(true);
            answering.start();
            Terminal system = Terminal.system();
            var terminal = new Terminal(
                    system.in(),
                    system.out(),
                    system.err(),
                    Map.of("WEIR_URL", "http://127.0.0.1:" + server.getLocalPort()));
            for (String command : COMMANDS) {
                ClientMain.run(terminal, command.split(" "));
            }
        }
    }

    private static void answer(ServerSocket server) {
        while (!server.isClosed()) {
            try (Socket client = server.accept()) {
                new BufferedReader(new InputStreamReader(client.getInputStream(), US_ASCII))
                        .lines()
                        .takeWhile(line -> !line.isEmpty())
                        .forEach(line -> {});
                client.getOutputStream().write(ANSWER.getBytes(US_ASCII));
            } catch (IOException e) {
                // A command hung up or the training is over. Either way its classes are loaded.
            }
        }
    }
}
