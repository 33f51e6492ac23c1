package weir.deploy.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.MalformedURLException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import weir.connectors.runtime.command.CertificateAuthorities;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.command.Installation;
import weir.connectors.runtime.command.Terminal;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.host.ChildProcess;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.PlainText;
import weir.deploy.cli.protocol.Notices;
import weir.deploy.cli.protocol.RequestTarget;
import weir.deploy.cli.protocol.Sack;

/**
 * The options and the HTTP client of commands that talk to a running service. It uses {@link HttpURLConnection}, which
 * starts several times faster than the java.net.http under WebClient. Every refusal is a {@link ServiceException}.
 */
public final class ServiceClient {
    private static final int CONNECT_MILLIS = 10_000;

    private final Terminal terminal;
    private Duration readTimeout = Duration.ZERO;

    @Option(
            names = "--url",
            paramLabel = "URL",
            description = "The service. Default: $WEIR_URL, else http://" + Installation.DEFAULT_LISTEN + ".")
    private @Nullable String url;

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            description = "Holds the admin token. Default: $WEIR_TOKEN_FILE, else admin.token in the data directory.")
    private @Nullable String tokenFile;

    public ServiceClient(Terminal terminal) {
        this.terminal = terminal;
    }

    public Terminal terminal() {
        return terminal;
    }

    public String url() {
        String given = url != null ? url : terminal.variable("WEIR_URL").orElse(Installation.DEFAULT_LISTEN);
        String base = given.contains("://") ? given : "http://".concat(given);
        return base.endsWith("/") ? base.substring(0, base.length() - 1) : base;
    }

    /** Gives up on a service that is silent for this long. By default there is no limit. */
    public void readTimeout(Duration limit) {
        readTimeout = limit;
    }

    /** The body of the answer, as it arrives. The caller closes it. */
    public InputStream get(RequestTarget target) {
        try {
            HttpURLConnection connection = open(target, null);
            if (wantsIdentity(connection) && offersToken()) {
                connection = open(target, bearer());
            }
            if (wantsIdentity(connection)) {
                connection = identified(target, connection);
            }
            return answer(connection);
        } catch (IOException e) {
            throw unreachable(e);
        }
    }

    /** The same as {@link #get}, for routes that need the admin token. */
    public InputStream adminGet(RequestTarget target) {
        try {
            return answer(open(target, bearer()));
        } catch (IOException e) {
            throw unreachable(e);
        }
    }

    /** Posts with the admin token and no body. */
    public InputStream post(RequestTarget target) {
        return post(target, InputStream.nullInputStream());
    }

    /** Posts with the admin token, streaming the body. */
    public InputStream post(RequestTarget target, InputStream body) {
        // A refusal in the middle of an upload would reach us only as a broken pipe.
        text(adminGet(RequestTarget.of("/api/v1/admin")));
        try {
            HttpURLConnection connection = open(target, bearer());
            connection.setRequestMethod("POST");
            connection.setRequestProperty("Content-Type", "application/octet-stream");
            connection.setDoOutput(true);
            connection.setChunkedStreamingMode(1 << 16);
            upload(body, connection);
            return answer(connection);
        } catch (IOException e) {
            throw new ServiceException(
                    0,
                    "the connection to " + url() + " broke (" + Causes.of(e) + ") before the service had answered",
                    true,
                    e);
        }
    }

    /** Copies an answer to standard output as it arrives, and closes it. It stops when nobody reads any more. */
    public void print(InputStream answer) {
        try (answer) {
            byte[] buffer = new byte[1 << 16];
            for (int count = answer.read(buffer); count >= 0; count = answer.read(buffer)) {
                terminal.out().write(buffer, 0, count);
                if (terminal.out().checkError()) {
                    return;
                }
            }
        } catch (IOException e) {
            throw brokenOff(e);
        }
    }

    /** Reads an answer to its end, and closes it. */
    public String text(InputStream answer) {
        try (answer) {
            return new String(answer.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw brokenOff(e);
        }
    }

    /** Asks again as this user, by a means that the refusal offers. */
    private HttpURLConnection identified(RequestTarget target, HttpURLConnection refusal) throws IOException {
        boolean offersMunge = "Munge".equals(refusal.getHeaderField("WWW-Authenticate"));
        Optional<String> token = SlurmCredential.make(terminal, refusal.getHeaderField(Sack.UID_HEADER));
        if (token.isPresent()) {
            HttpURLConnection connection = open(target, Sack.SCHEME + " " + token.get());
            // Clusters that share a Weir can have one MUNGE key, and each its own for Slurm.
            if (!wantsIdentity(connection) || !offersMunge || !ChildProcess.exists("munge")) {
                return connection;
            }
        }
        return offersMunge ? open(target, "Munge ".concat(MungeCredential.make(terminal))) : refusal;
    }

    private static void upload(InputStream body, HttpURLConnection connection) throws IOException {
        OutputStream out = connection.getOutputStream();
        byte[] buffer = new byte[1 << 16];
        for (int count = read(body, buffer, connection); count >= 0; count = read(body, buffer, connection)) {
            out.write(buffer, 0, count);
        }
        out.close();
    }

    private static int read(InputStream body, byte[] buffer, HttpURLConnection connection) {
        try {
            return body.read(buffer);
        } catch (IOException e) {
            // Closing the upload properly would pass half a file off as the whole.
            connection.disconnect();
            throw new Failure("cannot read the input: " + Causes.of(e), e);
        }
    }

    private HttpURLConnection open(RequestTarget target, @Nullable String authorization) throws IOException {
        HttpURLConnection connection = connectionTo(target);
        connection.setConnectTimeout(CONNECT_MILLIS);
        connection.setReadTimeout((int) Math.min(readTimeout.toMillis(), Integer.MAX_VALUE));
        connection.setInstanceFollowRedirects(false);
        connection.setRequestProperty("Accept", "*/*");
        if (authorization != null) {
            connection.setRequestProperty("Authorization", authorization);
        }
        return connection;
    }

    private HttpURLConnection connectionTo(RequestTarget target) throws IOException {
        try {
            var address = new URL(url().concat(target.toString()));
            if (address.getProtocol().startsWith("http")
                    && !address.getHost().isEmpty()
                    && address.getPort() <= 0xFFFF) {
                var connection = (HttpURLConnection) address.openConnection(java.net.Proxy.NO_PROXY);
                String authority = terminal.variable("WEIR_CA_FILE").orElse(null);
                if (authority != null) {
                    CertificateAuthorities.trust(connection, Path.of(authority));
                }
                return connection;
            }
        } catch (MalformedURLException e) {
            throw new Failure(2, "\"" + url() + "\" is not a URL: " + e.getMessage(), e);
        }
        throw Failure.usage("\"" + url() + "\" is not a URL; write http://HOST:PORT");
    }

    private InputStream answer(HttpURLConnection connection) throws IOException {
        int status = connection.getResponseCode();
        if (status / 100 == 2) {
            String notice = connection.getHeaderField(Notices.HEADER);
            if (notice != null) {
                terminal.err().println("weir: ".concat(PlainText.line(notice)));
            }
            return connection.getInputStream();
        }
        String reason = reason(connection.getErrorStream());
        throw new ServiceException(
                status, reason != null ? reason : url() + " answered " + status + "; is that Weir's address?", null);
    }

    private static @Nullable String reason(@Nullable InputStream body) {
        try {
            return body == null
                    ? null
                    : Json.MAPPER.readTree(body).path("error").textValue();
        } catch (IOException notOurs) {
            return null;
        }
    }

    private static boolean wantsIdentity(HttpURLConnection connection) throws IOException {
        return connection.getResponseCode() == HttpURLConnection.HTTP_UNAUTHORIZED;
    }

    /** For reading, a token that nobody named goes only to this host. */
    private boolean offersToken() throws IOException {
        String named = namedTokenFile();
        if (named != null) {
            return tokenFile != null || Files.isReadable(Path.of(named));
        }
        return InetAddress.getByName(new URL(url()).getHost()).isLoopbackAddress()
                && Files.isReadable(defaultTokenFile());
    }

    private String bearer() {
        String named = namedTokenFile();
        Path file = named != null ? Path.of(named) : defaultTokenFile();
        try {
            String token = new String(Files.readAllBytes(file), UTF_8).strip();
            if (token.isEmpty() || !PlainText.line(token).equals(token)) {
                throw new Failure(file + " does not hold a token");
            }
            return "Bearer ".concat(token);
        } catch (IOException e) {
            throw new Failure(
                    "cannot read the admin token from " + file + ": " + Causes.of(e)
                            + ". This command is for administrators: run it as root on Weir's host, or name a copy of"
                            + " the service's admin.token with --token-file or WEIR_TOKEN_FILE",
                    e);
        }
    }

    private @Nullable String namedTokenFile() {
        return tokenFile != null
                ? tokenFile
                : terminal.variable("WEIR_TOKEN_FILE").orElse(null);
    }

    private Path defaultTokenFile() {
        return Installation.configFile(terminal.environment())
                .flatMap(file -> Config.peek(file, "data-dir"))
                .map(Path::of)
                .orElseGet(() -> Installation.defaultDataDir(terminal.environment()))
                .resolve(Installation.TOKEN_FILE);
    }

    private ServiceException unreachable(IOException cause) {
        String advice = "It may be stopping or overloaded; its log may say which";
        if (cause instanceof javax.net.ssl.SSLHandshakeException) {
            advice = "If your site has its own certificate authority, name its PEM file in WEIR_CA_FILE";
        } else if (cause instanceof java.net.ConnectException) {
            advice = "Start it with 'weir run', or give its address with --url or WEIR_URL";
        } else if (cause instanceof java.net.UnknownHostException || cause instanceof java.net.NoRouteToHostException) {
            advice = "Give its address with --url or WEIR_URL";
        } else if (cause instanceof java.net.SocketException && url().startsWith("http://")) {
            // A port that expects TLS hangs up on a plain request.
            advice = "If it uses TLS, give its https:// address with --url or WEIR_URL. Otherwise its log may say why";
        }
        return new ServiceException(0, "no Weir answers at " + url() + " (" + Causes.of(cause) + "). " + advice, cause);
    }

    private ServiceException brokenOff(IOException cause) {
        return new ServiceException(
                0,
                "the answer from " + url() + " broke off (" + Causes.of(cause) + "); the service's log may say why",
                true,
                cause);
    }
}
