package weir.deploy.cli;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import weir.deploy.config.Causes;

/** Trust in a site's own certificate authority. */
public final class Authorities {
    private Authorities() {}

    /** Makes an https connection accept the certificates in a PEM file, and only those. */
    public static void trust(HttpURLConnection connection, Path pem) {
        if (!(connection instanceof HttpsURLConnection secure)) {
            return;
        }
        try (InputStream in = Files.newInputStream(pem)) {
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            for (Certificate certificate :
                    CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                store.setCertificateEntry("authority-" + store.size(), certificate);
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(store);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, trust.getTrustManagers(), null);
            secure.setSSLSocketFactory(context.getSocketFactory());
        } catch (IOException | GeneralSecurityException e) {
            throw new Failure(2, "cannot read certificates from " + pem + ": " + Causes.of(e), e);
        }
    }
}
