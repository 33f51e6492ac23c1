package weir.connectors.notify.mail;

import java.time.Duration;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * How to reach a mail server.
 *
 * @param authorities makes sockets that trust the site's certificates; null for Java's own
 * @param ehloName null for this host's own name
 * @param dataTimeout for the answer to the end of a mail
 */
public record SmtpSettings(
        String host,
        int port,
        Tls tls,
        @Nullable SSLSocketFactory authorities,
        @Nullable String user,
        @Nullable String password,
        @Nullable String ehloName,
        Duration timeout,
        Duration dataTimeout) {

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
