package weir.deploy.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import java.security.MessageDigest;
import java.time.Clock;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.Optional;
import weir.deploy.cli.protocol.RequestTarget;

/** The token in a mail's link. It opens one job until it expires, and is good for nothing else. */
final class SignedLinks {
    private final HashFunction signer;
    private final Duration lifetime;
    private final Clock clock;

    SignedLinks(String secret, Duration lifetime, Clock clock) {
        this.signer = Hashing.hmacSha256(("weir link " + secret).getBytes(UTF_8));
        this.lifetime = lifetime;
        this.clock = clock;
    }

    String sign(Caller.Link job) {
        long expiry = clock.instant().plus(lifetime).getEpochSecond();
        String claim =
                encode((expiry + "/" + job.jobId() + "/" + RequestTarget.encode(job.cluster()) + "/" + job.owner())
                        .getBytes(UTF_8));
        return claim + "." + signature(claim);
    }

    Optional<Caller.Link> verify(String token) {
        String[] parts = token.split("\\.", -1);
        if (parts.length != 2
                || !MessageDigest.isEqual(
                        parts[1].getBytes(UTF_8), signature(parts[0]).getBytes(UTF_8))) {
            return Optional.empty();
        }
        String[] fields = new String(Base64.getUrlDecoder().decode(parts[0]), UTF_8).split("/", 4);
        if (clock.instant().getEpochSecond() > Long.parseLong(fields[0])) {
            return Optional.empty();
        }
        return Optional.of(
                new Caller.Link(java.net.URLDecoder.decode(fields[2], UTF_8), Long.parseLong(fields[1]), fields[3]));
    }

    private String signature(String claim) {
        // Half of the HMAC is ample, and keeps the link on one line of a mail.
        return encode(Arrays.copyOf(signer.hashString(claim, UTF_8).asBytes(), 16));
    }

    private static String encode(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }
}
