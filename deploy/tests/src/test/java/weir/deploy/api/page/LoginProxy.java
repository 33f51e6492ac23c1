package weir.deploy.api.page;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import weir.deploy.tests.testing.FreePorts;
import weir.deploy.tests.testing.TestWeir;
import weir.deploy.tests.testing.Tethered;

/** An nginx that serves Weir under /weir/, at one port after a login and at another to the readers of mail. */
final class LoginProxy implements AutoCloseable {
    static final String SECRET = "shared-with-the-proxy";
    static final String HEADER = "X-Remote-User";

    private static final String CONFIGURATION = """
            daemon off; master_process off; pid nginx.pid;
            events {}
            http {
              access_log off;
              client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
              server {
                listen 127.0.0.1:%1$d;
                location /weir/ {
                  auth_basic cluster; auth_basic_user_file users;
                  proxy_pass %3$s/;
                  proxy_set_header %4$s $remote_user;
                  proxy_set_header X-Weir-Proxy-Secret "%5$s";
                }
              }
              server {
                listen 127.0.0.1:%2$d;
                location /weir/ { proxy_pass %3$s/; }
              }
            }
            """;

    private final int loginPort = FreePorts.one();
    private final int publicPort = FreePorts.one();
    private final Process nginx;

    LoginProxy(Path directory, String weirUrl, List<String> users) throws IOException {
        Files.writeString(
                directory.resolve("users"),
                users.stream().map(user -> user + ":{PLAIN}" + user + "\n").collect(joining()));
        Path file = Files.writeString(
                directory.resolve("nginx.conf"),
                CONFIGURATION.formatted(loginPort, publicPort, weirUrl, HEADER, SECRET));
        Path log = directory.resolve("log");
        nginx = Tethered.start(log, List.of("nginx", "-e", "stderr", "-p", directory + "/", "-c", file.toString()));
        await().atMost(TestWeir.PATIENCE)
                .ignoreException(ConnectException.class)
                .until(() -> {
                    if (!nginx.isAlive()) {
                        throw new AssertionError("nginx did not start\n" + Files.readString(log));
                    }
                    try (var socket = new Socket(InetAddress.getLoopbackAddress(), publicPort)) {
                        return socket.isConnected();
                    }
                });
    }

    /** The value of {@code Authorization} with which a user logs in. */
    static String login(String user) {
        return "Basic " + Base64.getEncoder().encodeToString((user + ":" + user).getBytes(UTF_8));
    }

    String loginUrl() {
        return "http://127.0.0.1:" + loginPort + "/weir";
    }

    String publicUrl() {
        return "http://127.0.0.1:" + publicPort + "/weir";
    }

    @Override
    public void close() {
        nginx.destroy();
        nginx.onExit().join();
    }
}
