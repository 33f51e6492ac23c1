package weir.connectors.mail;

import java.security.KeyStore;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How to reach a mail server.
 *
 * @param authorities the certificates to trust; null for Java's own
 */
public record SmtpSettings(
        String host,
        int port,
        Tls tls,
        @Nullable KeyStore authorities,
        @Nullable String user,
        @Nullable String password,
        Duration timeout) {

    /** Wherever TLS is used, the certificate and its name are checked. */
    public enum Tls {
        NONE,
        /** STARTTLS if the server offers it. */
        OFFERED,
        STARTTLS,
        IMPLICIT
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
