package weir.deploy.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Clock;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.text.Causes;
import weir.deploy.cli.protocol.MungePayload;

/**
 * Asks the local {@code munged} who made a credential. It takes each credential only once. Where its socket is neither
 * given nor in the usual place, {@code unmunge} knows the way.
 */
final class Munge {
    private static final Logger log = LoggerFactory.getLogger(Munge.class);
    private static final Pattern CREDENTIAL = Pattern.compile("MUNGE:[A-Za-z0-9+/=]{40,1000}:");
    // Anchored at both ends, because the payload that follows the blank line is the caller's own text.
    private static final Pattern ANSWER = Pattern.compile("UID: +(\\S+) \\((\\d{1,10})\\)\n\n" + MungePayload.TEXT);

    private static final long TIMEOUT_SECONDS = 20;

    record Identity(String user, long uid) {}

    private final Optional<Path> socket;
    private final UserNames names;

    Munge(Optional<Path> socket, Clock clock) {
        this.socket = socket;
        this.names = new UserNames(clock);
    }

    Identity verify(String credential) {
        if (!CREDENTIAL.matcher(credential).matches()) {
            throw new ApiException(401, "that is not a MUNGE credential");
        }
        Optional<MungeSocket> munged = MungeSocket.find(socket);
        if (munged.isPresent()) {
            return ask(munged.get(), credential);
        }
        try {
            return identity(unmunge(credential));
        } catch (IOException e) {
            log.warn("Cannot run unmunge: {}", Causes.of(e));
            throw ApiException.unavailable(
                    "the service cannot run unmunge; its administrator must install MUNGE there");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw ApiException.unavailable("Weir is stopping");
        }
    }

    private Identity ask(MungeSocket munged, String credential) {
        MungeSocket.Decoded decoded;
        try {
            decoded = munged.decode(credential);
        } catch (IOException e) {
            log.debug("Cannot ask {}", munged.path(), e);
            throw ApiException.unavailable("munged does not answer on the service's host: " + Causes.of(e));
        }
        if (decoded.refusal() != null) {
            throw new ApiException(401, "MUNGE refused the credential: " + decoded.refusal());
        }
        if (!decoded.payload().equals(MungePayload.TEXT)) {
            throw new ApiException(401, "the MUNGE credential was not made for Weir");
        }
        return new Identity(names.of(decoded.uid()), decoded.uid());
    }

    private static String unmunge(String credential) throws IOException, InterruptedException {
        Process unmunge = new ProcessBuilder("unmunge", "--keys=UID").start();
        try {
            try (OutputStream in = unmunge.getOutputStream()) {
                in.write(credential.getBytes(UTF_8));
            }
            if (!unmunge.waitFor(TIMEOUT_SECONDS, SECONDS)) {
                throw ApiException.unavailable("munged does not answer on the service's host");
            }
            if (unmunge.exitValue() != 0) {
                String reason = new String(unmunge.getErrorStream().readAllBytes(), UTF_8).strip();
                throw new ApiException(
                        401,
                        "MUNGE refused the credential: "
                                + (reason.isEmpty() ? "it has expired or was used before" : reason));
            }
            return new String(unmunge.getInputStream().readAllBytes(), UTF_8);
        } finally {
            unmunge.destroyForcibly();
        }
    }

    private static Identity identity(String output) {
        Matcher answer = ANSWER.matcher(output);
        if (!answer.matches()) {
            throw new ApiException(401, "the MUNGE credential was not made for Weir");
        }
        // A uid that this host cannot name shows as question marks, and must not share a name with another such.
        return new Identity(
                answer.group(1).startsWith("?") ? answer.group(2) : answer.group(1), Long.parseLong(answer.group(2)));
    }
}
