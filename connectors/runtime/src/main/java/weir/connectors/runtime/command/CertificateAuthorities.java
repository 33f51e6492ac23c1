package weir.connectors.runtime.command;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import javax.net.ssl.HttpsURLConnection;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.tls.PemTls;

/** Trust in a site's own certificate authority. */
public final class CertificateAuthorities {
    private CertificateAuthorities() {}

    /** Makes an https connection accept the certificates in a PEM file, and only those. */
    public static void trust(HttpURLConnection connection, Path pem) {
        if (!(connection instanceof HttpsURLConnection secure)) {
            return;
        }
        try {
            secure.setSSLSocketFactory(PemTls.trusting(pem));
        } catch (IOException | GeneralSecurityException e) {
            throw new Failure(2, "cannot read certificates from " + pem + ": " + Causes.of(e), e);
        }
    }
}
