package weir.deploy.server.doctor;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.status.Findings.Finding;
import weir.deploy.server.service.Configuration;

class ClockCheckTest {
    @Test
    void serverWhoseClockIsBehindIsAFault() throws Exception {
        assertThat(examine("Sun, 06 Nov 1994 08:49:37 GMT"))
                .singleElement()
                .extracting(Finding::detail)
                .asString()
                .matches("the server at prometheus.url is \\d+ s behind this host");
    }

    @Test
    void dateThatCannotBeReadSaysNothing() throws Exception {
        assertThat(examine("soon")).isEmpty();
    }

    /** Java's HTTP server would send its own date. */
    private static List<Finding> examine(String date) throws Exception {
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            var request = new FutureTask<>(() -> {
                try (var socket = server.accept()) {
                    var in = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
                    var head = in.lines().takeWhile(line -> !line.isEmpty()).toList();
                    String answer = "HTTP/1.1 302 Found\r\nDate: " + date + "\r\nContent-Length: 0\r\n\r\n";
                    socket.getOutputStream().write(answer.getBytes(US_ASCII));
                    return head.get(0);
                }
            });
            new Thread(request).start();
            var findings = new Findings();
            HostChecks.clocks(
                    Configuration.read(null, List.of("prometheus.url=http://127.0.0.1:" + server.getLocalPort())),
                    findings);
            assertThat(request.get()).startsWith("GET / ");
            return findings.all();
        }
    }
}
