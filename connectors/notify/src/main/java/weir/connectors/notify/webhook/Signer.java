package weir.connectors.notify.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import java.util.Base64;

/** Signs posts by the Standard Webhooks scheme. The time is signed too, so a receiver can turn down a replay. */
public final class Signer {
    private static final String ENCODED = "whsec_";

    private final HashFunction hmac;

    /** @param secret any text, or whsec_ and the key in Base64 */
    public Signer(String secret) {
        hmac = Hashing.hmacSha256(
                secret.startsWith(ENCODED)
                        ? Base64.getDecoder().decode(secret.substring(ENCODED.length()))
                        : secret.getBytes(UTF_8));
    }

    String sign(String id, long epochSecond, String body) {
        return "v1,"
                + Base64.getEncoder()
                        .encodeToString(hmac.hashString(id + "." + epochSecond + "." + body, UTF_8)
                                .asBytes());
    }
}
