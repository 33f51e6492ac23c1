package weir.deploy.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.Json;
import weir.deploy.cli.protocol.Sack;

/** Asks Slurm's local socket whether a token of {@code auth/slurm} is sound, and reads whose it is. It takes each only once. */
final class SlurmTokens {
    private static final Logger log = LoggerFactory.getLogger(SlurmTokens.class);
    /** Strict, so that the claims that are read are those that Slurm checked. */
    private static final Pattern JWT = Pattern.compile("[\\w-]++\\.([\\w-]++)\\.[\\w-]++");
    /** A token must be made within this of the service's clock, however long Slurm lets it live. */
    private static final Duration FRESH = Duration.ofMinutes(5);

    private static final int MOST_REMEMBERED = 200_000;

    record Identity(String user, long uid) {}

    private final Optional<Path> socket;
    private final Clock clock;
    private final long ownUid = new UnixSystem().getUid();
    private final Cache<HashCode, Boolean> used = Caffeine.newBuilder()
            .expireAfterWrite(FRESH.multipliedBy(2))
            .maximumSize(MOST_REMEMBERED)
            .build();
    private final UserNames names;

    SlurmTokens(Optional<Path> socket, Clock clock) {
        this.socket = socket;
        this.clock = clock;
        names = new UserNames(clock);
    }

    /** The uid for which callers make their tokens, so that Slurm's own daemons refuse them. Empty without a socket. */
    Optional<String> offer() {
        return Sack.find(socket).map(sack -> Long.toString(ownUid));
    }

    Identity verify(String token) {
        Matcher parts = JWT.matcher(token);
        if (token.length() > Sack.LONGEST_TOKEN || !parts.matches()) {
            throw new ApiException(401, "that is not a token of Slurm's");
        }
        if (!isSound(token)) {
            throw new ApiException(
                    401, "Slurm refused the token: it has expired, or was made with another cluster's key");
        }
        JsonNode claims = claimsForWeir(parts.group(1));
        if (Math.abs(clock.instant().getEpochSecond() - claims.path("iat").asLong()) > FRESH.toSeconds()) {
            throw new ApiException(401, "the token is over five minutes old, or the two hosts' clocks disagree");
        }
        // By the claims, since a signature can be spelt in more than one way.
        if (used.asMap().putIfAbsent(Hashing.sha256().hashString(parts.group(1), UTF_8), true) != null) {
            throw new ApiException(401, "the token was used before");
        }
        long uid = claims.path("uid").asLong();
        // With use_client_ids, Slurm signs the name too, since the controller's host may know no users.
        String name = claims.path("id").path("name").asText("");
        return new Identity(name.isEmpty() ? names.of(uid) : name, uid);
    }

    private boolean isSound(String token) {
        Sack sack = Sack.find(socket)
                .orElseThrow(() -> new ApiException(401, "the service's host has no socket of auth/slurm"));
        try {
            return sack.verify(token);
        } catch (IOException e) {
            log.warn("Cannot ask {}: {}", sack.socket(), Causes.of(e));
            throw ApiException.unavailable(
                    "Slurm does not answer on the service's host, so Weir cannot tell who you are");
        }
    }

    private static JsonNode claimsForWeir(String encoded) {
        try {
            JsonNode claims = Json.MAPPER.readTree(Base64.getUrlDecoder().decode(encoded));
            String payload =
                    new String(Base64.getDecoder().decode(claims.path("payload").asText("")), UTF_8);
            if (payload.startsWith(Sack.PAYLOAD) && claims.path("uid").isIntegralNumber()) {
                return claims;
            }
        } catch (IOException | IllegalArgumentException e) {
            log.debug("A token that Slurm takes cannot be read: {}", Causes.of(e));
        }
        throw new ApiException(401, "the token was not made for Weir");
    }
}
